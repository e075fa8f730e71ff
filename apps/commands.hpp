// The subcommands. Each returns its exit status, or throws Error if it cannot start.
#pragma once

#include <variant>

#include "apps/devices.hpp"
#include "io/batch/prediction.hpp"
#include "io/simulate/array.hpp"

namespace uvflow {

enum ExitStatus : int {
  exit_success = 0,
  exit_some_failed = 1,
  exit_refused = 2,  // nothing was done: the command was wrong, or would have lost data
  exit_device_unusable = 3,
  exit_signalled = 128,  // plus the signal's number
};

struct ImageCommand {
  std::vector<std::string> inputs;
  BatchSettings batch;
  DeviceList devices;
  PipelineSettings pipeline;
  std::vector<std::string> reports;
  std::string trace;
  bool quiet = false;
};

struct PredictCommand {
  Prediction prediction;
  ImageCommand common;  // the options that it shares with `image`
};

struct InfoCommand {
  std::vector<std::string> inputs;
  std::vector<std::string> fields;
  std::string data_column;
};

struct SimulateCommand {
  bool makes_planes = false;
  std::string path;
  Existing existing = Existing::keep;
  std::string array;  // empty means "demo" for visibilities, and every cell filled for planes
  std::string sky;    // empty means the galaxy for the demo array, and otherwise points
  std::string basis;  // empty means linear for visibilities, and stokes for planes
  int sources = 5;
  int correlations = 4;
  std::uint64_t seed = 1;
  // Zero keeps the array's own.
  int width = 0, height = 0, antennas = 0, times = 0, channels = 0;
  double pixel_rad = 0;
  int frames = 1;
  bool weights = false;
  double noise_jy = 0;
};

int run(const ImageCommand& command);
int run(const PredictCommand& command);
int run(const InfoCommand& command);
int run(const SimulateCommand& command);

// A command, or the status to exit with after help or a complaint has been printed.
using Request =
    std::variant<ExitStatus, ImageCommand, PredictCommand, InfoCommand, SimulateCommand>;
Request parse_arguments(int argc, const char* const* argv);

// "uvflow: NAME: CAUSE", safe for a terminal.
std::string complaint(std::string_view name, std::string_view cause);

// Runs a command and returns its status. If it throws, complains and returns the status for that.
int status_of(const std::function<int()>& command);

}  // namespace uvflow
