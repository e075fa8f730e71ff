// Values as bytes, between ranks that all run the same program.
#pragma once

#include <tuple>

#include "io/batch/dispatcher.hpp"

namespace uvflow::mpi {

// The members of each structure that cannot simply be copied. These stop compiling when one gains a
// member, so that none is left behind.
// clang-format off
inline auto members(BatchInput& x) { auto& [a, b, c, d] = x; return std::tie(a, b, c, d); }
inline auto members(CubePart& x) { auto& [a, b, c] = x; return std::tie(a, b, c); }
inline auto members(CubeShape& x) {
  auto& [a, b, c, d, e, f, g, h, i] = x; return std::tie(a, b, c, d, e, f, g, h, i);
}
inline auto members(CubeTally& x) { auto& [a, b, c, d, e] = x; return std::tie(a, b, c, d, e); }
inline auto members(InputOutcome& x) {
  auto& [a, b, c, d, e, f] = x; return std::tie(a, b, c, d, e, f);
}
inline auto members(JobResult& x) {
  auto& [a, b, c, d, e, f, g] = x; return std::tie(a, b, c, d, e, f, g);
}
inline auto members(Preview& x) { auto& [a, b] = x; return std::tie(a, b); }
inline auto members(RunReport& x) {
  auto& [a, b, c, d, e, f, g, h, i, j] = x; return std::tie(a, b, c, d, e, f, g, h, i, j);
}
inline auto members(StageTiming& x) { auto& [a, b, c] = x; return std::tie(a, b, c); }
inline auto members(Timings& x) {
  auto& [a, b, c, d, e, f, g, h] = x; return std::tie(a, b, c, d, e, f, g, h);
}
inline auto members(WorkerSummary& x) { auto& [a, b, c, d, e] = x; return std::tie(a, b, c, d, e); }
// clang-format on
template <typename A, typename B>
auto members(std::pair<A, B>& pair) {
  return std::tie(pair.first, pair.second);
}

// Values come out in the order that they went in.
class Message {
 public:
  Message() = default;
  explicit Message(std::string bytes) : bytes_(std::move(bytes)) {}

  template <typename... Values>
  static Message of(Values... values) {
    Message message;
    message.is_writing_ = true;
    (message.pass(values), ...);
    return Message(std::move(message.bytes_));
  }

  template <typename Value>
  Value next() {
    Value value{};
    pass(value);
    return value;
  }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  // Each of these either appends its value or fills it in, so that the two cannot disagree.
  template <typename Value>
  void pass(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      pass_bytes(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      pass(size);
      value.resize(size);
      for (auto& element : value) pass(element);
    } else {
      std::apply([this](auto&... member) { (pass(member), ...); }, members(value));
    }
  }

  void pass(std::filesystem::path& path) {
    std::string text = path;
    pass(text);
    path = text;
  }

  template <typename Key, typename Value>
  void pass(std::map<Key, Value>& map) {
    std::vector<std::pair<Key, Value>> entries(map.begin(), map.end());
    pass(entries);
    map = {entries.begin(), entries.end()};
  }

  void pass_bytes(void* value, std::size_t size) {
    if (is_writing_) {
      bytes_.append(static_cast<const char*>(value), size);
    } else {
      position_ += bytes_.copy(static_cast<char*>(value), size, position_);
    }
  }

  std::string bytes_;
  std::size_t position_ = 0;
  bool is_writing_ = false;
};

}  // namespace uvflow::mpi
