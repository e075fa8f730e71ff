#include <gtest/gtest.h>

#include "io/simulate/planes_writer.hpp"
#include "io/simulate/uvfits_writer.hpp"
#include "io/uvfits/uvfits.hpp"
#include "kernels/error.hpp"
#include "pipeline/recipe.hpp"
#include "tests/io/uvfits/decoded_row.hpp"
#include "tests/support/scratch_folder.hpp"

namespace uvflow::simulate {
namespace {

using test::DecodedRow;

class SimulatedFile : public testing::Test {
 protected:
  VisibilityInput write_and_read(const UvfitsOptions& options) {
    write_uvfits(path, options, Existing::overwrite);
    FitsReader fits(open_input(path));
    return read_visibilities(fits).value().input;
  }

  test::ScratchFolder folder;
  std::filesystem::path path = folder / "simulated.fits";
};

// Forms a Stokes parameter from the correlations that `value_of` gives.
template <typename ValueOf>
std::complex<double> form(Pol pol, const std::vector<Pol>& correlations, const ValueOf& value_of) {
  std::complex<double> sum;
  for (const Recipe::Term& term : recipe_for(pol, correlations, StokesConvention::mean).terms) {
    sum += std::complex<double>(term.factor.re, term.factor.im) * value_of(term.correlation);
  }
  return sum;
}

std::vector<std::pair<Pol, double>> fluxes_of(const Source& source) {
  const StokesFlux& flux = source.flux;
  return {{Pol::I, flux.i_jy}, {Pol::Q, flux.q_jy}, {Pol::U, flux.u_jy}, {Pol::V, flux.v_jy}};
}

TEST_F(SimulatedFile, EverySamplePhasesUpToTheSource) {
  const Source source{0.3, -0.1, {2, 0.5, -0.3, 0.2}};
  UvfitsOptions options{.sky = {source}};
  options.array.antenna_count = 4;
  options.array.band_hz.count = 50;
  for (const Basis basis : {Basis::stokes, Basis::linear, Basis::circular}) {
    options.basis = basis;
    const VisibilityInput input = write_and_read(options);
    const RowLayout& layout = input.layout;
    ASSERT_EQ(input.row_count, 6 * options.array.hours.count);
    for (std::size_t index = 0; index < input.row_count; index += 7) {
      const DecodedRow row(input, index);
      const double delay_s = row[layout.u_s] * source.l + row[layout.v_s] * source.m +
                             row[layout.w_s] * (std::sqrt(0.9) - 1);
      for (const int channel : {0, 1, 49}) {
        const double turns = delay_s * input.setups[0].channels.at(channel).frequency_hz;
        for (const auto& [pol, flux] : fluxes_of(source)) {
          const auto value =
              form(pol, input.correlations, [&](int c) { return row.value(0, channel, c); });
          EXPECT_LT(std::abs(value * std::polar(1.0, -2 * pi * turns) - flux), 1e-6);
        }
      }
    }
  }
}

TEST_F(SimulatedFile, RowsAreTheArraysBaselines) {
  UvfitsOptions options{.correlation_count = 1};
  options.array.hours = {1, 1, 1};
  for (const auto& [antennas, last_code] :
       {std::pair{255, 256 * 254 + 255}, {256, 2048 * 255 + 256 + 65536}}) {
    options.array.antenna_count = antennas;
    const VisibilityInput input = write_and_read(options);
    const DecodedRow row(input, input.row_count - 1);
    EXPECT_EQ(row[input.layout.baseline], last_code);
    EXPECT_NEAR(row[input.layout.v_s] * light_speed_m_s, baselines_m(options.array).back().v, 1e-3);
    EXPECT_NEAR(row[input.layout.time_jd], 2451545 + 0.99726957 / 24, 1e-8);
  }
}

TEST_F(SimulatedFile, NoiseFollowsTheWeightsWhateverTheThreads) {
  UvfitsOptions options{.noise_jy = 3, .unequal_weights = true, .threads = 1};
  options.array.band_hz.count = 16;
  const VisibilityInput input = write_and_read(options);
  double chi_squared = 0;
  for (std::size_t index = 0; index < input.row_count; ++index) {
    const DecodedRow row(input, index);
    chi_squared += std::norm(row.value(0, 2, 1)) * row.weight(0, 2, 1);
  }
  EXPECT_NEAR(chi_squared / static_cast<double>(2 * input.row_count), 9, 0.5);
  options.threads = 4;
  write_uvfits(folder / "again", options, Existing::keep);
  EXPECT_TRUE(test::contents_of(path) == test::contents_of(folder / "again"));
  EXPECT_THROW(write_uvfits(path, options, Existing::keep), Error);
}

// One plane's direct sum at a source, by the cube's own cards.
std::complex<double> sum_plane(const FitsReader& fits, int plane, const Source& source) {
  const auto card = [&](const char* key) { return fits.number(key).value(); };
  const int depth = card("NAXIS1"), width = card("NAXIS2"), height = card("NAXIS3");
  std::vector<double> cells(depth * width * height);
  int status = 0;
  fits_read_img(fits.handle(), TDOUBLE, 1 + plane * cells.size(), cells.size(), nullptr,
                cells.data(), nullptr, &status);
  check_fits(status, "read a plane");
  const double u_step = card("CDELT2"), u_origin = card("CRPIX2") - 1;
  const double v_step = card("CDELT3"), v_origin = card("CRPIX3") - 1;
  std::complex<double> sum;
  double weight = depth == 3 ? 0 : 1;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double* cell = &cells[(y * width + x) * depth];
      const double turns = (x - u_origin) * u_step * source.l + (y - v_origin) * v_step * source.m;
      sum += std::complex(cell[0], cell[1]) * std::polar(1.0, -2 * pi * turns);
      if (depth == 3) weight += cell[2];
    }
  }
  return sum / weight;
}

