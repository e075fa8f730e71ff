// Private to this folder, so that users of the reports need not compile the JSON library.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "pipeline/timings.hpp"

namespace uvflow {

using Json = nlohmann::ordered_json;

// A file's name may be any bytes, so those that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <typename Items, typename Convert>
Json json_array(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

// `row` turns a name and its figures into an object.
template <typename Row>
Json stages_json(const Timings& timings, Row row) {
  return json_array(timings.stages, [&](const StageTiming& timing) {
    Json stage = row(name_of(timing.stage), timing.figures);
    stage["waiting"] = is_waiting(timing.stage);
    stage["polarisations"] = json_array(timing.polarisations, [&](const PolarisationTiming& part) {
      return row(name_of(part.pol), part.figures);
    });
    return stage;
  });
}

}  // namespace uvflow
