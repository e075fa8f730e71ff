#include "io/ms/measurement_set.hpp"

#include <random>

#include "pipeline/row_index.hpp"
#include "tests/io/combine/whole_input.hpp"
#include "tests/io/ms/set_builder.hpp"
#include "tests/support/imaging.hpp"
#include "tests/support/needs_device.hpp"
#include "tests/support/scratch_folder.hpp"

namespace uvflow::test {
namespace {

namespace fs = std::filesystem;

class MeasurementSet : public testing::Test {
 protected:
  MeasurementSet() {
    set.windows = {{{1.0e9, 1.1e9, 1.2e9}}};
    set.fields = {{"target", {-pi / 2, pi / 6}}};
    add_rows(6);
  }

  void add_rows(int count, int window = 0, int field = 0) {
    const auto random = [&] { return static_cast<float>(engine()) / 0x1p31F - 1; };
    const std::size_t correlations = set.windows[window].correlations.size();
    for (int i = 0; i < count; ++i) {
      SetRow row{5e9 + i, {900 * random(), 900 * random(), 90 * random()}, 0, i + 1, field, window};
      for (std::size_t n = 0; n < correlations; ++n) row.weights.push_back(2 + random());
      for (std::size_t n = 0; n < correlations * set.windows[window].frequencies_hz.size(); ++n) {
        row.data.emplace_back(random(), random());
        row.flags.push_back(false);
      }
      set.rows.push_back(row);
    }
  }

  fs::path saved() {
    fs::path path = folder / (std::to_string(++saves) + ".ms");
    set.save(path);
    return path;
  }
  VisibilityFile read(const std::string& column = "") {
    return read_measurement_set(saved(), column);
  }
  testing::AssertionResult is_refused(const std::string& cause) {
    return fails_with(cause, [&] { const WholeInput rows(read().input); });
  }

  // Natural-weight Stokes I at one pixel, where every window's first and last are parallel hands.
  [[nodiscard]] double direct_sum(double l, double m) const {
    double sum = 0, total = 0;
    for (const SetRow& row : set.rows) {
      const auto [u, v, w] = row.uvw_m;
      const double path_m = u * l + v * m + w * (std::sqrt(1 - l * l - m * m) - 1);
      const double weight = std::min(row.weights.front(), row.weights.back());
      std::size_t first = 0;
      for (const double hz : set.windows[row.window].frequencies_hz) {
        const std::complex<double> hands =
            row.data[first] + row.data[first + row.weights.size() - 1];
        sum += weight * (hands * std::polar(0.5, -2 * pi * path_m * hz / light_speed_m_s)).real();
        total += weight;
        first += row.weights.size();
      }
    }
    return sum / total;
  }

  void expect_direct_sum(std::uint64_t sample_count, std::size_t frequency_count) {
    const VisibilityInput input = split_by_field(read().input, pool).front();
    std::unique_ptr<Pipeline> imager;
    UVFLOW_OPEN_OR_SKIP(imager = std::make_unique<Pipeline>(PipelineSettings{.threads = 2}))
    ImageSettings settings{.width = 32, .height = 32, .pixel_rad = 5e-5, .epsilon = 1e-5};
    const Images images = image(*imager, input, settings);
    ASSERT_EQ(images.result.error, "");
    EXPECT_NEAR(images.plane(0, 0)[(16 + 9) * 32 + 16 - 4], direct_sum(4 * 5e-5, 9 * 5e-5), 1e-5);
    EXPECT_EQ(images.result.samples[0].counts,
              (std::array<std::uint64_t, fate_count>{sample_count}));
    settings.channels_out = one_plane_each;
    EXPECT_EQ(image(*imager, input, settings).result.shape.channels_hz.size(), frequency_count);
  }

