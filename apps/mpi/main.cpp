// uvflow-mpi: `uvflow image`, with a worker on each rank. Rank 0 speaks for them all.
#include <fmt/format.h>

#include <future>

#include "apps/console.hpp"
#include "apps/mpi/placement.hpp"
#include "apps/mpi/remote.hpp"
#include "apps/mpi/wire.hpp"
#include "apps/signals.hpp"
#include "io/batch/ledger.hpp"
#include "io/batch/worker.hpp"
#include "kernels/error.hpp"

namespace uvflow::mpi {
namespace {

class Rank {
 public:
  explicit Rank(const World& world) : world_(world), is_first_(world.rank() == 0) {}

  int run(int argc, char** argv) {
    // Rank 0 reads the arguments alone at first, so that help or a complaint is printed once.
    int status = exit_success;
    if (is_first_) status = status_of([&] { return check(parse_arguments(argc, argv)); });
    if (World::largest(is_first_ && !console_ ? 1 : 0) != 0) return status;
    if (!is_first_) take(parse_arguments(argc, argv));
    catch_signals();
    // One listing serves all, in case the folders are changing.
    const Message listing = is_first_ ? Message::of(inputs_) : Message{};
    inputs_ = Message(World::broadcast(listing.bytes())).next<std::vector<BatchInput>>();

    const Placement placement = place_rank(world_, command_.devices, command_.pipeline);
    status = World::largest(status_of([&] { return start(placement); }));
    if (status != exit_success) return is_first_ ? status : exit_success;
    if (is_first_) return lead();
    work_remotely(world_.rank(), *imager_, inputs_, batch_);
    return exit_success;
  }

 private:
  void take(const Request& request) {
    if (!std::holds_alternative<ImageCommand>(request)) {
      throw Error("uvflow-mpi only images: use uvflow for the other commands");
    }
    command_ = std::get<ImageCommand>(request);
    batch_ = {command_.folder, command_.image, command_.options};
  }

  int check(const Request& request) {
    if (const auto* status = std::get_if<ExitStatus>(&request)) return *status;
    take(request);
    inputs_ = list_batch(command_.inputs, batch_);
    console_.emplace(command_.quiet);
    return exit_success;
  }

  int start(const Placement& placement) {
    try {
      imager_.emplace(with_share_of_memory(placement.settings, placement.sharers));
    } catch (const Error& error) {
      throw DeviceError(fmt::format("rank {}: {}", world_.rank(), error.what()));
    }
    if (!is_first_) return exit_success;
    observer_ = console_->observer(
        fmt::format("{} ranks, the first on {}", world_.size(),
                    describe_device(imager_->device_name(), imager_->gpu_refusal())),
        [this] { return imager_->bytes_read() + others_bytes_read_; });
    observer_.on_start(inputs_.size());
    ledger_.emplace(inputs_, batch_, observer_, world_.size());
    return exit_success;
  }

  int lead() {
    std::future<void> work = std::async(
        std::launch::async, [&] { work_on_batch(0, *imager_, inputs_, batch_, *ledger_); });
    serve(*ledger_, world_.size() - 1, others_bytes_read_);
    work.get();
    return console_->finish(ledger_->close());
  }

  const World& world_;
  bool is_first_;
  ImageCommand command_;
  BatchSettings batch_;
  std::vector<BatchInput> inputs_;
  std::optional<Pipeline> imager_;

  // Only on rank 0.
  std::optional<Console> console_;
  std::atomic<std::uint64_t> others_bytes_read_ = 0;
  BatchObserver observer_;
  std::optional<Ledger> ledger_;
};

}  // namespace
}  // namespace uvflow::mpi

int main(int argc, char** argv) {
  using namespace uvflow;
  stop_restoring_current_gpu();
  // A launcher gives ranks a terminal even when its own output is a log, so no bar is drawn.
  setenv("TERM", "dumb", 1);
  return status_of([&] {
    const mpi::World world(argc, argv);
    std::optional<int> status;
    const int failure = status_of([&] { return *(status = mpi::Rank(world).run(argc, argv)); });
    // The other ranks would wait for ever for one that had broken off.
    if (!status) mpi::World::abort(failure);
    return *status;
  });
}
