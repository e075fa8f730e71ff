#include "io/combine/combine.hpp"

#include <numeric>

#include "pipeline/row_index.hpp"
#include "tests/io/combine/whole_input.hpp"
#include "tests/io/uvfits/fixture.hpp"
#include "tests/support/imaging.hpp"
#include "tests/support/needs_device.hpp"

namespace uvflow::test {
namespace {

class Combine : public UvfitsTest {
 protected:
  void SetUp() override {
    UVFLOW_OPEN_OR_SKIP(imager = std::make_unique<Pipeline>(PipelineSettings{.threads = 2}))
  }

  // The file as it now is.
  void add() {
    const std::string name = "input" + std::to_string(fields.size());
    file.save(folder / name);
    FitsReader fits(open_input(folder / name));
    const VisibilityFile opened = read_visibilities(fits).value();
    fields.push_back({name, split_by_field(opened.input, pool).front(), opened.observation});
  }

  void reshape(std::vector<int> correlations, int channel_count) {
    file.correlations = std::move(correlations);
    file.channel_count = channel_count;
    for (UvRow& row : file.rows) row.samples.resize(file.correlations.size() * channel_count * 2);
  }

  Images image_of(const VisibilityInput& input, std::vector<Pol> pols, int channels_out = 1) {
    return image(*imager, input,
                 {.pols = std::move(pols),
                  .width = 32,
                  .height = 32,
                  .pixel_rad = 5e-6,
                  .epsilon = 1e-5,
                  .channels_out = channels_out});
  }

  // With natural weights, the image of all is the weighted mean of the images of each.
  void expect_mean_of_images(const std::vector<Pol>& pols) {
    const Images together = image_of(combine(fields).input, pols);
    ASSERT_EQ(together.result.error, "");
    for (std::size_t pol = 0; pol < pols.size(); ++pol) {
      std::vector<double> mean(together.plane(0, pol).size());
      std::uint64_t samples = 0, used = 0;
      for (const FieldInput& field : fields) {
        const Images alone = image_of(field.input, {pols[pol]});
        for (std::size_t i = 0; i < mean.size(); ++i) {
          mean[i] += alone.plane(0, 0)[i] * alone.weight_sums[0] / together.weight_sums[pol];
        }
        used += alone.result.samples[0].counts[0];
        for (const std::uint64_t count : alone.result.samples[0].counts) samples += count;
      }
      for (std::size_t i = 0; i < mean.size(); ++i) {
        ASSERT_NEAR(together.plane(0, pol)[i], mean[i], 1e-4);
      }
      const auto& counts = together.result.samples[pol].counts;
      EXPECT_EQ(counts[0], used);
      EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}), samples);
    }
  }

  ThreadPool pool{2};
  std::unique_ptr<Pipeline> imager;
  std::vector<FieldInput> fields;
};

TEST_F(Combine, MixesLayoutsChannelCountsAndFlagTables) {
  file.rows[1].antenna2 = file.rows[1].antenna1;
  file.flag_tables = {{{.antennas = {4, 0}, .bands = {2, 2}, .correlations = 0b0001},
                       {.days = {0.0, 0.1}},
                       {.days = {0.45, 0.7}, .channels = {1, 1}}}};
  add();
  file.flag_tables.clear();
  file.form = UvForm::compressed_table;
  file.rows[0].samples[0].weight = 0;
  reshape({-1, -2, -3, -4}, 2);
  add();
  file.form = UvForm::groups;
  file.bitpix = -64;
  file.antennas = UvAntennas::none;
  file.frequency_hz = 1.2e9;
  add();
  expect_mean_of_images({Pol::I, Pol::Q, Pol::U, Pol::V});
}

TEST_F(Combine, FormsStokesParametersFromFeedsOfDifferentKinds) {
  add();
  reshape({-5, -6, -7, -8}, 3);
  add();
  reshape({1, 2, 3, 4}, 1);
  add();
  expect_mean_of_images({Pol::I, Pol::Q, Pol::U, Pol::V});
}

TEST_F(Combine, ReconcilesStokesConventions) {
  file.cards["POLCONV"] = "'sum'";
  add();
  add();
  EXPECT_EQ(combine(fields).input.convention, StokesConvention::sum);
  file.cards.clear();
  add();
  expect_mean_of_images({Pol::I});
}

TEST_F(Combine, NotesTheCorrelationsThatAnInputLacks) {
  add();
  reshape({-1, -2}, 3);
  add();
  EXPECT_TRUE(mentions(combine(fields).notes, "input1 lacks RL, LR"));
  expect_mean_of_images({Pol::I});
  reshape({-5}, 3);
  add();
  EXPECT_TRUE(fails_with("input2 has only XX", [&] { combine(fields); }));
}

TEST_F(Combine, GivesACubeOnePlaneForEachRealFrequency) {
  add();
  file.frequency_hz += 0.1;  // a header's rounding
  reshape({-1, -2, -3, -4}, 2);
  add();
  const Images cube = image_of(combine(fields).input, {Pol::I}, one_plane_each);
  EXPECT_EQ(cube.result.shape.channels_hz.size(), 6);
  EXPECT_EQ(cube.result.samples[0].counts[static_cast<int>(Fate::not_selected)], 0);
}

TEST_F(Combine, ReadsAnyRangeOfBytes) {
  add();
  add();
  const VisibilityInput input = combine(fields).input;
  const WholeInput whole(input);
  std::mt19937 engine(2);
  for (int trial = 0; trial < 300; ++trial) {
    const std::span all = whole.bytes(trial % 3);
    const std::size_t offset = engine() % all.size();
    std::vector<std::byte> some(engine() % (all.size() - offset));
    input.parts[trial % 3].read(offset, some);
    ASSERT_TRUE(std::equal(some.begin(), some.end(), all.begin() + offset));
  }
}

TEST_F(Combine, RefusesAnotherCentreOrFrame) {
  file.cards["EPOCH"] = "2000.";
  add();
  file.ra_deg += 1e-7 - 360;
  add();
  EXPECT_EQ(combine(fields).input.row_count, 10);
  file.dec_deg += 1 / 3600.0;
  add();
  EXPECT_TRUE(fails_with("differ by 1 arcsec: input0 is at RA 150", [&] { combine(fields); }));
  fields.pop_back();
  fields[1].observation.frame = "ICRS";
  EXPECT_TRUE(mentions(combine(fields).notes, "taken to be in FK5 2000"));
  fields[1].observation.frame = "FK4";
  fields[1].observation.equinox = 1950;
  EXPECT_TRUE(fails_with("input1 is in FK4 1950", [&] { combine(fields); }));
}

TEST_F(Combine, ClaimsOnlyWhatEveryInputSays) {
  add();
  add();
  fields[0].observation = {.telescope = "A", .observer = "C", .spectral_frame = "LSRK"};
  fields[1].observation = {.telescope = "B", .observer = "C", .spectral_frame = "TOPOCENT"};
  const VisibilityFile whole = combine(fields);
  EXPECT_EQ(whole.observation.telescope, "");
  EXPECT_EQ(whole.observation.observer, "C");
  EXPECT_EQ(whole.observation.spectral_frame, "");
  EXPECT_TRUE(mentions(whole.notes, "LSRK, TOPOCENT"));
}

}  // namespace
}  // namespace uvflow::test
