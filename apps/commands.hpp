// The subcommands. Each returns its exit status, or throws Error if it cannot start.
#pragma once

#include <variant>

#include "uvflow/uvflow.hpp"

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
  std::filesystem::path folder;
  ImageSettings image;
  FileOptions options{.returns_outcomes = false};
  DeviceList devices;
  PipelineSettings pipeline;
  bool quiet = false;
};

struct PredictCommand {
  std::string model, observation, field;
  bool subtract = false;
  ImageCommand common;  // the options that it shares with `image`
};

struct InfoCommand {
  std::vector<std::string> inputs;
  FileOptions options;
};

struct SimulateCommand {
  std::string path;
  Simulation simulation;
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
void complain(std::string_view name, std::string_view cause);

// Runs a command and returns its status. If it throws, complains and returns the status for that.
int status_of(const std::function<int()>& command);

}  // namespace uvflow
