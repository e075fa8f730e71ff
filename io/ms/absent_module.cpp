#include "io/ms/table.hpp"
#include "kernels/error.hpp"

namespace uvflow::ms {

std::unique_ptr<Table> open_table(const std::filesystem::path& /*path*/) {
  throw Error(
      "this is a MeasurementSet, but uvflow was built without casacore: install casacore-dev and "
      "build with -DUVFLOW_CASACORE=ON");
}

}  // namespace uvflow::ms
