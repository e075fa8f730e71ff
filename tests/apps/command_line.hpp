// Runs the program that lies beside the test, as a user would, in a scratch folder.
#pragma once

#include <set>

#include "tests/apps/process.hpp"
#include "tests/support/fits_builder.hpp"
#include "tests/support/imaging.hpp"
#include "tests/support/oracle.hpp"

namespace uvflow::test {

inline std::vector<float> plane_of(const FitsImage& cube, std::size_t index) {
  const std::size_t count = cube.axes[0] * cube.axes[1];
  return {cube.values.begin() + index * count, cube.values.begin() + (index + 1) * count};
}

inline Grid grid_of(const FitsImage& cube) {
  return {static_cast<int>(cube.axes[0]), static_cast<int>(cube.axes[1]),
          -cube.number("CDELT1") * pi / 180, cube.number("CDELT2") * pi / 180};
}

class CommandLine : public OnEachBackend {
 protected:
  Outcome spawn(const std::string& program, std::vector<std::string> words) {
    words.insert(words.begin(), program);
    return Process(folder.path(), words).wait();
  }

  Outcome uvflow(const std::vector<std::string>& words) { return spawn(built("uvflow"), words); }

  Outcome image(std::vector<std::string> words) {
    words.insert(words.begin(), {"image", "-o", "out", "--device", GetParam()});
    return uvflow(words);
  }

  [[nodiscard]] std::set<std::string> outputs() const {
    std::set<std::string> names;
    std::error_code no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(folder / "out", no_folder))
      names.insert(entry.path().filename());
    return names;
  }

  [[nodiscard]] double error_of(const std::string& name, const std::vector<Term>& terms) const {
    const FitsImage cube = read_fits(folder / "out" / name);
    return relative_error(plane_of(cube, 0), terms, grid_of(cube), total_weight(terms));
  }

  ScratchFolder folder;
};

}  // namespace uvflow::test
