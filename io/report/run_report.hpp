// Everything that uvflow can say about a run, as data.
#pragma once

#include <string>
#include <vector>

#include "pipeline/result.hpp"
#include "pipeline/timings.hpp"

namespace uvflow {

struct InputOutcome {
  std::string input;
  std::string field;  // the source's name, where a file has several
  JobResult result;
  std::vector<std::string> outputs;
  std::vector<std::string> notes;
};

struct Preview {
  std::string title;
  std::string png;
};

struct RunReport {
  std::string version;
  std::string device;
  int streams = 0;
  int buffers = 0;
  Timings timings;
  std::vector<InputOutcome> inputs;
  std::vector<Preview> previews;
};

}  // namespace uvflow
