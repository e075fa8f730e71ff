// The linear coordinates of an image's axes, whether CDELT, PC or CD cards give them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/fits/fits_reader.hpp"

namespace uvflow {

struct AxisCards {
  int number = 1;  // counts from 1, as the cards do
  std::optional<double> value;
  std::optional<double> pixel;
  std::optional<double> step;
  std::string unit;  // in upper case
};

// From the current HDU. Throws Error if the cards rotate or mix the axes.
std::vector<AxisCards> read_axis_cards(const FitsReader& fits, int axis_count);

}  // namespace uvflow
