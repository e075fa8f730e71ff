#include "io/batch/mask_fitting.hpp"

#include <fmt/format.h>

#include "io/batch/slices.hpp"
#include "io/model/mask.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

// The frame count is that of one interval.
CubeShape shape_of(const PlaneInput& input, ImageSettings& settings, Pipeline& /*imager*/,
                   ThreadPool& /*pool*/) {
  return cube_shape(input, settings);
}

CubeShape shape_of(const VisibilityInput& input, ImageSettings& settings, Pipeline& imager,
                   ThreadPool& pool) {
  settle_defaults(input, settings, imager);
  const FrameMap channels(
      input, {.channels = settings.channels, .channels_out = settings.channels_out}, pool);
  return {settings.width,        settings.height, settings.pixel_rad,
          settings.pixel_rad,    settings.pols,   {},
          channels.frame_count()};
}

CleanMask mask_for(const std::filesystem::path& path, const CubeShape& shape,
                   const Observation& observation) {
  const Mask mask = read_mask(
      path, {shape.width, shape.height, shape.pixel_x_rad, shape.pixel_y_rad, observation});
  mask.require_planes_for(shape.frame_count, shape.pols);
  CleanMask fitted{shape.width, shape.height, mask.pols.empty() ? 1 : shape.pols.size(),
                   mask.channel_count};
  for (std::size_t plane = 0; plane < fitted.frame_count * fitted.pol_count; ++plane) {
    const std::span allowed =
        mask.plane(plane / fitted.pol_count, shape.pols[plane % fitted.pol_count]);
    fitted.allowed.insert(fitted.allowed.end(), allowed.begin(), allowed.end());
  }
  return fitted;
}

}  // namespace

void fit_mask(const std::filesystem::path& path, OpenedJob& opened, Pipeline& imager,
              ThreadPool& pool) {
  ImageSettings& settings = opened.job.settings;
  const CubeShape shape = std::visit(
      [&](const auto& input) { return shape_of(input, settings, imager, pool); }, opened.input);
  if (!settings.clean) return;
  try {
    settings.clean->mask =
        std::make_shared<CleanMask>(mask_for(path, shape, opened.job.cube.observation));
  } catch (const Error& error) {
    throw Error(fmt::format("the mask {}: {}", path.string(), error.what()));
  }
}

}  // namespace uvflow
