#include "api/session.hpp"

#include "pipeline/patience.hpp"
#include "pipeline/version.hpp"

namespace uvflow {

const char* library_version() { return version; }

class JobHandle::State {
 public:
  State(Submitted submitted, std::shared_ptr<Orphans> orphans)
      : submitted_(std::move(submitted)), orphans_(std::move(orphans)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (!submitted_.is_ordered) submitted_.ending.wait();
    if (!was_asked_) orphans_->adopt(submitted_.ending);
  }

  [[nodiscard]] bool is_done() const { return is_ready(submitted_.ending); }
  Result wait() {
    was_asked_ = true;
    if (submitted_.is_on_gpu) stay_awake_for([&] { return is_done(); });
    const Ending& ending = submitted_.ending.get();
    ending.throw_if_failed();
    return ending.result;
  }

 private:
  Submitted submitted_;
  std::shared_ptr<Orphans> orphans_;
  std::atomic<bool> was_asked_ = false;
};

JobHandle::JobHandle(std::unique_ptr<State> state) : state_(std::move(state)) {}
JobHandle::JobHandle(JobHandle&&) noexcept = default;
JobHandle& JobHandle::operator=(JobHandle&&) noexcept = default;
JobHandle::~JobHandle() = default;

bool JobHandle::is_done() const { return state().is_done(); }
Result JobHandle::wait() { return state().wait(); }
JobHandle::State& JobHandle::state() const { return *require_unmoved(state_); }

namespace {

template <typename... Arguments>
JobHandle start(Session& session, const Arguments&... arguments) {
  session.orphans()->throw_if_any_failed();
  Submitted submitted = session.submit(arguments...);
  if (is_ready(submitted.ending)) submitted.ending.get().throw_if_failed();
  return JobHandle(std::make_unique<JobHandle::State>(std::move(submitted), session.orphans()));
}

}  // namespace

Imager::Imager(const PipelineSettings& settings) {
  const auto within = [](int number, int most) { return number >= 0 && number <= most; };
  if (settings.device.index < 0 || !within(settings.streams, 32) || !within(settings.buffers, 64) ||
      !within(settings.threads, 1024)) {
    throw Error(
        "an imager takes up to 32 streams, 64 buffers and 1024 threads, and nothing negative");
  }
  // Destroying an inherited session would wait for ever for its threads.
  session_.reset(new Session(settings), [](Session* session) {
    if (!session->is_inherited()) delete session;
  });
}

Imager::Imager(Imager&&) noexcept = default;
Imager& Imager::operator=(Imager&&) noexcept = default;
Imager::~Imager() = default;

const std::string& Imager::device_name() const { return session()->pipeline().device_name(); }
const std::string& Imager::gpu_refusal() const { return session()->pipeline().gpu_refusal(); }

JobHandle Imager::enqueue(const Planes& planes, const ImageSettings& settings, const Images& images,
                          OptionalStream stream) {
  return start(*session(), planes, settings, images, stream);
}

JobHandle Imager::enqueue(const Visibilities& visibilities, const ImageSettings& settings,
                          const Images& images, OptionalStream stream) {
  return start(*session(), visibilities, settings, images, stream);
}

JobHandle Imager::enqueue(const ModelImage& model, const Sampling& sampling,
                          const PredictionSettings& settings, const MutableView& values,
                          OptionalStream stream) {
  return start(*session(), model, sampling, settings, values, stream);
}

ImageSettings Imager::choose_settings(const Visibilities& visibilities, ImageSettings settings,
                                      OptionalStream stream) {
  const Survey survey = session()->survey(visibilities, settings, stream);
  require_samples(survey.samples);
  settings.width = survey.image.width;
  settings.height = survey.image.height;
  settings.pixel_rad = survey.image.pixel_rad;
  settings.pols.clear();
  for (const SampleAccount& account : survey.samples) settings.pols.push_back(account.pol);
  return settings;
}

void Imager::wait() {
  session()->with_pipeline([](Pipeline& pipeline) { pipeline.wait(); });
  session()->require_device();
  session()->orphans()->throw_if_any_failed();
}

Timings Imager::timings() {
  return session()->with_pipeline([](Pipeline& pipeline) { return pipeline.timings(); });
}

std::uint64_t Imager::bytes_read() const { return session()->pipeline().bytes_read(); }

const std::shared_ptr<Session>& Imager::session() const { return require_unmoved(session_); }

}  // namespace uvflow
