#include "apps/mpi/remote.hpp"

#include <future>
#include <mutex>

#include "apps/mpi/wire.hpp"
#include "apps/mpi/world.hpp"
#include "apps/signals.hpp"
#include "io/batch/job.hpp"
#include "io/batch/worker.hpp"
#include "kernels/error.hpp"

namespace uvflow::mpi {
namespace {

enum class Call : std::uint8_t {
  take,
  give_back,
  claim,
  share_file,
  gather,
  wants_preview,
  conclude,
  retire,
  pulse,
  leave
};

// Carries progress to rank 0, and a request to stop in either direction.
struct Pulse {
  double inputs = 0;
  std::uint64_t bytes_read = 0;
  int signal = 0;
};

class RemoteLedger final : public Dispatcher {
 public:
  std::optional<Task> take(std::size_t held) override {
    // Otherwise this rank would fail input after input until its next pulse.
    if (is_stopping()) return std::nullopt;
    return call(Call::take, held).next<std::optional<Task>>();
  }
  void give_back(Task task) override { call(Call::give_back, task); }
  bool is_stopping() override { return stop_signal() != 0; }
  void advance(double inputs) override { unsent_inputs_ += inputs; }
  std::filesystem::path claim(JobId job, std::string field, std::string suffix) override {
    return call(Call::claim, job, field, suffix).next<std::filesystem::path>();
  }
  std::filesystem::path share_file(JobId job, std::filesystem::path output) override {
    return call(Call::share_file, job, output).next<std::filesystem::path>();
  }
  std::vector<CubePart> gather(JobId job, CubePart part, std::size_t count) override {
    return call(Call::gather, job, part, count).next<std::vector<CubePart>>();
  }
  bool wants_preview() override { return call(Call::wants_preview).next<bool>(); }
  void conclude(JobId job, InputOutcome outcome, std::vector<Preview> previews) override {
    call(Call::conclude, job, outcome, previews);
  }
  void retire(std::size_t worker, RunReport report) override { call(Call::retire, worker, report); }

  void pulse(Call kind, std::uint64_t bytes_read) {
    const Pulse pulse{unsent_inputs_.exchange(0), bytes_read - sent_bytes_, stop_signal()};
    sent_bytes_ = bytes_read;
    request_stop(call(kind, pulse).next<int>());
  }

 private:
  // A reply is an error's message, followed, if that is empty, by the result.
  template <typename... Arguments>
  Message call(Call kind, const Arguments&... arguments) {
    const std::lock_guard lock(mutex_);
    World::send(0, Message::of(kind, arguments...).bytes());
    Message reply(World::receive().first);
    if (const auto error = reply.next<std::string>(); !error.empty()) throw Error(error);
    return reply;
  }

  std::mutex mutex_;
  std::atomic<double> unsent_inputs_ = 0;
  std::uint64_t sent_bytes_ = 0;
};

template <typename Result, typename... Arguments>
Message invoke(Dispatcher& ledger, Result (Dispatcher::*method)(Arguments...), Message& request) {
  // Within braces, the arguments are read in order.
  std::tuple<Dispatcher&, Arguments...> arguments{ledger, request.next<Arguments>()...};
  if constexpr (std::is_void_v<Result>) {
    std::apply(method, std::move(arguments));
    return {};
  } else {
    return Message::of(std::apply(method, std::move(arguments)));
  }
}

Message answer(Call kind, Message& request, Dispatcher& ledger,
               std::atomic<std::uint64_t>& bytes_read) {
  switch (kind) {
    case Call::take: return invoke(ledger, &Dispatcher::take, request);
    case Call::give_back: return invoke(ledger, &Dispatcher::give_back, request);
    case Call::claim: return invoke(ledger, &Dispatcher::claim, request);
    case Call::share_file: return invoke(ledger, &Dispatcher::share_file, request);
    case Call::gather: return invoke(ledger, &Dispatcher::gather, request);
    case Call::wants_preview: return invoke(ledger, &Dispatcher::wants_preview, request);
    case Call::conclude: return invoke(ledger, &Dispatcher::conclude, request);
    case Call::retire: return invoke(ledger, &Dispatcher::retire, request);
    case Call::pulse:
    case Call::leave: break;
  }
  const auto pulse = request.next<Pulse>();
  bytes_read += pulse.bytes_read;
  ledger.advance(pulse.inputs);
  request_stop(pulse.signal);
  return Message::of(stop_signal());
}

}  // namespace

void serve(Dispatcher& ledger, int ranks, std::atomic<std::uint64_t>& bytes_read) {
  while (ranks > 0) {
    const auto [bytes, rank] = World::receive();
    Message request(bytes);
    const auto kind = request.next<Call>();
    Message result;
    const std::string error = error_of([&] { result = answer(kind, request, ledger, bytes_read); });
    World::send(rank, Message::of(error).bytes() + result.bytes());
    if (kind == Call::leave) --ranks;
  }
}

void work_remotely(int rank, Pipeline& imager, std::span<const BatchInput> inputs,
                   const BatchSettings& settings) {
  constexpr std::chrono::milliseconds pulse_interval{100};
  RemoteLedger ledger;
  std::future<void> work = std::async(
      std::launch::async, [&] { work_on_batch(rank, imager, inputs, settings, ledger); });
  while (work.wait_for(pulse_interval) != std::future_status::ready) {
    ledger.pulse(Call::pulse, imager.bytes_read());
  }
  work.get();
  ledger.pulse(Call::leave, imager.bytes_read());
}

}  // namespace uvflow::mpi
