#include "io/batch/parts.hpp"

#include <algorithm>

#include "io/batch/job.hpp"
#include "kernels/error.hpp"

namespace uvflow {
namespace {

// A job fails for want of samples, but within a larger cube such frames are merely blank.
bool is_blank(const CubePart& part) {
  const JobResult& result = part.result;
  return !result.error.empty() && !result.samples.empty() &&
         result.error == error_of([&] { require_samples(result.samples); });
}

// Every part counts every sample, as not selected unless it is its own.
void add_samples(std::vector<SampleAccount>& sums, const std::vector<SampleAccount>& accounts) {
  constexpr auto not_selected = static_cast<std::size_t>(Fate::not_selected);
  for (std::size_t pol = 0; pol < sums.size(); ++pol) {
    for (std::size_t fate = 0; fate < fate_count; ++fate) {
      sums[pol].counts[fate] += accounts.at(pol).counts[fate];
      sums[pol].counts[not_selected] -= accounts.at(pol).counts[fate];
    }
  }
}

JobResult sum_results(const std::vector<CubePart>& parts) {
  JobResult sum{.samples = parts.front().result.samples};
  for (const CubePart& part : parts) {
    const JobResult& result = part.result;
    if (&part != &parts.front()) add_samples(sum.samples, result.samples);
    sum.non_finite_cells += result.non_finite_cells;
    sum.blank_planes +=
        is_blank(part) ? part.frames.size() * result.samples.size() : result.blank_planes;
    for (CleanOutcome plane : result.cleaning) {
      plane.frame += part.frames.first;
      sum.cleaning.push_back(plane);
    }
    if (result.error.empty()) sum.shape = result.shape;
    if (result.gridding && (!sum.gridding || result.gridding->w_terms > sum.gridding->w_terms)) {
      sum.gridding = result.gridding;
    }
  }
  if (!sum.samples.empty()) require_samples(sum.samples);
  return sum;
}

void write_blanks(FitsCubeSink& sink, const CubeShape& shape, Range frames) {
  constexpr std::uint32_t nan_in_either_byte_order = 0xffffffff;
  const std::vector pixels(shape.pixel_count(), from_bits<float>(nan_in_either_byte_order));
  for (const Product product : shape.products) {
    for (std::size_t pol = 0; pol < shape.pols.size(); ++pol) {
      for (std::size_t frame = frames.first; frame < frames.end; ++frame) {
        sink.write({product, pol, frame, 1, pixels});
      }
    }
  }
}

}  // namespace

JobResult publish_parts(const CubeOutput& cube, std::vector<CubePart> parts) {
  std::sort(parts.begin(), parts.end(),
            [](const CubePart& a, const CubePart& b) { return a.frames.first < b.frames.first; });
  for (const CubePart& part : parts) {
    if (!part.result.error.empty() && !is_blank(part)) throw Error(part.result.error);
  }
  JobResult result = sum_results(parts);
  FitsCubeSink sink(cube);
  sink.begin(result.shape);
  for (const CubePart& part : parts) {
    is_blank(part) ? write_blanks(sink, result.shape, part.frames) : sink.take_over(part.tally);
  }
  sink.finish();
  return result;
}

}  // namespace uvflow
