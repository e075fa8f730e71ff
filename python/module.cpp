// uvflow._core, which the package wraps. Its signatures are in uvflow/_core.pyi.

#include <nanobind/stl/filesystem.h>

#include <atomic>
#include <thread>

#include "conversions.hpp"

namespace uvflow::python {
namespace {

template <typename Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release release;
  return work();
}

// Its consumer needs the GIL, so the feed must be let finish without it.
struct PythonFeed {
  PythonFeed(Imager& imager, const Input& model, const ImageSettings& settings,
             nb::callable consume, int slots)
      : consumer(std::move(consume)) {
    const Consumer call = [this](const FeedOutput& output) {
      const nb::gil_scoped_acquire gil;
      consumer(output.index, output.result.error, to_numpy(output.dirty), to_numpy(output.psf),
               to_python(output.result));
    };
    const nb::gil_scoped_release release;
    feed =
        std::visit([&](const auto& like) { return imager.open_feed(like, settings, call, slots); },
                   model.arrays);
  }
  PythonFeed(const PythonFeed&) = delete;
  PythonFeed& operator=(const PythonFeed&) = delete;
  ~PythonFeed() {
    without_gil([&] { feed.reset(); });
  }

  nb::callable consumer;
  std::optional<Feed> feed;
};

// A consumer usually refers back to its feed, and the garbage collector must see that cycle.
int visit_consumer(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self)) Py_VISIT(nb::inst_ptr<PythonFeed>(self)->consumer.ptr());
  return 0;
}

const std::array<PyType_Slot, 2> feed_slots{
    {{Py_tp_traverse, reinterpret_cast<void*>(visit_consumer)}}};

void create(Imager* place, int kind, int index, int streams, int buffers, int threads,
            std::size_t memory_bytes, bool times_device) {
  new (place) Imager({.device = {static_cast<DeviceChoice::Kind>(kind), index},
                      .streams = streams,
                      .buffers = buffers,
                      .threads = threads,
                      .memory_bytes = memory_bytes,
                      .times_device = times_device});
}

nb::tuple shape_of(const Input& input, const ImageSettings& settings) {
  return to_python(
      std::visit([&](const auto& arrays) { return image_shape(arrays, settings); }, input.arrays));
}

// The package keeps the input, and so every array, alive until the job is done.
template <typename... Arguments>
JobHandle start(Imager& imager, const Borrowed& borrowed, const Arguments&... arguments) {
  const nb::gil_scoped_release release;
  JobHandle job = imager.enqueue(arguments..., borrowed.stream());
  if (!borrowed.is_ordered()) job.wait();
  return job;
}

JobHandle enqueue(Imager& imager, Input& input, const ImageSettings& settings,
                  const nb::tuple& outputs) {
  Borrowed& borrowed = input.borrowed;
  const Images images{borrowed.output(outputs[0], "out"), borrowed.output(outputs[1], "psf_out"),
                      borrowed.output(outputs[2], "restored_out"),
                      borrowed.output(outputs[3], "model_out"),
                      borrowed.output(outputs[4], "residual_out")};
  return std::visit(
      [&](const auto& arrays) { return start(imager, borrowed, arrays, settings, images); },
      input.arrays);
}

JobHandle predict(Imager& imager, PredictionInput& input, double epsilon, bool corrects_w,
                  nb::handle out) {
  const MutableView values = input.borrowed.output(out, "out");
  return start(imager, input.borrowed, input.model, input.sampling,
               PredictionSettings{epsilon, corrects_w}, values);
}

nb::dict result_of(JobHandle& job) {
  return to_python(job.is_done() ? job.wait() : without_gil([&] { return job.wait(); }));
}

nb::tuple choose_settings(Imager& imager, const Input& input, const ImageSettings& settings) {
  const auto* visibilities = std::get_if<Visibilities>(&input.arrays);
  if (visibilities == nullptr) throw nb::type_error("only visibilities have settings to choose");
  const ImageSettings chosen = without_gil(
      [&] { return imager.choose_settings(*visibilities, settings, input.borrowed.stream()); });
  return nb::make_tuple(chosen.width, chosen.height, chosen.pixel_rad, to_python(chosen.pols));
}

// Stops a run at Ctrl-C. Python's handlers run only on its main thread, which is one of those that
// ask.
class Interruption {
 public:
  BatchObserver observer() {
    return {.should_stop = [this] { return has_come(); }};
  }
  void raise_if_come() {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  bool has_come() {
    const auto now = std::chrono::steady_clock::now();
    if (has_come_ || std::this_thread::get_id() != caller_ || now < next_look_) return has_come_;
    next_look_ = now + std::chrono::milliseconds(50);
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) error_ = std::make_exception_ptr(nb::python_error());
    return has_come_ = static_cast<bool>(error_);
  }

  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_look_;
  std::exception_ptr error_;
  std::atomic<bool> has_come_ = false;
};

