#pragma once

#include "io/batch/batch.hpp"
#include "io/batch/dispatcher.hpp"

namespace uvflow {

// Images the dispatcher's tasks on one device until there are none, the run stops or the device
// fails, and then retires as the worker of that number.
void work_on_batch(std::size_t worker, Pipeline& imager, std::span<const BatchInput> inputs,
                   const BatchSettings& settings, Dispatcher& dispatcher);

// Its device and timings, with no outcomes.
RunReport report_of(Pipeline& imager, std::size_t job_count);

}  // namespace uvflow
