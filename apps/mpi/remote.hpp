// Rank 0 keeps the batch's ledger, and the other ranks call on it by message.
#pragma once

#include <atomic>

#include "io/batch/batch.hpp"
#include "io/batch/dispatcher.hpp"

namespace uvflow::mpi {

// On rank 0: answers that many other ranks until all have left, and adds up the bytes they read.
void serve(Dispatcher& ledger, int ranks, std::atomic<std::uint64_t>& bytes_read);

// On another rank: works on the batch, and leaves.
void work_remotely(int rank, Pipeline& imager, std::span<const BatchInput> inputs,
                   const BatchSettings& settings);

}  // namespace uvflow::mpi