using Paths = std::vector<std::filesystem::path>;

// The JSON report and, since that cannot hold every name, the files written.
std::pair<std::string, Paths> image_files(Imager& imager, const Paths& inputs,
                                          const std::filesystem::path& folder,
                                          const ImageSettings& settings, const FileOptions& options,
                                          bool checks) {
  Interruption interruption;
  const RunReport report = imager.image_files({inputs.begin(), inputs.end()}, folder, settings,
                                              options, interruption.observer());
  interruption.raise_if_come();
  if (checks || !report.workers.at(0).failure.empty()) require_success(report);
  Paths written;
  for (const InputOutcome& outcome : report.inputs) {
    written.insert(written.end(), outcome.outputs.begin(), outcome.outputs.end());
  }
  return {to_json(report), written};
}

std::filesystem::path predict_file(Imager& imager, const std::filesystem::path& model,
                                   const std::filesystem::path& observation,
                                   const std::filesystem::path& folder, double epsilon,
                                   bool corrects_w, const PredictionOptions& options) {
  Interruption interruption;
  const RunReport report = imager.predict_file(model, observation, folder, {epsilon, corrects_w},
                                               options, interruption.observer());
  interruption.raise_if_come();
  require_success(report);
  return report.inputs.at(0).outputs.at(0);
}

nb::object acquire(PythonFeed& self, bool waits) {
  const std::optional<Slot> slot =
      without_gil([&] { return waits ? self.feed->acquire() : self.feed->try_acquire(); });
  if (!slot) return nb::none();
  const nb::object owner = nb::find(self);
  return nb::make_tuple(to_numpy(slot->values, owner), to_numpy(slot->weights, owner),
                        to_numpy(slot->uvw_m, owner));
}

void define(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> releases_gil;
  const auto any = nb::arg().none();
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<DeviceError> device_error(module, "DeviceError", error);
  // A file's name in a message may be any bytes, which Python would refuse to decode.
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const DeviceError&) {
          throw;
        } catch (const Error& failure) {
          PyErr_SetString(static_cast<PyObject*>(type), printable(failure.what()).c_str());
        }
      },
      error.ptr());
  // A cycle through a slot's NumPy array is never collected, and is no reason to print at exit.
  nb::set_leak_warnings(false);
  module.attr("version") = library_version();
  module.attr("default_epsilon") = ImageSettings{}.epsilon;

  nb::class_<ImageSettings>(module, "Settings")
      .def("__init__", [](ImageSettings* place, nb::handle settings) {
        new (place) ImageSettings(settings_from(settings));
      });
  nb::class_<Input>(module, "Input")
      .def(nb::init<nb::handle, nb::handle>(), any, any)
      .def("image_shape", shape_of);
  nb::class_<PredictionInput>(module, "PredictionInput")
      .def(nb::init<nb::handle, nb::handle, nb::handle>(), any, any, any)
      .def("visibility_shape", [](const PredictionInput& input) {
        return to_python(visibility_shape(input.sampling));
      });
  nb::class_<ReportOptions>(module, "ReportOptions").def(nb::init<Paths, std::filesystem::path>());
  nb::class_<FileOptions>(module, "FileOptions")
      .def(nb::init<std::vector<std::string>, bool, bool, std::string, std::filesystem::path, bool,
                    bool, ReportOptions>());
  nb::class_<PredictionOptions>(module, "PredictionOptions")
      .def(nb::init<std::string, bool, bool>());
  nb::class_<JobHandle>(module, "Job").def("is_done", &JobHandle::is_done).def("wait", result_of);
  nb::class_<Imager>(module, "Imager")
      .def("__init__", create, releases_gil)
      .def_prop_ro("device_name", &Imager::device_name)
      .def_prop_ro("gpu_refusal", &Imager::gpu_refusal)
      .def("enqueue", enqueue)
      .def("predict", predict)
      .def("choose_settings", choose_settings)
      .def("image_files", image_files, releases_gil)
      .def("predict_file", predict_file, releases_gil)
      .def("wait", &Imager::wait, releases_gil)
      .def("timings",
           [](Imager& imager) { return to_python(without_gil([&] { return imager.timings(); })); });
  nb::class_<PythonFeed>(module, "Feed", nb::type_slots(feed_slots.data()))
      .def(nb::init<Imager&, const Input&, const ImageSettings&, nb::callable, int>())
      .def("acquire", acquire)
      .def(
          "commit",
          [](PythonFeed& self, std::optional<std::int64_t> rows) { self.feed->commit(rows); }, any,
          releases_gil)
      .def(
          "flush", [](PythonFeed& self) { self.feed->flush(); }, releases_gil);
}

}  // namespace
}  // namespace uvflow::python

NB_MODULE(_core, module) { uvflow::python::define(module); }
