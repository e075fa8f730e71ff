#include "tests/api/fixture.hpp"
#include "tests/io/ms/set_builder.hpp"
#include "tests/support/needs_device.hpp"
#include "tests/support/scratch_folder.hpp"
#include "uvflow/uvflow.h"

namespace uvflow::test {
namespace {

TEST(MeasurementSets, AreReadByTheSharedLibraryFromTheColumnNamed) {
  UVFLOW_OPEN_OR_SKIP(Imager{})
  const ScratchFolder folder;
  const std::filesystem::path set = folder / "sky.ms";
  SetBuilder{
      .windows = {{{1e9}, {9, 12}}},
      .fields = {{"sky", {1, 0.5}}},
      .rows = {{.uvw_m = {100, 50, 1}, .data = {1, 1}, .flags = {false, false}, .weights = {1, 1}}}}
      .save(set);
  const ImageSettings settings{.width = 16, .height = 16, .pixel_rad = 1e-4};
  EXPECT_REFUSED(image_file(set, folder.path(), settings, {.data_column = "MODEL_DATA"}),
                 "MODEL_DATA");
  EXPECT_EQ(image_file(set, folder.path(), settings).at(0).result.samples.at(0).counts[0], 1);

  const uvflow_file_options options{.size = sizeof options, .data_column = "CORRECTED_DATA"};
  EXPECT_EQ(uvflow_image_file(set.c_str(), (folder / "c").c_str(), nullptr, &options),
            UVFLOW_ERROR);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "CORRECTED_DATA", uvflow_last_error());
}

}  // namespace
}  // namespace uvflow::test
