#include "pipeline/intake.hpp"

#include <algorithm>

namespace uvflow {
namespace {

constexpr std::size_t task_bytes = std::size_t{512} << 10;  // one thread's read
constexpr std::size_t piece_bytes = std::size_t{8} << 20;   // one upload

// Cuts a length near `wanted` from `offset`, at a place where reading may resume.
std::size_t length_from(const Records& records, std::uint64_t offset, std::size_t wanted) {
  const std::uint64_t end = offset + wanted;
  const std::size_t within = end % records.record_bytes;
  return end - within + std::min(round_up(within, records.granule_bytes), records.record_bytes) -
         offset;
}

}  // namespace

void read_records(const Records& records, std::uint64_t offset, std::span<std::byte> bytes) {
  if (records.memory == nullptr) return records.read(offset, bytes);
  while (!bytes.empty()) {
    const std::size_t within = offset % records.record_bytes;
    const bool packed = records.memory_stride_bytes == records.record_bytes;
    const std::size_t count =
        packed ? bytes.size() : std::min(bytes.size(), records.record_bytes - within);
    std::copy_n(
        records.memory + offset / records.record_bytes * records.memory_stride_bytes + within,
        count, bytes.data());
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void InputSlot::release_after(Lane& lane) {
  std::unique_ptr<Event>& release = releases_[&lane];
  if (!release) release = device_.backend().make_event(EventUse::long_wait);
  lane.record(*release);
}

// One call of `fetch`. Whichever reader completes a piece takes over the device and uploads it, so
// a reader that the system has put aside holds up no other piece.
class Intake::Transfer {
 public:
  Transfer(Intake& intake, InputSlot& slot, std::span<const Fetch> fetches,
           const OnQueued& on_queued)
      : intake_(intake), device_(intake.device_), fetches_(fetches), on_queued_(on_queued) {
    std::size_t total = 0;
    for (const Fetch& fetch : fetches) total += intake.slot_bytes(*fetch.records, fetch.count);
    std::byte* free = slot.bytes_.reserve(total).data();
    for (const Fetch& fetch : fetches) {
      cut_into_pieces(fetch, free);
      free += intake.slot_bytes(*fetch.records, fetch.count);
    }
  }

  void run() {
    if (largest_read_ > 0 && is_staged())
      intake_.staging_.arrange(round_up(largest_read_, task_bytes));
    announce_queued();
    const Clock::time_point start = Clock::now();
    intake_.readers_.for_ranges(reader_count(), 1, [&](std::size_t /*first*/, std::size_t /*end*/) {
      attempt([&] { take_part(); });
    });
    if (bytes_to_read_ > 0) intake_.time_reading_ += Clock::now() - start;
    if (error_) std::rethrow_exception(error_);
  }

 private:
  // One upload: part of a fetch that is read, or all of one that lies in pinned memory.
  struct Piece {
    std::size_t fetch;
    std::uint64_t offset;  // in the records
    std::span<std::byte> to;
    bool is_read;

    StagingRing::Place* staging = nullptr;
    std::span<std::byte> from;
    Clock::time_point started;
    std::size_t claimed_bytes = 0;
    std::size_t read_bytes = 0;
  };
  struct Task {
    Piece& piece;
    std::size_t first, length;
  };
  struct Progress {
    Fetched whole;
    std::size_t pieces_left = 0;
  };

  void cut_into_pieces(const Fetch& fetch, std::byte* place) {
    const Records& records = *fetch.records;
    if (intake_.slot_bytes(records, fetch.count) == 0) {
      const std::size_t stride = records.memory_stride_bytes;
      return progress_.push_back({{records.memory + fetch.first * stride, stride}});
    }
    progress_.push_back({{place, records.record_bytes}});
    const bool is_read = records.memory == nullptr || records.space == MemorySpace::pageable;
    std::span rest(place, fetch.count * records.record_bytes);
    for (std::uint64_t offset = fetch.first * records.record_bytes; !rest.empty();) {
      const std::size_t length =
          is_read ? std::min(rest.size(), length_from(records, offset, piece_bytes)) : rest.size();
      pieces_.push_back({progress_.size() - 1, offset, rest.first(length), is_read});
      ++progress_.back().pieces_left;
      if (is_read) largest_read_ = std::max(largest_read_, length);
      if (is_read) bytes_to_read_ += length;
      rest = rest.subspan(length);
      offset += length;
    }
  }

  [[nodiscard]] bool is_staged() const { return !device_.info().shares_host_memory; }

  [[nodiscard]] std::size_t reader_count() const {
    if (intake_.before_read_) return 1;
    // Beside a GPU, the cores that read are the ones that write, and each needs its own.
    const std::size_t threads = intake_.readers_.size();
    const std::size_t most = is_staged() ? threads - threads / 4 : threads;
    return std::clamp<std::size_t>(divide_up(bytes_to_read_, task_bytes), 1, most);
  }

  void take_part() {
    while (const std::optional<Task> task = claim()) {
      Piece& piece = task->piece;
      if (piece.is_read) {
        attempt([&] {
          const TraceRange range(name_of(Stage::read).data());
          read_records(*fetches_[piece.fetch].records, piece.offset + task->first,
                       piece.from.subspan(task->first, task->length));
        });
      }
      if ((std::atomic_ref(piece.read_bytes) += task->length) == piece.to.size()) complete(piece);
    }
  }

  std::optional<Task> claim() {
    const std::lock_guard lock(claiming_);
    if (has_failed_ || next_piece_ == pieces_.size()) return std::nullopt;
    Piece& piece = pieces_[next_piece_];
    Task task{piece, piece.claimed_bytes, piece.to.size() - piece.claimed_bytes};
    if (piece.is_read) {
      // A failure is noted under the lock, or others could wait for a buffer that it has lost.
      if (task.first == 0) attempt([&] { begin_reading(piece); });
      if (has_failed_) return std::nullopt;
      task.length = std::min(task.length, length_from(*fetches_[piece.fetch].records,
                                                      piece.offset + task.first, task_bytes));
    }
    piece.claimed_bytes += task.length;
    if (piece.claimed_bytes == piece.to.size()) ++next_piece_;
    return task;
  }

  void begin_reading(Piece& piece) {
    if (intake_.before_read_) intake_.before_read_();
    if (is_staged()) piece.staging = &intake_.staging_.take();
    piece.from = is_staged() ? piece.staging->bytes.first(piece.to.size()) : piece.to;
    piece.started = Clock::now();
  }

  void complete(const Piece& piece) {
    attempt([&] {
      if (piece.is_read)
        intake_.log_.add(fetches_[piece.fetch].pol, piece.to.size(), piece.started);
    });
    const std::lock_guard lock(driving_);
    attempt([&] { upload(piece); });
    // Even after a failure, as another reader may be waiting for it.
    if (piece.staging != nullptr) intake_.staging_.put_back(*piece.staging);
    --progress_[piece.fetch].pieces_left;
    attempt([&] { announce_queued(); });
  }

  void upload(const Piece& piece) {
    const Fetch& fetch = fetches_[piece.fetch];
    const Records& records = *fetch.records;
    const std::size_t stride = records.memory_stride_bytes;
    const Copy copy =
        piece.is_read
            ? copy_of<std::byte>(piece.from, piece.to.data())
            : copy_of<std::byte>({records.memory + fetch.first * stride, records.record_bytes},
                                 piece.to.data(), fetch.count, stride, records.record_bytes);
    device_.upload().run({Stage::upload, fetch.pol, copy.bytes_moved()}, {copy});
    if (piece.staging != nullptr) device_.upload().record(*piece.staging->uploaded);
  }

  // Does the work unless something has failed, and keeps the first error.
  template <typename Step>
  void attempt(const Step& step) {
    try {
      if (!has_failed_) step();
    } catch (...) {
      if (!has_failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  void announce_queued() {
    for (; announced_ < progress_.size() && progress_[announced_].pieces_left == 0; ++announced_) {
      on_queued_(announced_, progress_[announced_].whole);
    }
  }

  Intake& intake_;
  Device& device_;
  std::span<const Fetch> fetches_;
  const OnQueued& on_queued_;
  std::vector<Piece> pieces_;
  std::size_t largest_read_ = 0;
  std::size_t bytes_to_read_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr error_;

  std::mutex claiming_;
  std::size_t next_piece_ = 0;

  std::mutex driving_;
  std::vector<Progress> progress_;  // one a fetch
  std::size_t announced_ = 0;
};

Intake::Intake(Device& device, int threads, std::function<void()> before_read)
    : device_(device),
      log_(device.profiler()),
      before_read_(std::move(before_read)),
      staging_(device),
      readers_(threads) {}

std::pair<InputSlot&, std::size_t> Intake::next_slot(std::size_t depth) {
  // Staying with a free slot spares a caller who waits for each job the growth of all the others.
  const auto is_reached = [](const auto& entry) { return entry.second->reached(); };
  if (const std::size_t last = slot_in_use_ % depth;
      last < slots_.size() && !std::ranges::all_of(slots_[last].releases_, is_reached)) {
    ++slot_in_use_;
  }
  const std::size_t number = slot_in_use_ % depth;
  while (slots_.size() <= number) slots_.emplace_back(device_);
  InputSlot& slot = slots_[number];
  for (const auto& [lane, release] : slot.releases_) device_.wait_for(*release, Stage::wait_input);
  return {slot, number};
}

std::size_t Intake::slot_bytes(const Records& records, std::size_t count) const {
  const bool in_place = records.memory != nullptr &&
                        (records.space == MemorySpace::device || device_.info().shares_host_memory);
  return in_place ? 0 : round_up(count * records.record_bytes, records_alignment);
}

void Intake::fetch(InputSlot& slot, std::span<const Fetch> fetches, const OnQueued& on_queued) {
  Transfer(*this, slot, fetches, on_queued).run();
}

}  // namespace uvflow
