// Gridded uv planes, as the pipeline takes them from a file or from memory.
#pragma once

#include <optional>
#include <vector>

#include "kernels/encoding.hpp"
#include "pipeline/polarisation.hpp"
#include "pipeline/records.hpp"

namespace uvflow {

inline constexpr int max_image_side = 32768;

// Cell i lies at (i - origin) × step wavelengths.
struct UvAxis {
  int size = 0;
  std::int64_t origin = 0;
  double step = 1;  // either sign

  [[nodiscard]] double pixel_rad() const { return 1 / (size * std::abs(step)); }
};

// Between neighbouring cells of a plane.
struct CellStrides {
  std::size_t u_bytes = 0;
  std::size_t v_bytes = 0;
};

// One correlation's planes: a record is a plane.
struct CorrelationPlanes {
  Pol pol = Pol::none;
  std::vector<Records> parts;        // one, or two where real and imaginary values lie apart
  std::vector<CellStrides> strides;  // one a part; empty for packed cells with u running fastest
};

// Its image is gain × Re Σ G(u, v) exp(-2πi (u l + v m)). A frame is one plane of each correlation.
struct PlaneInput {
  UvAxis u, v;
  bool has_scale = true;  // false if the steps give only a direction, so pixels have no size
  std::size_t frame_count = 1;
  std::vector<CorrelationPlanes> correlations;  // at most four
  Field real, imaginary;                        // within a cell
  std::optional<Field> weight;                  // if present, each plane is divided by its total
  double gain = 1;
  StokesConvention convention = StokesConvention::mean;

  [[nodiscard]] std::vector<Pol> pols() const {
    std::vector<Pol> names(correlations.size());
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = correlations[i].pol;
    return names;
  }
};

}  // namespace uvflow
