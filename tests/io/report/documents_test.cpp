// The JSON report, the trace and the HTML page.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "io/report/formats.hpp"
#include "tests/io/report/sample_report.hpp"
#include "tests/support/scratch_folder.hpp"

namespace uvflow::test {
namespace {

using nlohmann::json;

std::vector<json> trace_events(const RunReport& report, const std::string& key, const json& value) {
  std::vector<json> events = json::parse(render(trace_format, report))["traceEvents"];
  std::erase_if(events, [&](const json& event) { return event.at(key) != value; });
  return events;
}

// Reads up to the first end tag, as a browser does.
json data_in(const std::string& page) {
  const std::string_view tag = "id=\"run\">";
  const std::size_t start = page.find(tag) + tag.size();
  return json::parse(page.substr(start, page.find("</script", start) - start));
}

TEST(JsonReport, HoldsTheRunAndItsStages) {
  json report = json::parse(render(json_format, sample_report()));
  EXPECT_TRUE(report["schema"].is_number_integer());
  EXPECT_EQ(report["schema"], 1);
  EXPECT_EQ(report["device"], "Test GPU");
  EXPECT_EQ(report["wall_ms"], 1500);
  EXPECT_EQ(report["stages"][0], R"({"name": "read", "count": 1200, "total_ms": 1000,
      "median_ms": 0.75, "p95_ms": 1.5, "bytes": 2500000000, "gb_per_s": 2.5, "waiting": false,
      "polarisations": []})"_json);
  EXPECT_EQ(report["stages"][1]["polarisations"], R"([{"name": "Q", "count": 1, "total_ms": 12,
      "median_ms": 12, "p95_ms": 12, "bytes": 0, "gb_per_s": null}])"_json);
  EXPECT_EQ(report["stages"][2]["waiting"], true);
}

TEST(JsonReport, HoldsEachInputsOutcome) {
  json inputs = json::parse(render(json_format, sample_report()))["inputs"];
  EXPECT_EQ(inputs[0]["status"], "ok");
  EXPECT_EQ(inputs[0]["outputs"][1], "out/obs-psf.fits");
  EXPECT_EQ(inputs[0]["shape"]["polarisations"], R"(["I", "Q", "V"])"_json);
  EXPECT_EQ(inputs[0]["gridding"]["w_method"], "stacked");
  EXPECT_EQ(inputs[0]["samples"][1], R"({"polarisation": "Q", "used": 10995, "not_selected": 0,
      "autocorrelation": 1000, "flagged": 0, "not_finite": 5, "flag_table": 0,
      "outside_uv_range": 0, "beyond_pixel_limit": 0})"_json);
  EXPECT_EQ(inputs[1], R"({"input": "bad.fits", "field": null, "status": "failed",
      "error": "the file is empty", "outputs": [], "shape": null, "non_finite_cells": 0,
      "blank_planes": 0, "samples": [], "gridding": null, "cleaning": [], "notes": []})"_json);
}

TEST(JsonReport, ReplacesBytesThatAreNotUtf8) {
  const RunReport report{.inputs = {{.input = "caf\xe9 \"é\"\n"}}};
  EXPECT_EQ(json::parse(render(json_format, report))["inputs"][0]["input"], "caf\ufffd \"é\"\n");
}

TEST(Trace, PutsSpansOnNamedTracksInMicroseconds) {
  const json fft = trace_events(sample_report(), "name", "fft").at(0);
  EXPECT_EQ(fft["ts"], 251500);
  EXPECT_EQ(fft["dur"], 12000);
  EXPECT_EQ(fft["args"]["polarisation"], "Q");
  const json track = trace_events(sample_report(), "name", "thread_name").at(1);
  EXPECT_EQ(track["args"]["name"], "stream 1");
  EXPECT_EQ(track["tid"], fft["tid"]);
}

TEST(Trace, PartsNeighboursThatOverlapButKeepsNesting) {
  RunReport report = sample_report();
  report.timings.spans = {{Stage::shift, Pol::I, 0, 2, 5},
                          {Stage::fft, Pol::I, 0, 1, 1.0005},
                          {Stage::sort, Pol::I, 0, 3, 1}};
  const std::vector<json> spans = trace_events(report, "ph", "X");
  EXPECT_LT(spans.at(0)["dur"], 1000);
  EXPECT_GT(spans.at(0)["dur"], 999.9);
  EXPECT_EQ(spans.at(1)["dur"], 5000);
}

TEST(HtmlReport, EmbedsPreviewsAndNamesNoAddress) {
  const std::string page =
      render(html_format, {.previews = {{"", "\xff"}, {"", "\xfb\xf0"}, {"", "foobar"}}});
  json previews = data_in(page)["previews"];
  EXPECT_EQ(previews[0]["png"], "/w==");
  EXPECT_EQ(previews[1]["png"], "+/A=");
  EXPECT_EQ(previews[2]["png"], "Zm9vYmFy");
  EXPECT_EQ(page.find("://"), std::string::npos);
}

TEST(HtmlReport, NamesCannotEndTheDataBlock) {
  const std::string name = "</script><b><!--RUN_DATA";
  const std::string page = render(html_format, {.device = name, .inputs = {{.input = name}}});
  EXPECT_EQ(page.find("<b>"), std::string::npos);
  EXPECT_EQ(data_in(page)["inputs"][0]["name"], name);
}

TEST(HtmlReport, FillsItselfInABrowser) {
  RunReport report = sample_report();
  report.inputs[1].input = "</script><b>.fits";
  const ScratchFolder folder;
  save(folder / "report.html", render(html_format, report));
  const std::string command =
      "cd '" + folder.path().string() +
      "' && chromium --headless --no-sandbox --user-data-dir=profile"
      " --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND'"
      " --dump-dom report.html >shown 2>log";
  const int status = std::system(command.c_str());
  const std::string shown = contents_of(folder / "shown");
  if (status != 0 || shown.find("<title>uvflow") == std::string::npos) {
    GTEST_SKIP() << "needs a chromium that may read temporary files, which a snap may not";
  }
  for (const char* text : {">1 of 2<", ">750 us<", " 7 later ones were dropped",
                           "<strong>&lt;/script&gt;&lt;b&gt;.fits</strong>"}) {
    EXPECT_NE(shown.find(text), std::string::npos) << text;
  }
}

}  // namespace
}  // namespace uvflow::test
