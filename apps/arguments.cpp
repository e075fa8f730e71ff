#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "apps/commands.hpp"
#include "apps/values.hpp"

namespace uvflow {
namespace {

// Adds options under one heading of the help.
class Options {
 public:
  Options(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  // `store` parses the value, and throws Error if it cannot.
  CLI::Option* value(const std::string& name, const std::string& shape, const std::string& help,
                     const std::function<void(const std::string&)>& store) {
    const auto explained = [name, store](const std::string& text) {
      try {
        store(text);
      } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", name, error.what()));
      }
    };
    return finish(app_.add_option_function<std::string>(name, explained, help), shape);
  }

  template <typename Value>
  CLI::Option* plain(const std::string& name, const std::string& shape, const std::string& help,
                     Value& target) {
    return finish(app_.add_option(name, target, help), shape);
  }

  // One value each time that it is given, so that it never swallows the inputs after it.
  template <typename Value>
  CLI::Option* repeatable(const std::string& name, const std::string& shape,
                          const std::string& help, std::vector<Value>& target) {
    return plain(name, shape, help, target)->allow_extra_args(false);
  }

  CLI::Option* count(const std::string& name, const std::string& help, int& target,
                     int most = INT_MAX) {
    return plain(name, "N", help, target)->check(CLI::Range(1, most).description(""));
  }

  void flag(const std::string& name, const std::string& help, const std::function<void()>& set) {
    app_.add_flag_callback(name, set, help)->group(heading_);
  }

 private:
  CLI::Option* finish(CLI::Option* option, const std::string& shape) {
    return option->type_name(shape)->group(heading_);
  }

