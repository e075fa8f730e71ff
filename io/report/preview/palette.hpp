// Previews use 256 colours, which makes them a third of the size and quicker to compress.
#pragma once

#include <array>
#include <cstdint>

namespace uvflow::preview {

// An index into the palette. The colour maps' levels follow these.
enum class Ink : std::uint8_t { background, bright, quiet, shadow, blank };

enum class ColourMap : std::uint8_t {
  cubehelix,  // black to white, steadily brighter
  diverging,  // blue through black to orange, for quantities whose sign matters
};

// The position runs from 0 to 1.
Ink ink_at(ColourMap map, double position);

using Rgb = std::array<std::uint8_t, 3>;
const std::array<Rgb, 256>& palette();

}  // namespace uvflow::preview
