/* Images a source of 2 Jy at the phase centre, seen on three baselines. */

#include <stdio.h>
#include <uvflow/uvflow.h>

int main(void) {
  double uvw_m[3][3] = {{30, 10, 1}, {-20, 45, 2}, {50, -35, -1}};
  float values[3][2] = {{2, 0}, {2, 0}, {2, 0}}; /* real and imaginary */
  const double frequency_hz = 1.4e9;
  static float image[64][64];

  const uvflow_visibilities data = {.size = sizeof data,
                                    .uvw_m = {uvw_m, UVFLOW_FLOAT64, 2, {3, 3}},
                                    .values = {values, UVFLOW_COMPLEX64, 2, {3, 1}},
                                    .frequencies_hz = &frequency_hz,
                                    .frequency_count = 1};
  const uvflow_settings settings = {
      .size = sizeof settings, .width = 64, .height = 64, .pixel_rad = 5e-4};
  const uvflow_images images = {.size = sizeof images,
                                .dirty = {image, UVFLOW_FLOAT32, 2, {64, 64}}};
  uvflow_result result = {.size = sizeof result};

  uvflow_imager* imager = NULL;
  uvflow_status status = uvflow_create(NULL, &imager);
  if (status == UVFLOW_OK) {
    status = uvflow_image_visibilities(imager, &data, &settings, &images, NULL, &result);
  }
  if (status != UVFLOW_OK) fprintf(stderr, "%s\n", uvflow_last_error());
  uvflow_destroy(imager);

  printf("%.3f Jy/beam, with a kernel of %d cells\n", image[32][32], (int)result.support);
  return status == UVFLOW_OK && image[32][32] > 1.999F && image[32][32] < 2.001F ? 0 : 1;
}
