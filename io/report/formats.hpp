// A run as a document, which can be written out while the run goes on.
#pragma once

#include <string>
#include <utility>

#include "io/report/run_report.hpp"

namespace uvflow {

struct ReportFormat {
  std::string (*opening)();
  std::string (*entry)(const InputOutcome&);  // null if the document lists no inputs
  std::string (*closing)(const RunReport&);   // of all but the inputs
  std::string_view mark;                      // near its start, to tell it from other files
};

// For programs. Every key is always present; what does not apply is null or an empty list.
extern const ReportFormat json_format;
// One page that needs no network: summary, timeline, table, inputs and previews.
extern const ReportFormat html_format;
// Chrome's trace-event format, which Perfetto opens, with a named track for each lane.
extern const ReportFormat trace_format;

class ReportWriter {
 public:
  explicit ReportWriter(const ReportFormat& format) : format_(format), text_(format.opening()) {}

  void add(const InputOutcome& outcome) {
    if (format_.entry != nullptr) text_ += std::exchange(separator_, ",") + format_.entry(outcome);
  }
  void close(const RunReport& report) { text_ += format_.closing(report); }
  // Whoever writes it out may clear it.
  std::string& text() { return text_; }

 private:
  ReportFormat format_;
  std::string text_;
  const char* separator_ = "";
};

inline std::string render(const ReportFormat& format, const RunReport& report) {
  ReportWriter writer(format);
  for (const InputOutcome& outcome : report.inputs) writer.add(outcome);
  writer.close(report);
  return std::move(writer.text());
}

}  // namespace uvflow
