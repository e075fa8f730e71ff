/* The C interface, for C99 and Fortran. uvflow/uvflow.hpp describes the same calls in more detail.
 *
 * A struct starts with its own size, so that it can grow, and zero asks for the default of any
 * other member:  uvflow_settings settings = {sizeof settings};  A null settings pointer asks for
 * them all.
 */
#ifndef UVFLOW_UVFLOW_H
#define UVFLOW_UVFLOW_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum {
  UVFLOW_OK = 0,
  UVFLOW_ERROR = 1,        /* the call failed, and the imager is still usable */
  UVFLOW_DEVICE_ERROR = 2, /* the imager is not */
  UVFLOW_BUSY = 3          /* the call was asked not to wait, and would have had to */
} uvflow_status;

/* Why this thread's latest failed call failed. It is valid until the next one. */
const char* uvflow_last_error(void);
const char* uvflow_version(void);

enum { UVFLOW_FLOAT32, UVFLOW_FLOAT64, UVFLOW_COMPLEX64, UVFLOW_COMPLEX128 };
enum { UVFLOW_AUTO, UVFLOW_CPU, UVFLOW_CUDA };
enum { UVFLOW_NATURAL, UVFLOW_UNIFORM, UVFLOW_BRIGGS };
enum { UVFLOW_W_IGNORED, UVFLOW_W_NEGLIGIBLE, UVFLOW_W_INTERPOLATED, UVFLOW_W_STACKED };
enum {
  UVFLOW_STOP_THRESHOLD,
  UVFLOW_STOP_NOISE,
  UVFLOW_STOP_ITERATIONS,
  UVFLOW_STOP_ACCURACY,
  UVFLOW_STOP_STALLED,
  UVFLOW_STOP_NO_DATA
};

/* Lists of polarisations hold these, which are the codes of FITS, and end at the first zero. */
enum { UVFLOW_I = 1, UVFLOW_Q = 2, UVFLOW_U = 3, UVFLOW_V = 4 };
enum { UVFLOW_RR = -1, UVFLOW_LL = -2, UVFLOW_RL = -3, UVFLOW_LR = -4 };
enum { UVFLOW_XX = -5, UVFLOW_YY = -6, UVFLOW_XY = -7, UVFLOW_YX = -8 };

/* In pageable, pinned or device memory. One that is all zeros is absent. This struct never grows.
 */
typedef struct {
  void* data;
  int32_t element;
  int32_t rank;
  int64_t shape[4];   /* slowest first */
  int64_t strides[4]; /* in elements; all zero for a packed array */
} uvflow_array;

typedef struct {
  size_t size;
  int32_t device; /* UVFLOW_AUTO, UVFLOW_CPU or UVFLOW_CUDA */
  int32_t gpu_index;
  int32_t streams, buffers;
  int64_t threads;
  uint64_t memory_bytes;
  int64_t untimed; /* 1 leaves the device's stages out of the timings */
} uvflow_pipeline_settings;

/* All zeros for none. This struct never grows. */
typedef struct {
  double major_deg, minor_deg, angle_deg;
} uvflow_beam;

typedef struct {
  size_t size;
  int64_t max_iterations;
  double gain, major_gain;
  double threshold_jy;
  double auto_threshold_sigma; /* -1 turns it off */
  double auto_mask_sigma;
  uvflow_beam beam; /* to restore with, instead of the PSF's own */
  /* In host memory, [frame][polarisation][y][x], and zero where no component may lie. By default
   * there is one frame and one polarisation, which serve for all. */
  const uint8_t* mask;
  int32_t mask_frames, mask_pols, mask_height, mask_width;
} uvflow_clean_settings;

typedef struct {
  size_t size;
  int32_t pols[4];
  int32_t psf; /* for files and feeds; other calls make one if they are given an array for it */
  /* Null for no CLEAN. */
  const uvflow_clean_settings* clean;
  /* The rest apply to visibilities alone. */
  int32_t weighting;
  int32_t width, height;
  double pixel_rad;
  double epsilon;
  double robustness;
  double taper_rad;
  double min_uv_wavelengths, max_uv_wavelengths;
  double min_uv_m, max_uv_m;
  int32_t ignores_w;
  int32_t has_max_w;
  double max_w_wavelengths;
  int32_t channels_out, intervals_out; /* -1 for one plane each */
  /* Pairs of first and last, both included and counted from 0. */
  const size_t *channel_ranges, *time_ranges;
  size_t channel_range_count, time_range_count;
} uvflow_settings;

