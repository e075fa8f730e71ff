#include "apps/mpi/world.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "kernels/error.hpp"

namespace uvflow::mpi {

World::World(int& argc, char**& argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED) throw Error("this MPI cannot be called from threads");
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node_);
  MPI_Comm_rank(node_, &rank_on_node_);
}

World::~World() {
  MPI_Comm_free(&node_);
  MPI_Finalize();
}

std::string World::broadcast(std::string bytes_of_rank_0) {
  std::string bytes = std::move(bytes_of_rank_0);
  int size = static_cast<int>(bytes.size());
  MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
  bytes.resize(size);
  MPI_Bcast(bytes.data(), size, MPI_CHAR, 0, MPI_COMM_WORLD);
  return bytes;
}

int World::largest(int value) {
  int result = 0;
  MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return result;
}

std::vector<std::string> World::gather_on_node(const std::string& bytes) const {
  int count = 0;
  MPI_Comm_size(node_, &count);
  const auto size = static_cast<int>(bytes.size());
  std::string all(bytes.size() * count, ' ');
  MPI_Allgather(bytes.data(), size, MPI_CHAR, all.data(), size, MPI_CHAR, node_);
  std::vector<std::string> each(count);
  for (int i = 0; i < count; ++i) each[i] = all.substr(i * bytes.size(), size);
  return each;
}

void World::send(int rank, const std::string& bytes) {
  MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_CHAR, rank, 0, MPI_COMM_WORLD);
}

std::pair<std::string, int> World::receive() {
  constexpr std::chrono::microseconds longest_pause{200};
  MPI_Status status;
  for (std::chrono::microseconds pause{5};; pause = std::min(2 * pause, longest_pause)) {
    int has_come = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, &status);
    if (has_come != 0) break;
    std::this_thread::sleep_for(pause);
  }
  int size = 0;
  MPI_Get_count(&status, MPI_CHAR, &size);
  std::string bytes(size, ' ');
  MPI_Recv(bytes.data(), size, MPI_CHAR, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return {std::move(bytes), status.MPI_SOURCE};
}

void World::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace uvflow::mpi
