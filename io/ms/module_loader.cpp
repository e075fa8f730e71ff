#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include "io/ms/table.hpp"
#include "kernels/error.hpp"

namespace uvflow::ms {
namespace {

using Open = decltype(&uvflow_open_casacore_table);

// Of the shared library or the program that this code is part of.
std::filesystem::path own_folder() {
  Dl_info own{};
  void* entry = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &own, &entry, RTLD_DL_LINKMAP);
  // The loader knows a library's path, but not the program's.
  const std::string name = static_cast<link_map*>(entry)->l_name;
  return std::filesystem::weakly_canonical(name.empty() ? "/proc/self/exe" : name).parent_path();
}

std::filesystem::path find_module() {
  const std::filesystem::path folder = own_folder();
  for (const char* relative : {".", "uvflow", UVFLOW_BIN_TO_MODULES}) {
    std::filesystem::path path = folder / relative / UVFLOW_CASACORE_MODULE;
    if (exists(path)) return path;
  }
  throw Error(fmt::format("reading a MeasurementSet needs {}, which is in neither {} nor {}",
                          UVFLOW_CASACORE_MODULE, folder.string(),
                          (folder / UVFLOW_BIN_TO_MODULES).lexically_normal().string()));
}

// Never unloaded, since tables may last as long as the process.
Open load_module() {
  void* module = dlopen(find_module().c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* symbol = module == nullptr ? nullptr : dlsym(module, "uvflow_open_casacore_table");
  if (symbol == nullptr) throw Error(fmt::format("cannot load casacore: {}", dlerror()));
  return reinterpret_cast<Open>(symbol);
}

}  // namespace

std::unique_ptr<Table> open_table(const std::filesystem::path& path) {
  static const Open open = load_module();
  return std::unique_ptr<Table>(open(canonical(path).c_str()));
}

}  // namespace uvflow::ms
