#include <fmt/format.h>

#include "apps/commands.hpp"
#include "io/report/printable.hpp"
#include "kernels/error.hpp"

namespace uvflow {

std::string complaint(std::string_view name, std::string_view cause) {
  return printable(fmt::format("uvflow: {}{}{}", name, name.empty() ? "" : ": ", cause)) + '\n';
}

}  // namespace uvflow

int main(int argc, char** argv) {
  using namespace uvflow;
  try {
    return std::visit(
        []<typename Command>(const Command& command) -> int {
          if constexpr (std::is_same_v<Command, ExitStatus>) {
            return command;
          } else {
            return run(command);
          }
        },
        parse_arguments(argc, argv));
  } catch (const std::exception& error) {
    std::fputs(complaint("", error.what()).c_str(), stderr);
    return dynamic_cast<const DeviceError*>(&error) != nullptr ? exit_device_unusable
                                                               : exit_refused;
  }
}
