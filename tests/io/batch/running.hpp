#pragma once

#include "io/batch/batch.hpp"
#include "kernels/error.hpp"
#include "tests/io/batch/samples.hpp"
#include "tests/support/imaging.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/watched_backend.hpp"

namespace uvflow::test {

namespace fs = std::filesystem;

// Images the folder `in` into `out`.
class RunningBatches : public OnEachBackend {
 protected:
  RunningBatches() { fs::create_directory(in); }

  void save_inputs(int count) const {
    for (int i = 0; i < count; ++i)
      save_fits(in / (std::to_string(i) + ".fits"), weighted_planes(i));
  }

  RunReport run_on(std::span<Pipeline> imagers) {
    std::vector<Pipeline*> pointers;
    for (Pipeline& imager : imagers) pointers.push_back(&imager);
    return image_batch(pointers, list_inputs(std::vector{in.string()}, false), settings, observer);
  }
  RunReport run_on(Pipeline imager) { return run_on(std::span(&imager, 1)); }
  RunReport run(std::size_t workers = 1) {
    std::vector<Pipeline> imagers;
    while (imagers.size() < workers) imagers.push_back(make_imager({.threads = 2}));
    return run_on(imagers);
  }
  Pipeline watched_imager() { return {{.streams = 1, .buffers = 1}, watch(open_backend(), hooks)}; }

  // Its every operation fails. Other workers are held up until one has, so that it gets a job.
  Pipeline failing_imager() {
    hooks.before = [this](auto&...) {
      has_failed.raise();
      throw DeviceError("fell off the bus");
    };
    observer.on_progress = [this](double) { EXPECT_TRUE(has_failed.wait()); };
    return watched_imager();
  }

  // Compares `out` with what one undisturbed worker makes, and returns that run's report.
  RunReport expect_right_outputs() {
    Pipeline imager = make_imager();
    fs::remove_all(folder / "right");
    RunReport report =
        image_batch(std::array{&imager}, list_inputs(std::vector{in.string()}, false),
                    {folder / "right", settings.image});
    expect_same_cubes(out, folder / "right");
    return report;
  }

  // A letter for each outcome: ok, skipped, failed, or - for stopped.
  static std::string endings(const RunReport& report) {
    std::string letters;
    for (const InputOutcome& outcome : report.inputs) letters += "osf-"[int(outcome.status())];
    return letters;
  }

  ScratchFolder folder;
  fs::path in = folder / "in", out = folder / "out";
  BatchSettings settings{out};
  BatchObserver observer;
  Hooks hooks;
  Signal has_failed;
};

inline testing::AssertionResult says(const std::string& text, std::string_view words) {
  return testing::AssertionResult(text.find(words) != std::string::npos) << text;
}

}  // namespace uvflow::test