typedef struct {
  size_t size;
  uvflow_array values, weights; /* [frame][correlation][v][u] */
  int32_t correlations[4];
  int32_t stokes_is_sum;
  int32_t has_origin;
  int64_t u_origin, v_origin;
  double u_step_wavelengths, v_step_wavelengths;
} uvflow_planes;

typedef struct {
  size_t size;
  uvflow_array uvw_m;           /* [row][3] */
  uvflow_array values, weights; /* [row][channel][correlation] */
  const double* frequencies_hz; /* one a channel, in host memory */
  size_t frequency_count;
  int32_t correlations[4];
  int64_t stokes_is_sum;
} uvflow_visibilities;

typedef struct {
  size_t size;
  uvflow_array dirty, psf; /* [frame][polarisation][y][x] */
  uvflow_array restored, model, residual;
} uvflow_images;

typedef struct {
  size_t size;
  uvflow_array pixels_jy; /* [frame][polarisation][y][x] */
  double pixel_rad;
  int32_t pols[4];
  const double* frequencies_hz; /* one a frame, or none; in host memory */
  size_t frequency_count;
} uvflow_model;

typedef struct {
  size_t size;
  uvflow_array uvw_m;           /* [row][3] */
  const double* frequencies_hz; /* one a channel, in host memory */
  size_t frequency_count;
  int32_t correlations[4];
  int64_t stokes_is_sum;
} uvflow_sampling;

typedef struct {
  size_t size;
  double epsilon;
  int64_t ignores_w;
} uvflow_prediction_settings;

/* How one plane was cleaned. This struct never grows. */
typedef struct {
  int32_t stop; /* one of UVFLOW_STOP_... */
  int32_t major_cycles;
  uint64_t iterations;
  double peak, noise; /* of the residual */
  double model_flux;
  uvflow_beam beam;
} uvflow_clean_outcome;

/* Set `size` before a call fills in the rest. */
typedef struct {
  size_t size;
  int32_t width, height;
  double pixel_x_rad, pixel_y_rad;
  int32_t pols[4];
  uint64_t frame_count;
  uint64_t non_finite_cells;
  /* By polarisation: used, not selected, autocorrelations, flagged, not finite, in a flag table,
   * outside the uv range, too long for the pixel size. */
  uint64_t samples[4][8];
  /* The plan for visibilities. */
  int32_t support, grid_width, grid_height, w_method;
  int32_t w_terms, reprojected;
  double expected_error;
  /* The caller may point this at room for that many sums of weights, [frame][polarisation]. */
  double* weight_sums;
  size_t weight_sum_capacity;
  /* The same for CLEAN's outcomes. */
  uvflow_clean_outcome* cleaning;
  size_t cleaning_capacity;
} uvflow_result;

/* This struct never grows. */
typedef struct {
  const char* name;
  uint64_t count, bytes;
  double total_ms, median_ms, p95_ms;
} uvflow_stage;

/* Set `size` before a call fills in the rest. */
typedef struct {
  size_t size;
  double startup_ms, wall_ms, overlap;
  char bottleneck[96];
  size_t stage_count;
  uvflow_stage stages[32];
} uvflow_timings;

typedef struct {
  size_t size;
  const char* const* fields;
  size_t field_count;
  int32_t overwrite, previews;
  const char* data_column;
  const char* mask; /* the path of a FITS image */
  int32_t combine, resume;
  const char *report, *trace; /* paths: the first ends in .json or .html */
  /* Asked often, from any thread. Once it is not zero the run ends, and `resume` can complete it.
   */
  int (*should_stop)(void* context);
  void* context;
} uvflow_file_options;

typedef struct {
  size_t size;
  const char* field;
  int32_t overwrite, subtract;
} uvflow_prediction_options;

/* Imagers. Destroying any null handle does nothing. */

typedef struct uvflow_imager uvflow_imager;

uvflow_status uvflow_create(const uvflow_pipeline_settings* settings, uvflow_imager** imager);
void uvflow_destroy(uvflow_imager* imager);
const char* uvflow_device_name(const uvflow_imager* imager);
const char* uvflow_gpu_refusal(const uvflow_imager* imager); /* why UVFLOW_AUTO chose the CPU */
uvflow_status uvflow_wait(uvflow_imager* imager);
uvflow_status uvflow_get_timings(uvflow_imager* imager, uvflow_timings* timings);

