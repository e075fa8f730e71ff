// What a header says of its rows, in the same terms for random groups and for a table.
#pragma once

#include <string>
#include <vector>

#include "io/uvfits/table.hpp"
#include "kernels/encoding.hpp"

namespace uvflow::uvfits {

struct NamedField {
  std::string name;    // "UU"
  std::string suffix;  // "---SIN"
  Field field;
};

// One axis of a row's array. An axis that the file lacks has length 1 and no name.
struct Axis {
  std::string name;  // without its suffix
  std::size_t length = 1;
  std::size_t stride_bytes = 0;
  double reference_value = 0;
  double reference_pixel = 1;  // counts from 1
  std::optional<double> step;
  double rotation_deg = 0;

  [[nodiscard]] double steps_to(std::size_t index) const {
    return static_cast<double>(index) + 1 - reference_pixel;
  }
};

struct RowFormat {
  std::uint64_t data_offset = 0;
  std::size_t row_count = 0;
  std::size_t row_bytes = 0;
  std::vector<NamedField> parameters;
  Field array;             // its first value
  std::vector<Axis> axes;  // fastest first

  [[nodiscard]] bool has(std::string_view parameter) const;
};

// Both throw Error unless there is a row and the file holds them all.
RowFormat describe_groups(const FitsReader& fits);
RowFormat describe_table(const Table& table);

}  // namespace uvflow::uvfits