TEST_F(SimulatedFile, PlanesGivePointsTheirFlux) {
  PlanesOptions options{.field = {301, 120, 2e-5}, .frame_count = 2, .brightening_per_frame = 0.5};
  for (int variant = 0; variant < 4; ++variant) {
    options.weights = variant % 2 == 1;
    options.basis = static_cast<Basis>(variant % 3);
    if (variant >= 2) options.coverage = named_array("demo");
    // Only full coverage keeps the sources out of each other's way.
    options.sky = point_sky(options.field, options.coverage ? 1 : 3, 1);
    write_planes(path, options, Existing::overwrite);
    const FitsReader fits(open_input(path));
    EXPECT_DOUBLE_EQ(1 / (301 * fits.number("CDELT2").value()), 2e-5);
    const std::vector<Pol> correlations = correlations_of(options.basis, 4);
    EXPECT_EQ(fits.number("CRVAL4"), static_cast<int>(correlations[0]));
    const Source& source = options.sky.back();
    for (const auto& [pol, flux] : fluxes_of(source)) {
      const auto value =
          form(pol, correlations, [&](int c) { return sum_plane(fits, 4 + c, source); });
      EXPECT_NEAR(value.real(), 1.5 * flux, 1e-6) << variant;
    }
  }
}

TEST_F(SimulatedFile, ARefusalLeavesNothing) {
  EXPECT_THROW(write_planes(path, {.frame_count = 0}, Existing::keep), Error);
  EXPECT_THROW(write_planes(path, {.field = {40000, 1}}, Existing::keep), Error);
  EXPECT_THROW(
      write_planes(path, {.field = {8, 8, 0.5}, .coverage = named_array("demo")}, Existing::keep),
      Error);
  EXPECT_THROW(write_uvfits(path, {.noise_jy = -1}, Existing::keep), Error);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(SimulatedFile, PassesFitsverify) {
  if (std::system("command -v fitsverify >/dev/null") != 0) GTEST_SKIP() << "no fitsverify";
  write_uvfits(path, {.sky = galaxy_sky({})}, Existing::keep);
  write_planes(folder / "planes.fits", {.field = {5, 4}}, Existing::keep);
  EXPECT_LT(std::filesystem::file_size(path), 1'000'000);
  const std::string verify = "cd '" + folder.path().string() + "' && fitsverify -q ";
  EXPECT_EQ(std::system((verify + "planes.fits").c_str()), 0);
  EXPECT_EQ(std::system((verify + "-e simulated.fits").c_str()), 0);  // EPOCH draws a warning
}

}  // namespace
}  // namespace uvflow::simulate
