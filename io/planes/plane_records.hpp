// The bytes of an HDU's planes: raw where they are stored raw, and otherwise decompressed.
#pragma once

#include "io/planes/image_hdu.hpp"
#include "pipeline/records.hpp"

namespace uvflow {

struct StoredPlanes {
  Encoding encoding;
  Records planes;  // every plane, in the file's order
};

// The HDU must be current. Throws Error if the file holds less than its header claims.
StoredPlanes open_planes(const FitsReader& fits, const ImageHdu& hdu);

// The planes at one index along an axis of that length, which advances every `stride` planes.
Records planes_at(const Records& planes, std::size_t index, std::size_t length, std::size_t stride);

}  // namespace uvflow
