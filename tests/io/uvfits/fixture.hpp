#pragma once

#include <gtest/gtest.h>

#include <random>

#include "io/uvfits/uvfits.hpp"
#include "kernels/error.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/uvfits_builder.hpp"

namespace uvflow::test {

// Starts with a sound file: five rows of two bands, three channels and four correlations.
class UvfitsTest : public testing::Test {
 protected:
  UvfitsTest() {
    std::mt19937 engine(1);
    const auto random = [&] { return static_cast<double>(engine()) / 0x1p31 - 1; };
    file.band_count = 2;
    file.channel_count = 3;
    file.setups = {{1, {0, 5e7}, {1e6, 1e6}, {1, 1}}};
    for (int index = 0; index < 5; ++index) {
      UvRow& row = file.rows.emplace_back(
          UvRow{1e-5 * random(), 1e-5 * random(), 1e-6 * random(), 0.5 + 0.4 * random()});
      row.antenna2 = index + 2;
      const double weight = 0.6 + 0.3 * random();
      for (int n = 0; n < 24; ++n) row.samples.push_back({{random(), random()}, weight});
    }
  }

  std::optional<VisibilityFile> read_bytes(const std::string& bytes) {
    save(folder / "bytes", bytes);
    FitsReader fits(open_input(folder / "bytes"));
    return read_visibilities(fits);
  }

  VisibilityFile read() {
    file.save(folder / "built");
    FitsReader fits(open_input(folder / "built"));
    return read_visibilities(fits).value();
  }

  testing::AssertionResult is_refused(const std::string& bytes, const std::string& cause) {
    try {
      read_bytes(bytes);
    } catch (const Error& error) {
      if (std::string(error.what()).find(cause) != std::string::npos) {
        return testing::AssertionSuccess();
      }
      return testing::AssertionFailure() << "refused with: " << error.what();
    }
    return testing::AssertionFailure() << "not refused";
  }
  testing::AssertionResult is_refused(const std::string& cause) {
    return is_refused(file.bytes(), cause);
  }

  ScratchFolder folder;
  UvfitsBuilder file;
};

}  // namespace uvflow::test
