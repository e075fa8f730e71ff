#include <future>

#include "tests/api/fixture.hpp"

namespace uvflow::test {
namespace {

const Planes small_plane{View::of<Sample>({4, 4})};

void commit_zeros(Feed& feed) {
  const std::span cells = feed.acquire().values.as<Sample>();
  std::fill(cells.begin(), cells.end(), 0);
  feed.commit();
}

class Feeds : public OnEachDevice {};

TEST_P(Feeds, GiveEachSlotsImageOrFailureInOrder) {
  constexpr int count = 12, all_flagged = 5;
  std::vector<double> errors;
  const auto consume = [&](const FeedOutput& output) {
    EXPECT_EQ(output.index, errors.size());
    EXPECT_EQ(output.result.error.empty(), output.index != all_flagged);
    const int index = static_cast<int>(output.index);
    errors.push_back(output.dirty.is_present()
                         ? Observation(index).error(output.dirty.as<float>(), 150 - index)
                         : 0);
  };
  Observation model(0);
  model.settings.max_w_wavelengths = model.max_w_wavelengths;
  Feed feed = imager->open_feed(model.arrays(), model.settings, consume);
  imager.reset();
  for (int i = 0; i < count; ++i) {
    Observation data(i);
    if (i == all_flagged) data.weights.assign(data.weights.size(), 0);
    const Slot slot = feed.acquire();
    std::copy(data.uvw_m.begin(), data.uvw_m.end(), slot.uvw_m.as<double>().begin());
    std::copy(data.values.begin(), data.values.end(), slot.values.as<Sample>().begin());
    std::copy(data.weights.begin(), data.weights.end(), slot.weights.as<float>().begin());
    EXPECT_REFUSED(feed.commit(151), "1 to 150 rows");
    feed.commit(150 - i);
  }
  feed.flush();
  ASSERT_EQ(errors.size(), count);
  for (const double error : errors) EXPECT_LT(error, 1e-4);
}

TEST_P(Feeds, HoldTheProducerBackUntilTheConsumerIsDone) {
  std::promise<void> gate;
  const std::shared_future<void> opened = gate.get_future();
  Feed feed = imager->open_feed(
      small_plane, {}, [&](const FeedOutput&) { opened.wait(); }, 2);
  EXPECT_REFUSED(feed.commit(), "no slot");
  commit_zeros(feed);
  commit_zeros(feed);
  EXPECT_FALSE(feed.try_acquire());
  gate.set_value();
  EXPECT_EQ(feed.acquire().values.shape, small_plane.values.shape);
}

TEST_P(Feeds, PassTheConsumersExceptionToTheProducer) {
  Feed feed = imager->open_feed(small_plane, {}, [](const FeedOutput&) { throw Error("no room"); });
  commit_zeros(feed);
  EXPECT_REFUSED(feed.flush(), "no room");
  EXPECT_REFUSED(feed.acquire(), "no room");
}

UVFLOW_ON_EACH_DEVICE(Feeds);

}  // namespace
}  // namespace uvflow::test
