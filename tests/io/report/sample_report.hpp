#pragma once

#include "io/report/run_report.hpp"

namespace uvflow::test {

inline InputOutcome visibility_outcome() {
  constexpr double mas_rad = pi / 180 / 3600e3;
  return {.input = "obs.uvfits",
          .field = "3C286",
          .result = {.shape = {.width = 256,
                               .height = 128,
                               .pixel_x_rad = 0.2 * mas_rad,
                               .pixel_y_rad = 0.2 * mas_rad,
                               .pols = {Pol::I, Pol::Q, Pol::V},
                               .frame_count = 6,
                               .channels_hz = std::vector<Interval>(3),
                               .intervals_jd = std::vector<Interval>(2)},
                     .samples = {{Pol::I, {11000, 0, 1000}},
                                 {Pol::Q, {10995, 0, 1000, 0, 5}},
                                 {Pol::V, {11000, 0, 1000}}},
                     .gridding = GriddingChoice{7, 384, 192, WMethod::stacked, 12, 3e-5}},
          .outputs = {"out/obs-dirty.fits", "out/obs-psf.fits"},
          .notes = {"calibration tables are not applied"}};
}

inline RunReport sample_report() {
  return {.version = "1.2.3",
          .device = "Test GPU",
          .streams = 4,
          .buffers = 2,
          .timings = {.startup_ms = 250,
                      .wall_ms = 1500,
                      .overlap = 2.5,
                      .bottleneck = "reading input (busy 83% of the run)",
                      .stages = {{Stage::read, {1200, 1000, 0.75, 1.5, 2'500'000'000}},
                                 {Stage::fft, {2, 20, 10, 12}, {{Pol::Q, {1, 12, 12, 12}}}},
                                 {Stage::wait_input, {3, 40, 10, 25}}},
                      .lanes = {"reader", "stream 1"},
                      .spans = {{Stage::read, Pol::none, 0, 250, 0.75, 4096},
                                {Stage::fft, Pol::Q, 1, 251.5, 12}},
                      .dropped_spans = 7},
          .inputs = {visibility_outcome(), {.input = "bad.fits", .result = {"the file is empty"}}}};
}

}  // namespace uvflow::test
