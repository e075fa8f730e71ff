// Visibilities in FITS: random groups, and the AIPS UV table (FITAB). AIPS Memo 117 defines both.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/fits/fits_reader.hpp"
#include "io/observation.hpp"
#include "pipeline/visibility_input.hpp"

namespace uvflow {

struct VisibilityFile {
  VisibilityInput input;           // has at least one field, and keeps the file open
  Observation observation;         // its object and phase centre are the first field's
  std::vector<std::string> notes;  // what the user should know, a line each
};

// Reads headers and tables, but no rows. Returns nothing, with the first HDU current, for a file
// that is not visibilities. Throws Error for visibilities that are broken or not supported.
std::optional<VisibilityFile> read_visibilities(FitsReader& fits);

}  // namespace uvflow
