// Gives a row's parameters and axes their meaning.
#pragma once

#include "io/uvfits/axes.hpp"
#include "kernels/row_layout.hpp"

namespace uvflow::uvfits {

RowLayout layout_of(const RowFormat& format, const Axes& axes);

inline bool has_antennas(const RowLayout& layout) {
  return layout.baseline.present() || layout.antenna1.present();
}

}  // namespace uvflow::uvfits