  CLI::App& app_;
  std::string heading_;
};

void add_inputs(CLI::App& app, std::vector<std::string>& inputs) {
  app.add_option("INPUT", inputs, "A FITS file or MeasurementSet, a folder, or @LIST of names")
      ->required()
      ->type_name("");
}

void add_field_option(Options& options, std::vector<std::string>& fields) {
  options.repeatable("--field", "NAME|ID", "Only this source; repeatable (default: each)", fields);
}

void add_column_option(Options& options, std::string& column) {
  options.plain("--data-column", "NAME", "Of a MeasurementSet (default: CORRECTED_DATA, or DATA)",
                column);
}

void add_output_options(Options options, ImageCommand& command) {
  options
      .value("-o,--output", "DIR", "The folder to write to, made if need be",
             [&](const std::string& text) { command.folder = text; })
      ->required();
  options.flag("--overwrite", "Replace outputs and reports that exist",
               [&] { command.options.overwrite = true; });
  options.repeatable("--report", "FILE", "Save the timings as .json or .html; repeatable",
                     command.options.reports.paths);
  options.plain("--trace", "FILE", "Save the timeline for Perfetto", command.options.reports.trace);
  options.flag("-q,--quiet", "Print only errors", [&] { command.quiet = true; });
}

void add_product_options(Options options, ImageCommand& command) {
  options.value("--pol", "LIST", "I, IQUV, XX,YY... (default: I, or all gridded planes)",
                [&](const std::string& text) { command.image.pols = parse_polarisations(text); });
  options.flag("--psf", "Also write the PSF, and fit the beam", [&] { command.image.psf = true; });
  options.flag("--preview", "Also write a PNG of each product",
               [&] { command.options.previews = true; });
  options.flag("--resume", "Skip what is done, and redo what is partial or stale",
               [&] { command.options.resume = true; });
}

void add_accuracy_options(Options& options, ImageSettings& image) {
  options.plain("--epsilon", "E", "Relative error, 1e-2 to 1e-5 (default: 1e-4)", image.epsilon);
  options.flag("--no-w", "Ignore w: the flat sum", [&] { image.corrects_w = false; });
}

// `clean` becomes the command's own once it is known that --clean was given.
void add_clean_options(CLI::App& app, ImageCommand& command, CleanSettings& clean) {
  Options options(app, "Deconvolving");
  options.flag("--clean", "Also write -image, -model and -residual.fits", [] {});
  for (CLI::Option* option :
       {options.plain("--niter", "N", "Components at most, for each plane (default: 1000000)",
                      clean.max_iterations),
        options.plain("--gain", "G", "Of the peak, for each component (default: 0.1)", clean.gain),
        options.plain("--major-gain", "G", "Of the peak, for each major cycle (default: 0.8)",
                      clean.major_gain),
        options.value("--threshold", "FLUX", "Stop at this peak, as 0.008 or 8mJy",
                      [&](const std::string& text) { clean.threshold_jy = parse_flux_jy(text); }),
        options.plain("--auto-threshold", "SIGMA",
                      "Stop at this many times the noise (default: 3; 0 is off)",
                      clean.auto_threshold_sigma),
        options.value("--mask", "FILE", "A FITS image that is zero where no component may lie",
                      [&](const std::string& text) { command.options.mask = text; }),
        options.plain("--auto-mask", "SIGMA",
                      "Place components down to here, then only deepen them",
                      clean.auto_mask_sigma),
        options.value("--beam", "BEAM",
                      "Restore with 5asec or 2mas,1mas,163deg (default: the PSF's)",
                      [&](const std::string& text) { clean.beam = parse_beam(text); })}) {
    option->needs("--clean");
  }
}

void add_gridding_options(Options options, ImageSettings& image) {
  options.value("--size", "N|NxM", "Pixels (default: from the data)", [&](const std::string& text) {
    std::tie(image.width, image.height) = parse_size(text);
  });
  options.value("--scale", "ANGLE", "Pixel size, as 0.2mas or 1.5asec (default: from the data)",
                [&](const std::string& text) { image.pixel_rad = parse_angle_rad(text); });
  options.value("--weight", "SCHEME", "natural (default), uniform or briggs:R",
                [&](const std::string& text) { image.weighting = parse_weighting(text); });
  options.value("--taper", "ANGLE", "Gaussian taper, by its FWHM on the sky",
                [&](const std::string& text) { image.taper_rad = parse_angle_rad(text); });
  add_accuracy_options(options, image);
  options.value("--channels-out", "N|all", "Split the band into a spectral cube",
                [&](const std::string& text) { image.channels_out = parse_plane_count(text); });
  options.value("--intervals-out", "N|all", "Split the times into a cube of snapshots",
                [&](const std::string& text) { image.intervals_out = parse_plane_count(text); });
}

void add_selection_options(Options options, ImageCommand& command) {
  ImageSettings& image = command.image;
  add_field_option(options, command.options.fields);
  add_column_option(options, command.options.data_column);
  options.flag("--combine", "Make one image of all the inputs",
               [&] { command.options.combine = true; });
  options.value("--channels", "LIST", "As 0-63,96: from 0, through the bands of a row",
                [&](const std::string& text) { image.channels = parse_index_ranges(text); });
  options.value("--times", "LIST", "As 0-99: the distinct times, in order from 0",
                [&](const std::string& text) { image.times = parse_index_ranges(text); });
  options.value("--uv-range", "MIN:MAX", "As 1:50klambda or 100m:3km; an end may be left out",
                [&](const std::string& text) { parse_uv_range(text, image); });
}

void add_pipeline_options(Options options, DeviceList& devices, PipelineSettings& pipeline) {
  options.value("--device", "DEVICE", "auto (default), cpu, cuda:N, cuda:0,1 or cuda:all",
                [&](const std::string& text) { devices = parse_devices(text); });
  options.count("--streams", "Streams for computing; 1 isolates the kernels' times",
                pipeline.streams, 32);
  options.count("--buffers", "Input buffers; 1, with --streams 1, is a serial run",
                pipeline.buffers, 64);
  options.count("--threads", "Threads for each device (default: share the cores)", pipeline.threads,
                1024);
  options.value("--memory", "SIZE", "A cap on the device's memory, as 4GiB",
                [&](const std::string& text) { pipeline.memory_bytes = parse_bytes(text); });
}

CLI::App* add_image(CLI::App& app, ImageCommand& command, CleanSettings& clean) {
  CLI::App& image = *app.add_subcommand("image", "Image visibilities or gridded uv planes");
  add_inputs(image, command.inputs);
  add_output_options({image, "Output"}, command);
  add_product_options({image, "Output"}, command);
  add_gridding_options({image, "Imaging visibilities"}, command.image);
  add_selection_options({image, "Selecting visibilities"}, command);
  add_clean_options(image, command, clean);
  add_pipeline_options({image, "Running"}, command.devices, command.pipeline);
  image.footer(
      "Each input gives DIR/<stem>-dirty.fits. For example:\n"
      "  uvflow image obs.uvfits -o out --preview\n"
      "  uvflow image obs.uvfits -o out --size 2048 --scale 1.5asec --weight briggs:0 --psf\n"
      "  uvflow image planes/ -o out --report run.html\n\n"
      "Exit status: 0 done; 1 some input failed; 2 refused, nothing done; 3 device unusable;\n"
      "130 or 143 stopped by SIGINT or SIGTERM.");
  return &image;
}

CLI::App* add_predict(CLI::App& app, PredictCommand& command) {
  CLI::App& predict =
      *app.add_subcommand("predict", "Write a model's visibilities as a new UVFITS");
  predict.add_option("MODEL", command.model, "A FITS image in Jy/pixel, or with an AIPS CC table")
      ->required()
      ->type_name("");
  predict.add_option("OBSERVATION", command.observation, "UVFITS, which is never changed")
      ->required()
      ->type_name("");
  add_output_options({predict, "Output"}, command.common);
  Options options(predict, "Predicting");
  options.flag("--subtract", "Write the data less the model", [&] { command.subtract = true; });
  options.plain("--field", "NAME|ID", "The source (default: the one at the model's centre)",
                command.field);
  add_accuracy_options(options, command.common.image);
  add_pipeline_options({predict, "Running"}, command.common.devices, command.common.pipeline);
  predict.footer("It writes DIR/<stem>-predicted.uvfits, or DIR/<stem>-subtracted.uvfits.");
  return &predict;
}

CLI::App* add_info(CLI::App& app, InfoCommand& command) {
  CLI::App& info = *app.add_subcommand("info", "Describe inputs, and the images they would give");
  add_inputs(info, command.inputs);
  Options options(info, "Options");
  add_field_option(options, command.options.fields);
  add_column_option(options, command.options.data_column);
  info.footer("");
  return &info;
}

void add_simulate(CLI::App& app, SimulateCommand& command) {
  CLI::App& simulate = *app.add_subcommand("simulate", "Make an input from known sources");
  simulate.add_option("FILE", command.path, "The file to write")->required()->type_name("");
  Simulation& settings = command.simulation;
  Options both(simulate, "Options");
  both.flag("--planes", "Write gridded planes, not UVFITS", [&] { settings.makes_planes = true; });
  both.plain("--array", "NAME", "demo (default for UVFITS), snapshot or track", settings.array);
  both.plain("--sky", "NAME", "galaxy (default for the demo array) or points", settings.sky);
  both.count("--sources", "How many points (default: 5)", settings.sources);
  both.value("--size", "N|NxM", "The image that the sky fills", [&](const std::string& text) {
    std::tie(settings.width, settings.height) = parse_size(text);
  });
  both.value("--scale", "ANGLE", "Its pixel size",
             [&](const std::string& text) { settings.pixel_rad = parse_angle_rad(text); });
  both.plain("--basis", "NAME", "linear (default for UVFITS), circular or stokes", settings.basis);
  both.count("--correlations", "1, 2 or 4 (default)", settings.correlations);
  both.flag("--weights", "Store unequal weights, or for planes any",
            [&] { settings.weights = true; });
  both.plain("--seed", "N", "For the antennas, sources and noise (default: 1)", settings.seed);
  both.flag("--overwrite", "Replace the file", [&] { settings.overwrite = true; });
  Options array(simulate, "Changing the array");
  array.count("--antennas", "How many antennas", settings.antennas);
  array.count("--times", "How many integrations", settings.times);
  array.count("--channels", "How many channels", settings.channels);
  array.plain("--noise", "JY", "Noise in each sample of UVFITS", settings.noise_jy);
  Options(simulate, "Planes").count("--frames", "Planes along FREQ", settings.frames);
  simulate.footer(
      "Without --array, every cell of the planes is filled. For example:\n"
      "  uvflow simulate galaxy.uvfits --noise 0.5\n"
      "  uvflow simulate points.fits --planes --size 4096");
}

}  // namespace

Request parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Images radio interferometer data, on a GPU or the CPU.", "uvflow");
  app.set_version_flag("--version", fmt::format("uvflow {}", library_version()));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  app.footer("'uvflow COMMAND --help' lists a command's options.");
  ImageCommand image;
  InfoCommand info;
  SimulateCommand simulate;
  CleanSettings clean;
  PredictCommand predict;
  const CLI::App* image_app = add_image(app, image, clean);
  const CLI::App* predict_app = add_predict(app, predict);
  const CLI::App* info_app = add_info(app, info);
  add_simulate(app, simulate);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return exit_success;
  } catch (const CLI::ParseError& error) {
    throw Error(fmt::format("{} (see --help)", error.what()));
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return exit_refused;
  }
  if (image_app->count("--clean") > 0) image.image.clean = clean;
  for (ImageCommand* command : {&image, &predict.common}) {
    const ReportOptions& reports = command->options.reports;
    command->pipeline.times_device =
        !command->quiet || !reports.paths.empty() || !reports.trace.empty();
  }
  if (image_app->parsed()) return image;
  if (predict_app->parsed()) return predict;
  return info_app->parsed() ? Request{info} : Request{simulate};
}

}  // namespace uvflow
