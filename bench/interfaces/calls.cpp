// Times single calls of the C++ and C interfaces, on arrays that compare.py owns.

#include <chrono>

#include "uvflow/uvflow.h"
#include "uvflow/uvflow.hpp"

namespace {

// Planes if there are no rows, and otherwise visibilities of one channel. Mirrored in compare.py.
struct Case {
  std::int64_t side, rows;
  double pixel_rad, frequency_hz;
  double* uvw_m;
  std::complex<float>* values;
  float* image;
};

uvflow::Imager* cpp_imager = nullptr;
uvflow_imager* c_imager = nullptr;

bool call_cpp(const Case& job) {
  const uvflow::Images images{{job.image, {job.side, job.side}}};
  if (job.rows == 0) {
    cpp_imager->image(uvflow::Planes{{job.values, {job.side, job.side}}}, {}, images);
    return true;
  }
  const int side = static_cast<int>(job.side);
  cpp_imager->image(uvflow::Visibilities{.uvw_m = {job.uvw_m, {job.rows, 3}},
                                         .values = {job.values, {job.rows, 1}},
                                         .frequencies_hz = {job.frequency_hz}},
                    {.width = side, .height = side, .pixel_rad = job.pixel_rad}, images);
  return true;
}

bool call_c(const Case& job) {
  const uvflow_images images{sizeof images, {job.image, UVFLOW_FLOAT32, 2, {job.side, job.side}}};
  uvflow_result result{sizeof result};
  if (job.rows == 0) {
    const uvflow_planes planes{sizeof planes,
                               {job.values, UVFLOW_COMPLEX64, 2, {job.side, job.side}}};
    return uvflow_image_planes(c_imager, &planes, nullptr, &images, nullptr, &result) == UVFLOW_OK;
  }
  const int side = static_cast<int>(job.side);
  const uvflow_settings settings{
      .size = sizeof settings, .width = side, .height = side, .pixel_rad = job.pixel_rad};
  const uvflow_visibilities data{.size = sizeof data,
                                 .uvw_m = {job.uvw_m, UVFLOW_FLOAT64, 2, {job.rows, 3}},
                                 .values = {job.values, UVFLOW_COMPLEX64, 2, {job.rows, 1}},
                                 .frequencies_hz = &job.frequency_hz,
                                 .frequency_count = 1};
  return uvflow_image_visibilities(c_imager, &data, &settings, &images, nullptr, &result) ==
         UVFLOW_OK;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void open_imagers(bool on_gpu) {
  const uvflow_pipeline_settings settings{sizeof settings, on_gpu ? UVFLOW_CUDA : UVFLOW_CPU};
  uvflow_create(&settings, &c_imager);
  using Kind = uvflow::DeviceChoice::Kind;
  cpp_imager = new uvflow::Imager(uvflow::PipelineSettings{{on_gpu ? Kind::cuda : Kind::cpu}});
}

void close_imagers() {
  uvflow_destroy(c_imager);
  delete cpp_imager;
}

// Negative if the call failed.
double seconds_for(const Case* job, bool through_c) {
  const auto start = std::chrono::steady_clock::now();
  if (!(through_c ? call_c(*job) : call_cpp(*job))) return -1;
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
}
#pragma GCC visibility pop
