#include <cstdlib>

#include "apps/commands.hpp"

int main(int argc, char** argv) {
  using namespace uvflow;
  stop_restoring_current_gpu();
  // Each hardware queue takes CUDA some 15 ms to open and close, and files never keep eight busy.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
  return status_of([&] {
    return std::visit(
        []<typename Command>(const Command& command) -> int {
          if constexpr (std::is_same_v<Command, ExitStatus>) {
            return command;
          } else {
            return run(command);
          }
        },
        parse_arguments(argc, argv));
  });
}
