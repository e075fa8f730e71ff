#include "io/ms/measurement_set.hpp"
#include "tests/io/combine/whole_input.hpp"
#include "tests/support/scratch_folder.hpp"

namespace uvflow::test {
namespace {

TEST(WithoutCasacore, ASetIsKnownAndRefused) {
  const ScratchFolder set;
  save(set / "table.dat", "");
  save(set / "table.info", "Type = Measurement Set\n");
  EXPECT_TRUE(is_measurement_set(set.path()));
  EXPECT_TRUE(fails_with("without casacore", [&] { read_measurement_set(set.path()); }));
}

}  // namespace
}  // namespace uvflow::test
