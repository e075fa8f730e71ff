#include <fmt/format.h>

#include "apps/commands.hpp"

namespace uvflow {

std::string complaint(std::string_view name, std::string_view cause) {
  return printable(fmt::format("uvflow: {}{}{}", name, name.empty() ? "" : ": ", cause)) + '\n';
}

void complain(std::string_view name, std::string_view cause) {
  std::fputs(complaint(name, cause).c_str(), stderr);
}

int status_of(const std::function<int()>& command) {
  try {
    return command();
  } catch (const std::bad_alloc&) {
    std::fputs("uvflow: out of host memory\n", stderr);
    return exit_refused;
  } catch (const std::exception& error) {
    complain("", error.what());
    return dynamic_cast<const DeviceError*>(&error) != nullptr ? exit_device_unusable
                                                               : exit_refused;
  }
}

}  // namespace uvflow
