#include "apps/mpi/placement.hpp"

#include <sched.h>

#include <algorithm>

#include "apps/mpi/wire.hpp"
#include "kernels/gpu_list.hpp"

namespace uvflow::mpi {
namespace {

// A launcher may have given each rank cores of its own, or left them all the same ones.
int share_of_cores(const World& world) {
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  int sharers = 0;
  for (const std::string& bytes : world.gather_on_node(Message::of(own).bytes())) {
    auto common = Message(bytes).next<cpu_set_t>();
    CPU_AND(&common, &common, &own);
    sharers += CPU_COUNT(&common) > 0 ? 1 : 0;
  }
  return std::max(available_cores() / std::max(sharers, 1), 1);
}

}  // namespace

Placement place_rank(const World& world, DeviceList devices, PipelineSettings settings) {
  const bool on_cpu = devices.kind == DeviceChoice::Kind::cpu;
  const std::vector<std::string> gpus = on_cpu ? std::vector<std::string>{} : gpu_addresses();
  if (!gpus.empty()) devices.kind = DeviceChoice::Kind::cuda;
  devices.is_all = devices.indices.empty();
  const std::vector<DeviceChoice> choices = choices_of(devices);
  settings.device = choices[world.rank_on_node() % choices.size()];
  const int cores = share_of_cores(world);
  if (settings.threads == 0) settings.threads = cores;

  // By address, since a launcher may show each rank a different GPU as its first.
  const auto index = static_cast<std::size_t>(settings.device.index);
  std::string address = index < gpus.size() ? gpus[index] : "";
  address.resize(32);
  const std::vector<std::string> addresses = world.gather_on_node(address);
  return {settings,
          static_cast<std::size_t>(std::count(addresses.begin(), addresses.end(), address))};
}

}  // namespace uvflow::mpi
