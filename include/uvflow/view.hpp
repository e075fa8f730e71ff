// Arrays that belong to the caller, in pageable, pinned or device memory.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>

#include "kernels/error.hpp"

namespace uvflow {

enum class Element : std::uint8_t { float32, float64, complex64, complex128 };

constexpr Element element_at(const float* /*data*/) { return Element::float32; }
constexpr Element element_at(const double* /*data*/) { return Element::float64; }
constexpr Element element_at(const std::complex<float>* /*data*/) { return Element::complex64; }
constexpr Element element_at(const std::complex<double>* /*data*/) { return Element::complex128; }

// One number for each axis of an array, slowest first.
class Axes {
 public:
  static constexpr std::size_t max_rank = 4;

  Axes() = default;
  Axes(std::initializer_list<std::int64_t> numbers) {
    for (const std::int64_t number : numbers) push_back(number);
  }

  void push_back(std::int64_t number) {
    if (rank_ == max_rank) throw Error("an array can have at most four axes");
    numbers_[rank_++] = number;
  }
  [[nodiscard]] std::size_t size() const { return rank_; }
  [[nodiscard]] bool empty() const { return rank_ == 0; }
  [[nodiscard]] const std::int64_t* begin() const { return numbers_.data(); }
  [[nodiscard]] const std::int64_t* end() const { return begin() + rank_; }
  std::int64_t operator[](std::size_t axis) const { return numbers_.at(axis); }
  std::int64_t& operator[](std::size_t axis) { return numbers_.at(axis); }
  [[nodiscard]] std::int64_t product() const {
    std::int64_t count = 1;
    for (const std::int64_t number : *this) count *= number;
    return count;
  }

  bool operator==(const Axes&) const = default;

 private:
  std::array<std::int64_t, max_rank> numbers_{};
  std::size_t rank_ = 0;
};

// The library finds out for itself what kind of memory a view is in. One without axes is absent.
template <typename Void>
struct BasicView {
  Void* data = nullptr;
  Element element = Element::float32;
  Axes shape;
  Axes strides;  // in elements; none for a packed array whose last axis runs fastest

  BasicView() = default;
  BasicView(Void* first, Element type, Axes sizes, Axes steps = {})
      : data(first), element(type), shape(sizes), strides(steps) {}
  template <typename T>
  BasicView(T* first, Axes sizes, Axes steps = {})
      : BasicView(first, element_at(first), sizes, steps) {}
  template <typename Other>
  BasicView(const BasicView<Other>& other)
      : BasicView(other.data, other.element, other.shape, other.strides) {}

  // A shape without data, to describe a feed by.
  template <typename T>
  static BasicView of(Axes sizes) {
    return {static_cast<T*>(nullptr), sizes};
  }

  [[nodiscard]] bool is_present() const { return data != nullptr || !shape.empty(); }

  // The elements of a packed array, such as those of a feed.
  template <typename T>
  [[nodiscard]] auto as() const {
    using Typed = std::conditional_t<std::is_const_v<Void>, const T, T>;
    auto* first = static_cast<Typed*>(data);
    if (first == nullptr || element != element_at(first) || !strides.empty()) {
      throw Error("the view is not a packed array of that type");
    }
    return std::span<Typed>(first, shape.product());
  }
};

using View = BasicView<const void>;
using MutableView = BasicView<void>;

}  // namespace uvflow
