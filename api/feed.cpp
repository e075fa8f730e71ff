#include "api/session.hpp"

#include <condition_variable>

#include "kernels/thread_pool.hpp"
#include "pipeline/device.hpp"

namespace uvflow {
namespace {

constexpr int max_slots = 1024;

// Images the first rows of a slot, or all of it.
using Submit = std::function<Submitted(const Slot&, const Images&, std::optional<std::int64_t>)>;

// The arrays that a feed's slots are like.
struct Model {
  View values, weights, uvw_m;
  Axes image_shape;
  bool with_psf;
};

template <typename Arrays>
Model model_of(const Arrays& arrays, const View& uvw_m, const ImageSettings& settings) {
  if (settings.clean) throw Error("a feed does not CLEAN, which would hold up its producer");
  return {arrays.values, arrays.weights, uvw_m, image_shape(arrays, settings), settings.psf};
}

View first_rows(View view, std::int64_t rows) {
  if (view.shape[0] > rows) view.shape[0] = rows;
  return view;
}

}  // namespace

class Feed::State {
 public:
  State(std::shared_ptr<Session> session, const Model& model, Submit submit, Consumer consumer,
        int slots)
      : session_(std::move(session)), submit_(std::move(submit)), consumer_(std::move(consumer)) {
    if (slots < 1 || slots > max_slots) throw Error("a feed has 1 to 1024 slots");
    if (!consumer_) throw Error("a feed needs a consumer");
    const View image = View::of<float>(model.image_shape);
    for (int i = 0; i < slots; ++i) {
      ring_.push_back({{allocate(model.values), allocate(model.weights), allocate(model.uvw_m)},
                       {allocate(image), allocate(model.with_psf ? image : View{})}});
    }
  }

  std::optional<Slot> acquire(bool waits) {
    std::unique_lock lock(mutex_);
    const auto has_room = [&] { return committed_ - consumed_ < ring_.size(); };
    if (waits) changed_.wait(lock, has_room);
    if (failure_) std::rethrow_exception(failure_);
    is_acquired_ = has_room();
    if (!is_acquired_) return {};
    return ring_[committed_ % ring_.size()].slot;
  }

  void commit(std::optional<std::int64_t> rows) {
    if (!is_acquired_) throw Error("no slot has been acquired");
    const Place& place = ring_[committed_ % ring_.size()];
    const Submitted submitted = submit_(place.slot, place.images, rows);
    is_acquired_ = false;
    const std::lock_guard lock(mutex_);
    thread_.post([this, &place, index = committed_++, ending = submitted.ending] {
      consume(index, place.images, ending.get().result);
    });
  }

  void flush() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return consumed_ == committed_; });
    if (failure_) std::rethrow_exception(failure_);
    session_->require_device();
  }

 private:
  struct Place {
    Slot slot;
    Images images;
  };

  MutableView allocate(const View& like) {
    if (!like.is_present()) return {};
    const std::size_t bytes = packed_bytes(like, "a slot");
    memory_.push_back(session_->with_pipeline([&](Pipeline& pipeline) {
      return pipeline.device().backend().allocate(MemorySpace::pinned, bytes);
    }));
    return {memory_.back().get(), like.element, like.shape};
  }

  void consume(std::uint64_t index, const Images& images, const Result& result) {
    std::exception_ptr failure = failure_;  // which only this thread changes
    try {
      const Images made = result.error.empty() ? images : Images{};
      if (!failure) consumer_({index, made.dirty, made.psf, result});
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = failure;
    ++consumed_;
    changed_.notify_all();
  }

  std::shared_ptr<Session> session_;
  Submit submit_;
  Consumer consumer_;
  std::vector<Allocation> memory_;
  std::vector<Place> ring_;
  bool is_acquired_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t committed_ = 0;
  std::uint64_t consumed_ = 0;
  std::exception_ptr failure_;
  ThreadPool thread_{1};  // last, so that it finishes while the rest stands
};

Feed::Feed(std::unique_ptr<State> state) : state_(std::move(state)) {}
Feed::Feed(Feed&&) noexcept = default;
Feed& Feed::operator=(Feed&&) noexcept = default;
Feed::~Feed() = default;

Slot Feed::acquire() { return state().acquire(true).value(); }
std::optional<Slot> Feed::try_acquire() { return state().acquire(false); }
void Feed::commit(std::optional<std::int64_t> rows) { state().commit(rows); }
void Feed::flush() { state().flush(); }
Feed::State& Feed::state() const { return *require_unmoved(state_); }

Feed Imager::open_feed(const Planes& model, const ImageSettings& settings, Consumer consumer,
                       int slots) {
  const Submit submit = [shared = session(), planes = model, settings](
                            const Slot& slot, const Images& images,
                            std::optional<std::int64_t> rows) mutable {
    if (rows) throw Error("planes are committed whole");
    planes.values = slot.values;
    planes.weights = slot.weights;
    return shared->submit(planes, settings, images, {});
  };
  const Model like = model_of(model, {}, settings);
  return Feed(std::make_unique<Feed::State>(session(), like, submit, std::move(consumer), slots));
}

Feed Imager::open_feed(const Visibilities& model, const ImageSettings& settings, Consumer consumer,
                       int slots) {
  const Submit submit = [shared = session(), data = model, settings](
                            const Slot& slot, const Images& images,
                            std::optional<std::int64_t> rows) mutable {
    const std::int64_t room = slot.values.shape[0];
    const std::int64_t count = rows.value_or(room);
    if (count < 1 || count > room)
      throw Error("a slot holds 1 to " + std::to_string(room) + " rows");
    data.values = first_rows(slot.values, count);
    data.weights = first_rows(slot.weights, count);
    data.uvw_m = first_rows(slot.uvw_m, count);
    return shared->submit(data, settings, images, {});
  };
  const Model like = model_of(model, model.uvw_m, settings);
  if (settings.pixel_rad == 0) throw Error("a feed needs a pixel size, to keep from slot to slot");
  return Feed(std::make_unique<Feed::State>(session(), like, submit, std::move(consumer), slots));
}

}  // namespace uvflow
