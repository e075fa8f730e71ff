#include <thread>

#include "io/predicted/predicted_uvfits.hpp"
#include "tests/io/combine/whole_input.hpp"
#include "tests/io/uvfits/fixture.hpp"

namespace uvflow::test {
namespace {

constexpr std::size_t row_samples = 24;

class Predicted : public UvfitsTest {
 protected:
  Predicted() {
    for (std::size_t i = 0; i < 5 * row_samples; ++i) model.push_back({1e-3F * i, 7 - 0.1F * i});
  }

  std::unique_ptr<PredictedUvfits> start() {
    file.save(settings.input_path);
    FitsReader fits(open_input(settings.input_path));
    original = read_visibilities(fits).value().input;
    return std::make_unique<PredictedUvfits>(fits, settings);
  }

  VisibilityInput predict() {
    const auto output = start();
    const std::size_t rest = output->row_count() - 1;
    std::thread other(
        [&] { output->write(1, rest, std::span(model).subspan(row_samples, rest * row_samples)); });
    output->write(0, 1, std::span(model).first(row_samples));
    other.join();
    output->publish();
    FitsReader fits(open_input(settings.output_path));
    return read_visibilities(fits).value().input;
  }

  // `model_rows` has each row's place in the model, or -1.
  void expect_prediction(const std::vector<int>& model_rows = {0, 1, 2, 3, 4}) {
    for (const PredictMode mode : {PredictMode::replace, PredictMode::subtract}) {
      settings.mode = mode;
      const WholeInput after(predict());
      const WholeInput before(original);
      for (std::size_t row = 0; row < 5; ++row) {
        for (const auto parameter :
             {&RowLayout::u_s, &RowLayout::v_s, &RowLayout::w_s, &RowLayout::time_jd,
              &RowLayout::baseline, &RowLayout::source}) {
          ASSERT_EQ(after.at(row, after.layout.*parameter),
                    before.at(row, before.layout.*parameter));
        }
        for (std::size_t i = 0; i < row_samples; ++i) {
          const Complex given =
              model_rows[row] < 0 ? Complex{} : model[model_rows[row] * row_samples + i];
          std::complex<double> wanted(given.re, given.im);
          if (mode == PredictMode::subtract) wanted = before.value(row, i / 4, i % 4) - wanted;
          ASSERT_LT(std::abs(after.value(row, i / 4, i % 4) - wanted), 1e-6);
          ASSERT_NEAR(after.weight(row, i / 4, i % 4), before.weight(row, i / 4, i % 4), 1e-7);
        }
      }
    }
    EXPECT_NE(contents_of(settings.output_path).find(file.table_bytes()), std::string::npos);
    EXPECT_EQ(file_size(settings.output_path) % 2880, 0);
  }

  PredictedSettings settings{folder / "in.uvfits", folder / "out.uvfits", Existing::overwrite};
  std::vector<Complex> model;
  VisibilityInput original;
};

TEST_F(Predicted, WritesGroupsOfEveryType) {
  file.antennas = UvAntennas::separate;
  for (const int bitpix : {8, 16, 32, 64, -32, -64}) {
    SCOPED_TRACE(bitpix);
    file.bitpix = bitpix;
    expect_prediction();
  }
}

TEST_F(Predicted, WritesTablesPlainOrCompressed) {
  file.gzip = true;
  for (const UvForm form : {UvForm::table, UvForm::compressed_table}) {
    file.form = form;
    expect_prediction();
  }
}

TEST_F(Predicted, FollowsTheFilesAxes) {
  file.axes = {"COMPLEX", "FREQ", "IF", "STOKES", "RA", "DEC"};
  expect_prediction();
  file.weights = false;
  expect_prediction();
}

TEST_F(Predicted, GivesOtherFieldsAModelOfZero) {
  file.sources = {{1, "one", 10, 20}, {2, "two", 30, 40}};
  for (const int row : {1, 2, 4}) file.rows[row].source = 2;
  settings.field_id = 2;
  expect_prediction({-1, 0, 1, -1, 2});
  settings.field_id = 3;
  EXPECT_TRUE(fails_with("no rows belong to source 3", [&] { start(); }));
}

TEST_F(Predicted, KeepsBadSamplesBad) {
  file.rows[2].samples[5].value = {NAN, NAN};
  EXPECT_TRUE(std::isnan(WholeInput(predict()).value(2, 1, 1).real()));
  file.form = UvForm::compressed_table;
  const WholeInput expanded(predict());
  EXPECT_EQ(expanded.weight(2, 1, 1), 0);
  EXPECT_GT(expanded.weight(2, 1, 2), 0);
}

TEST_F(Predicted, KeepsCardsAndAddsHistory) {
  file.cards = {{"ODDITY", "'as written' / here"}, {"CHECKSUM", "'stale'"}};
  settings.history = {"model: a.fits"};
  predict();
  const std::string bytes = contents_of(settings.output_path);
  EXPECT_NE(bytes.find("ODDITY  = 'as written' / here"), std::string::npos);
  EXPECT_NE(bytes.find("HISTORY model: a.fits"), std::string::npos);
  EXPECT_EQ(bytes.find("CHECKSUM"), std::string::npos);
  EXPECT_EQ(contents_of(settings.input_path), file.bytes());
}

TEST_F(Predicted, PublishesNothingThatIsIncomplete) {
  auto output = start();
  EXPECT_TRUE(fails_with("do not fit", [&] { output->write(1, 5, model); }));
  output->write(4, 1, std::span(model).first(row_samples));
  EXPECT_TRUE(fails_with("1 of 5 rows", [&] { output->publish(); }));
  output.reset();
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(Predicted, NeverReplacesItsInput) {
  settings.output_path = folder / "." / "in.uvfits";
  EXPECT_TRUE(fails_with("is the input", [&] { start(); }));
}

}  // namespace
}  // namespace uvflow::test
