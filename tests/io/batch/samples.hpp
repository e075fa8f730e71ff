// Small inputs, and the comparison of folders of outputs.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>

#include "tests/support/fits_builder.hpp"
#include "tests/support/uvfits_builder.hpp"

namespace uvflow::test {

inline FitsImage weighted_planes(unsigned seed, long frames = 5, long side = 16) {
  FitsImage planes{.cards = {{"OBSRA", 10.0}, {"OBSDEC", -20.0}}};
  planes.add_axis("COMPLEX", 3).add_axis("UU", side, 0, 9, 50).add_axis("VV", side, 0, 9, 50);
  planes.add_axis("STOKES", 2).add_axis("FREQ", frames, 1e9, 1, 1e6);
  std::mt19937 random(seed);
  for (std::size_t i = 0; i < planes.size(); ++i) planes.values.push_back(1 + random() % 100);
  return planes;
}

// Six times, and six channels in two bands, one of which falls.
inline UvfitsBuilder two_band_observation() {
  UvfitsBuilder file{.correlations = {-1, -2}, .channel_count = 3, .band_count = 2};
  file.setups = {{1, {0, 2e8}, {1e7, -1e7}, {1, -1}}};
  std::mt19937 random(2);
  std::uniform_real_distribution<double> any(-1, 1);
  for (int i = 0; i < 120; ++i) {
    UvRow row{any(random) * 2e-7, any(random) * 2e-7, any(random) * 2e-7,
              std::floor(i / 20.0) * 0.125};
    for (int sample = 0; sample < 12; ++sample) row.samples.push_back({{any(random), any(random)}});
    file.rows.push_back(row);
  }
  return file;
}

// Hidden ones too.
inline std::set<std::string> names_in(const std::filesystem::path& folder) {
  std::set<std::string> names;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    names.insert(entry.path().filename());
  }
  return names;
}

inline void expect_close(const std::vector<double>& found, const std::vector<double>& wanted) {
  ASSERT_EQ(found.size(), wanted.size());
  double error = 0, total = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (std::isnan(found[i]) && std::isnan(wanted[i])) continue;
    error += std::pow(found[i] - wanted[i], 2);
    total += std::pow(wanted[i], 2);
  }
  // Gridding is planned for the samples in hand, so two results may each be epsilon from the truth.
  EXPECT_LE(std::sqrt(error), 2e-4 * std::sqrt(total));
}

inline void expect_same_cubes(const std::filesystem::path& found,
                              const std::filesystem::path& wanted) {
  ASSERT_FALSE(names_in(wanted).empty());
  ASSERT_EQ(names_in(found), names_in(wanted));
  for (const std::string& name : names_in(wanted)) {
    SCOPED_TRACE(name);
    FitsImage one = read_fits(found / name), other = read_fits(wanted / name);
    expect_close(one.values, other.values);
    for (const auto& [table, column] : {std::pair{"PLANES", "WEIGHT"}, {"BEAMS", "BMAJ"}}) {
      expect_close(read_column(found / name, table, column),
                   read_column(wanted / name, table, column));
    }
    for (const char* rounded : {"CHECKSUM", "DATASUM", "BMAJ", "BMIN", "BPA"}) {
      EXPECT_EQ(one.cards.erase(rounded), other.cards.erase(rounded));
    }
    EXPECT_EQ(one.cards, other.cards);
  }
}

}  // namespace uvflow::test
