#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/fits/fits_reader.hpp"
#include "io/report/preview/geometry.hpp"
#include "pipeline/polarisation.hpp"

namespace uvflow::preview {

// The image in a file's primary HDU, as frames of one plane for each polarisation. Frames count
// through every axis after the second but STOKES, in the file's order.
class ImageCube {
 public:
  explicit ImageCube(const std::filesystem::path& path);

  [[nodiscard]] Size size() const { return size_; }
  [[nodiscard]] const std::vector<Pol>& pols() const { return pols_; }
  [[nodiscard]] std::string object() const { return fits_.text("OBJECT").value_or(""); }
  [[nodiscard]] std::string unit() const { return fits_.text("BUNIT").value_or(""); }
  [[nodiscard]] double pixel_aspect() const;  // width over height
  [[nodiscard]] std::optional<Sky> sky() const;

  [[nodiscard]] std::size_t frame_count() const { return frame_count_; }
  [[nodiscard]] std::size_t middle_frame() const;  // at the middle of every axis
  // Such as "256 x 256, channel 5 of 9, 1.42 GHz".
  [[nodiscard]] std::string describe_frame(std::size_t frame) const;

  void read_rows(std::size_t frame, std::size_t pol, int first_row, std::span<float> rows) const;

 private:
  struct Axis {
    int number = 0;
    std::size_t length = 1;
    std::size_t plane_stride = 0;
    std::size_t frame_stride = 0;

    [[nodiscard]] std::size_t index_in(std::size_t frame) const {
      return frame / frame_stride % length;
    }
  };

  void add_axis(int number, std::size_t plane_stride);
  [[nodiscard]] std::size_t length_of(int axis) const;
  [[nodiscard]] bool is_type(int axis, std::string_view type) const;
  [[nodiscard]] double step_of(int axis) const;
  [[nodiscard]] double coordinate(int axis, std::size_t index) const;

  FitsReader fits_;
  Size size_;
  std::vector<Pol> pols_{Pol::none};
  std::size_t pol_stride_ = 0;
  std::vector<Axis> frame_axes_;
  std::size_t frame_count_ = 1;
  bool has_extension_ = false;
};

}  // namespace uvflow::preview