  ScratchFolder folder;
  SetBuilder set;
  ThreadPool pool{2};
  std::mt19937 engine{1};
  int saves = 0;
};

TEST_F(MeasurementSet, DescribesItsObservation) {
  set.windows.push_back({{-1}, {99}});  // which no row uses
  const auto [input, observation, notes] = read();
  EXPECT_EQ(input.correlations, (std::vector{Pol::XX, Pol::XY, Pol::YX, Pol::YY}));
  EXPECT_EQ(input.setups.at(0).channels.at(2).width_hz, 1e6);
  EXPECT_DOUBLE_EQ(input.fields.at(0).ra_deg, 270);
  EXPECT_EQ(observation.object, "target");
  EXPECT_EQ(observation.frame, "FK5");
  EXPECT_EQ(observation.telescope, "Array");
  EXPECT_EQ(observation.spectral_frame, "LSRK");
  EXPECT_EQ(observation.rest_frequency_hz, 1.42e9);
  EXPECT_EQ(observation.date, "2017-04-27T08:53:20.000");
  EXPECT_DOUBLE_EQ(index_times(input, pool).at(0).jd, 2400000.5 + 5e9 / 86400);
}

TEST_F(MeasurementSet, ImagesWindowsOfDifferentShapesWithoutTheirPadding) {
  set.windows.push_back({{1.5e9, 1.4e9, 1.3e9, 1.2e9, 1.15e9}, {9, 12}});
  set.windows.push_back({{0.9e9}});
  add_rows(4, 1);
  add_rows(5, 2);
  std::shuffle(set.rows.begin(), set.rows.end(), engine);
  for (const bool tiled : {true, false}) {
    set.tiled = tiled;
    expect_direct_sum(6 * 3 + 4 * 5 + 5, 8);
  }
  set.windows[2].correlations = {5, 6, 7, 8};
  expect_direct_sum(6 * 3 + 4 * 5 + 5, 8);
}

TEST_F(MeasurementSet, FlagsSamplesAndRows) {
  set.rows[1].flags[4 + 2] = true;
  set.rows[2].flagged = true;
  const WholeInput rows(read().input);
  EXPECT_EQ(rows.weight(1, 1, 2), 0);
  EXPECT_EQ(rows.weight(1, 2, 2), set.rows[1].weights[2]);
  EXPECT_EQ(rows.weight(2, 2, 3), 0);
}

TEST_F(MeasurementSet, UsesTheWeightSpectrumOnlyWhereItIsFilled) {
  set.rows[3].weight_spectrum.assign(12, 0);
  EXPECT_EQ(WholeInput(read().input).weight(3, 1, 1), set.rows[3].weights[1]);
  set.rows[3].weight_spectrum[5] = 7;
  const WholeInput rows(read().input);
  EXPECT_EQ(rows.weight(3, 1, 1), 7);
  EXPECT_EQ(rows.weight(3, 1, 2), 0);
  EXPECT_EQ(rows.weight(4, 1, 1), set.rows[4].weights[1]);
}

TEST_F(MeasurementSet, PrefersCorrectedData) {
  const std::complex<double> value = set.rows[5].data[7];
  set.corrected = true;
  EXPECT_EQ(WholeInput(read().input).value(5, 1, 3), 2.0 * value);
  EXPECT_EQ(WholeInput(read("data").input).value(5, 1, 3), value);
  EXPECT_TRUE(fails_with("called UVW; it has", [&] { read("UVW"); }));
}

TEST_F(MeasurementSet, SplitsFieldsAndLeavesOutThoseItCannotImage) {
  set.fields = {{"a", {1, 0}, "ICRS"},
                {"b", {2, 0}, "ICRS"},
                {"planet", {1, 0, 1e-7, 0}, "ICRS"},
                {"old", {1, 0}, "B1950"},
                {"up", {0, 1}, "AZEL"}};
  for (int field = 1; field < 5; ++field) add_rows(2, 0, field);
  const VisibilityFile file = read();
  const std::vector<VisibilityInput> fields = split_by_field(file.input, pool);
  ASSERT_EQ(fields.size(), 2);
  EXPECT_EQ(fields[1].fields[0].name, "b");
  EXPECT_EQ(WholeInput(fields[1]).value(1, 0, 0), std::complex<double>(set.rows[7].data[0]));
  EXPECT_EQ(file.observation.frame, "ICRS");
  EXPECT_TRUE(mentions(file.notes, "planet (2) has a phase centre that moves"));
  EXPECT_TRUE(mentions(file.notes, "old (3) is in B1950"));
  EXPECT_TRUE(mentions(file.notes, "up (4) is in the frame AZEL"));
}

TEST_F(MeasurementSet, KeepsItsFrameOrNamesIt) {
  set.fields[0].frame = "B1950";
  EXPECT_EQ(read().observation.equinox, 1950);
  set.fields[0].frame = "GALACTIC";
  EXPECT_TRUE(is_refused("GALACTIC"));
}

TEST_F(MeasurementSet, NamesWhatIsBroken) {
  set.rows[4].data.resize(8);
  EXPECT_TRUE(is_refused("row 4 of DATA holds 4 x 2 values, where 4 x 3 were expected"));
  set.windows[0].correlations[1] = 13;
  EXPECT_TRUE(is_refused("CORR_TYPE 13"));
  set.rows[0].window = 7;
  EXPECT_TRUE(is_refused("row 7 of its DATA_DESCRIPTION"));
  const fs::path path = saved();
  fs::resize_file(path / "table.dat", 40);
  EXPECT_TRUE(fails_with("cannot read the set", [&] { read_measurement_set(path); }));
  EXPECT_FALSE(is_measurement_set(folder.path()));
  EXPECT_FALSE(is_measurement_set(path / "FIELD"));
}

TEST_F(MeasurementSet, IsNeverWrittenTo) {
  const fs::path path = saved();
  const auto snapshot = [&] {
    std::map<fs::path, fs::file_time_type> times;
    for (const auto& entry : fs::recursive_directory_iterator(path)) {
      times[entry] = entry.last_write_time();
    }
    return times;
  };
  fs::remove(path / "table.lock");
  for (const auto& [file, time] : snapshot())
    fs::last_write_time(file, time - std::chrono::hours(1));
  const auto before = snapshot();
  EXPECT_GT(WholeInput(read_measurement_set(path).input).weight(0, 0, 0), 0);
  EXPECT_TRUE(snapshot() == before);
}

}  // namespace
}  // namespace uvflow::test
