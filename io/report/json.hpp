// Private to this folder, so that users of the reports need not compile the JSON library.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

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

}  // namespace uvflow