/* Arrays. `stream` is a cudaStream_t. If it is null, a call with an array in device memory is
 * ordered on the default stream, and any other on none. `result` may be null. */

uvflow_status uvflow_image_planes(uvflow_imager* imager, const uvflow_planes* planes,
                                  const uvflow_settings* settings, const uvflow_images* images,
                                  void* stream, uvflow_result* result);
uvflow_status uvflow_image_visibilities(uvflow_imager* imager,
                                        const uvflow_visibilities* visibilities,
                                        const uvflow_settings* settings,
                                        const uvflow_images* images, void* stream,
                                        uvflow_result* result);
/* `values` is packed complex64, [row][channel][correlation]. */
uvflow_status uvflow_predict(uvflow_imager* imager, const uvflow_model* model,
                             const uvflow_sampling* sampling,
                             const uvflow_prediction_settings* settings, const uvflow_array* values,
                             void* stream, uvflow_result* result);

/* Fills in whichever of the size, pixel and polarisation are left out, from the data. */
uvflow_status uvflow_choose_settings(uvflow_imager* imager, const uvflow_visibilities* visibilities,
                                     uvflow_settings* settings, void* stream);

/* The same without waiting. If `job` is null, the job is destroyed at once: that waits unless it is
 * ordered on a stream, and its failure is returned by the imager's next call. */

typedef struct uvflow_job uvflow_job;

uvflow_status uvflow_enqueue_planes(uvflow_imager* imager, const uvflow_planes* planes,
                                    const uvflow_settings* settings, const uvflow_images* images,
                                    void* stream, uvflow_job** job);
uvflow_status uvflow_enqueue_visibilities(uvflow_imager* imager,
                                          const uvflow_visibilities* visibilities,
                                          const uvflow_settings* settings,
                                          const uvflow_images* images, void* stream,
                                          uvflow_job** job);
uvflow_status uvflow_enqueue_prediction(uvflow_imager* imager, const uvflow_model* model,
                                        const uvflow_sampling* sampling,
                                        const uvflow_prediction_settings* settings,
                                        const uvflow_array* values, void* stream, uvflow_job** job);
uvflow_status uvflow_job_result(uvflow_job* job, int waits, uvflow_result* result);
void uvflow_job_destroy(uvflow_job* job);

/* Feeds. Slots are like the model, whose arrays need no data. */

typedef struct uvflow_feed uvflow_feed;

/* Set `size` before a call fills in the rest. */
typedef struct {
  size_t size;
  uvflow_array values, weights, uvw_m;
} uvflow_slot;

/* Is given each slot's images, in order, on the feed's own thread. `error` is null unless the slot
 * failed. Its arguments die when it returns. */
typedef void (*uvflow_consumer)(void* context, uint64_t index, const char* error,
                                const uvflow_images* images, const uvflow_result* result);

uvflow_status uvflow_feed_planes(uvflow_imager* imager, const uvflow_planes* model,
                                 const uvflow_settings* settings, uvflow_consumer consumer,
                                 void* context, int slots, uvflow_feed** feed);
uvflow_status uvflow_feed_visibilities(uvflow_imager* imager, const uvflow_visibilities* model,
                                       const uvflow_settings* settings, uvflow_consumer consumer,
                                       void* context, int slots, uvflow_feed** feed);
uvflow_status uvflow_feed_acquire(uvflow_feed* feed, int waits, uvflow_slot* slot);
uvflow_status uvflow_feed_commit(uvflow_feed* feed, int64_t rows); /* 0 for the whole slot */
uvflow_status uvflow_feed_flush(uvflow_feed* feed);
void uvflow_feed_destroy(uvflow_feed* feed);

/* Files, folders and @lists. All are tried, and the call fails if any does. Unless `report` is null
 * it is given the JSON report to free(), or null if nothing was tried. */
uvflow_status uvflow_image_files(uvflow_imager* imager, const char* const* inputs,
                                 size_t input_count, const char* folder,
                                 const uvflow_settings* settings,
                                 const uvflow_file_options* options, char** report);

/* One file, on an imager of its own. */
uvflow_status uvflow_image_file(const char* input, const char* folder,
                                const uvflow_settings* settings,
                                const uvflow_file_options* options);

/* Writes a new UVFITS into the folder. */
uvflow_status uvflow_predict_file(uvflow_imager* imager, const char* model, const char* observation,
                                  const char* folder, const uvflow_prediction_settings* settings,
                                  const uvflow_prediction_options* options);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
