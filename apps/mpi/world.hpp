#pragma once

#include <mpi.h>

#include <string>
#include <utility>
#include <vector>

namespace uvflow::mpi {

// MPI, from its start to its end. One thread at a time uses it. A fault in MPI ends every rank.
class World {
 public:
  World(int& argc, char**& argv);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int rank_on_node() const { return rank_on_node_; }

  // Every rank makes each of these calls.
  static std::string broadcast(std::string bytes_of_rank_0);
  static int largest(int value);
  // What each rank on this node gave, which must be of one length.
  [[nodiscard]] std::vector<std::string> gather_on_node(const std::string& bytes) const;

  static void send(int rank, const std::string& bytes);
  // The next message and its sender. Sleeps between looks, where MPI would keep a core spinning.
  static std::pair<std::string, int> receive();
  [[noreturn]] static void abort(int status);

 private:
  MPI_Comm node_ = MPI_COMM_NULL;
  int rank_ = 0, size_ = 1, rank_on_node_ = 0;
};

}  // namespace uvflow::mpi
