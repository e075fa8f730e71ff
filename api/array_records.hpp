// An array as the records that the pipeline reads.
#pragma once

#include "api/array.hpp"
#include "pipeline/records.hpp"

namespace uvflow {

struct ArrayRecords {
  Records records;
  std::array<std::size_t, 2> stride_bytes{};  // within a record, as the kernels will find it
};

// The array's axes are [record][outer][inner]. Records are used where they lie if the kernels can
// reach them, uploaded as they are if that wastes nothing, and otherwise gathered on the host.
ArrayRecords records_of(const Array& array, bool kernels_on_host);

Encoding encoding_of(Element element);

}  // namespace uvflow
