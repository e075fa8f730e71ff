// Runs one in-memory case, and prints one line of JSON. run.py runs them all, beside the peers.

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "apps/values.hpp"
#include "bench/harness.hpp"
#include "kernels/error.hpp"

namespace uvflow::bench {
namespace {

nlohmann::ordered_json to_json(const Measurement& measurement) {
  nlohmann::ordered_json json{{"device", measurement.device},
                              {"times_ms", measurement.times_ms},
                              {"error", measurement.error},
                              {"peak_bytes", measurement.peak_device_bytes}};
  if (!measurement.link_ms.empty()) json["link_ms"] = measurement.link_ms;
  if (const auto& plan = measurement.result.gridding) {
    json["plan"] = {
        {"support", plan->support}, {"grid", plan->grid_width}, {"w_terms", plan->w_terms}};
  }
  for (const StageTiming& stage : measurement.timings.stages) {
    json["stage_medians_ms"][std::string(name_of(stage.stage))] = stage.figures.median_ms;
  }
  return json;
}

Measurement run_case(const std::string& name, const Options& options) {
  const auto size_or = [&](int usual) { return options.size > 0 ? options.size : usual; };
  if (name == "planes-resident") return run_planes(options, size_or(4096), 8, MemorySpace::device);
  if (name == "planes-pinned") return run_planes(options, size_or(4096), 8, MemorySpace::pinned);
  if (name == "small-planes-pinned")
    return run_planes(options, size_or(256), 2048, MemorySpace::pinned);
  if (name.ends_with("-flat") || name.ends_with("-wide")) {
    return run_visibilities(options, name.substr(0, name.rfind('-')), name.ends_with("-wide"));
  }
  throw Error("there is no case called " + name);
}

int run(int argc, char** argv) {
  CLI::App app("Times one of uvflow's benchmark cases");
  Options options;
  std::string name;
  std::string device = "cuda";
  std::vector<std::string> paths;
  bool corrects_w = true;
  app.add_option(
         "CASE", name,
         "planes-resident, planes-pinned, small-planes-pinned, (snapshot|track)-(flat|wide), "
         "serial-baseline FOLDER INPUT..., check INPUT IMAGE, or export WORKLOAD FILE")
      ->required();
  app.add_option("PATHS", paths);
  app.add_option("--device", device);
  app.add_option("--streams", options.pipeline.streams);
  app.add_option("--buffers", options.pipeline.buffers);
  app.add_option("--threads", options.pipeline.threads);
  app.add_option("--repeats", options.repeats);
  app.add_option("--seed", options.seed);
  app.add_option("--size", options.size);
  app.add_option("--polarisations", options.polarisations)->check(CLI::Range(1, 4));
  app.add_flag("--correlations", options.correlations);
  app.add_flag("--predict", options.predicts);
  app.add_flag("!--untimed", options.pipeline.times_device);
  app.add_flag("!--no-w", corrects_w, "The image to check ignores w");
  CLI11_PARSE(app, argc, argv);
  const DeviceList devices = parse_devices(device);
  options.pipeline.device = {devices.kind, devices.indices.empty() ? 0 : devices.indices.front()};

  if (name == "export" && paths.size() == 2) {
    export_geometry(options, paths[0], paths[1]);
  } else if (name == "check" && paths.size() == 2) {
    std::cout << nlohmann::json{{"error", check_file(paths[0], paths[1], corrects_w)}} << '\n';
  } else if (name == "serial-baseline" && paths.size() >= 2) {
    const auto times_ms = run_serial_baseline(options, std::span(paths).subspan(1), paths[0]);
    std::cout << nlohmann::json{{"times_ms", times_ms}} << '\n';
  } else {
    std::cout << to_json(run_case(name, options)) << '\n';
  }
  return 0;
}

}  // namespace
}  // namespace uvflow::bench

int main(int argc, char** argv) {
  try {
    return uvflow::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "uvflow-bench: " << error.what() << '\n';
    return 1;
  }
}
