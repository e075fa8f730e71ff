#include "pipeline/intake.hpp"

#include <algorithm>
#include <future>

namespace uvflow {
namespace {

// Small enough for the ring to stay in the cache, which spares the host's memory two passes.
constexpr std::size_t piece_bytes = std::size_t{8} << 20;  // one upload
constexpr std::size_t task_bytes = std::size_t{1} << 20;   // one thread's read
constexpr std::size_t slot_alignment = 256;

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

// A read that is spread over the pool's threads. It never outlives them.
class Intake::Reading {
 public:
  Reading(ThreadPool& pool, const Records& records, std::uint64_t offset, std::span<std::byte> to) {
    while (!to.empty()) {
      const auto part = to.first(std::min(to.size(), length_from(records, offset, task_bytes)));
      tasks_.push_back(pool.submit([&records, offset, part] {
        const TraceRange range(name_of(Stage::read).data());
        const Clock::time_point start = Clock::now();
        read_records(records, offset, part);
        return Period{start, Clock::now() - start};
      }));
      offset += part.size();
      to = to.subspan(part.size());
    }
  }
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() {
    for (const auto& task : tasks_) {
      if (task.valid()) task.wait();
    }
  }

  // Returns the time that it took, leaving out any before `not_before`.
  Period finish(Clock::time_point not_before) {
    Clock::time_point start = Clock::time_point::max();
    Clock::time_point end = not_before;
    for (auto& task : tasks_) {
      const Period period = task.get();
      start = std::min(start, period.start);
      end = std::max(end, period.start + period.length);
    }
    start = std::max(start, not_before);
    return {start, end - start};
  }

 private:
  std::vector<std::future<Period>> tasks_;
};

// One upload: part of a fetch that is read, or all of one that lies in memory.
struct Intake::Piece {
  const Fetch* fetch;
  bool ends_fetch;
  Fetched whole;
  std::span<std::byte> to;  // empty if the records are used where they lie
  std::uint64_t offset = 0;
  bool is_read = false;

  std::span<std::byte> from;
  Staging* staging = nullptr;
  std::unique_ptr<Reading> reading;
};

Intake::Intake(Device& device, int staging_buffers, int threads, std::function<void()> before_read)
    : device_(device),
      timeline_lane_(device.profiler().add_lane("readers")),
      before_read_(std::move(before_read)),
      readers_(threads) {
  for (int i = 0; i < staging_buffers; ++i) staging_.emplace_back(device);
}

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
  return in_place ? 0 : round_up(count * records.record_bytes, slot_alignment);
}

void Intake::fetch(InputSlot& slot, std::span<const Fetch> fetches,
                   const std::function<void(std::size_t, Fetched)>& on_queued) {
  std::vector<Piece> pieces = cut_into_pieces(slot, fetches);
  // Any buffer may get any piece, and one that had to grow would wait for the device.
  std::size_t largest = 0;
  for (const Piece& piece : pieces)
    largest = std::max(largest, piece.is_read ? piece.to.size() : 0);
  std::size_t started = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    while (started < std::min(pieces.size(), i + staging_.size())) {
      // Waiting for a buffer while a filled one is still to be uploaded would idle the link.
      const bool has_buffer = staging_[staging_taken_ % staging_.size()].uploaded->reached();
      if (started > i && !has_buffer) break;
      start(pieces[started++], largest);
    }
    upload(pieces[i]);
    if (pieces[i].ends_fetch) on_queued(pieces[i].fetch - fetches.data(), pieces[i].whole);
  }
}

std::vector<Intake::Piece> Intake::cut_into_pieces(InputSlot& slot,
                                                   std::span<const Fetch> fetches) const {
  std::size_t total = 0;
  for (const Fetch& fetch : fetches) total += slot_bytes(*fetch.records, fetch.count);
  std::span<std::byte> free = slot.bytes_.reserve(total);

  std::vector<Piece> pieces;
  for (const Fetch& fetch : fetches) {
    const Records& records = *fetch.records;
    const std::size_t taken = slot_bytes(records, fetch.count);
    if (taken == 0) {
      const std::size_t stride = records.memory_stride_bytes;
      pieces.push_back({&fetch, true, {records.memory + fetch.first * stride, stride}});
      continue;
    }
    const Fetched whole{free.data(), records.record_bytes};
    const bool is_read = records.memory == nullptr || records.space == MemorySpace::pageable;
    std::span<std::byte> rest = free.first(fetch.count * records.record_bytes);
    for (std::uint64_t offset = fetch.first * records.record_bytes; !rest.empty();) {
      const std::size_t length =
          is_read ? std::min(rest.size(), length_from(records, offset, piece_bytes)) : rest.size();
      pieces.push_back({&fetch, length == rest.size(), whole, rest.first(length), offset, is_read});
      rest = rest.subspan(length);
      offset += length;
    }
    free = free.subspan(taken);
  }
  return pieces;
}

void Intake::start(Piece& piece, std::size_t staging_bytes) {
  if (!piece.is_read) return;
  before_read_();
  piece.from = piece.to;
  if (!device_.info().shares_host_memory) {
    piece.staging = &staging_[staging_taken_++ % staging_.size()];
    device_.wait_for(*piece.staging->uploaded, Stage::wait_input);
    piece.from = piece.staging->bytes.reserve(staging_bytes).first(piece.to.size());
  }
  piece.reading =
      std::make_unique<Reading>(readers_, *piece.fetch->records, piece.offset, piece.from);
}

void Intake::upload(Piece& piece) {
  if (piece.to.empty()) return;
  const Fetch& fetch = *piece.fetch;
  const Records& records = *fetch.records;
  Copy copy = copy_of<std::byte>(piece.from, piece.to.data());
  if (piece.is_read) {
    // Pieces are read side by side. Each is charged from the end of the last, so that the stage's
    // total is the time spent reading, and its rate that of all threads together.
    const Period period = piece.reading->finish(last_read_end_);
    last_read_end_ = period.start + period.length;
    device_.profiler().record({Stage::read, fetch.pol, piece.to.size()}, timeline_lane_, period);
    bytes_read_ += piece.to.size();
  } else {
    const std::size_t stride = records.memory_stride_bytes;
    copy = copy_of<std::byte>({records.memory + fetch.first * stride, records.record_bytes},
                              piece.to.data(), fetch.count, stride, records.record_bytes);
  }
  device_.upload().run({Stage::upload, fetch.pol, copy.bytes_moved()}, {copy});
  if (piece.staging != nullptr) device_.upload().record(*piece.staging->uploaded);
}

}  // namespace uvflow
