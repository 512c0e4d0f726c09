// A read-only view of consecutive elements.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "opkit/core/config.hpp"

namespace opkit {

/// Like `std::span<const T>`, but with the signed sizes that axes and dimensions have, and it accepts a braced
/// list as an argument: `f({a, b})`. Such a list lives only until the end of the call.
template <class T>
class Span {
 public:
  using value_type = T;

  constexpr Span() = default;
  constexpr Span(std::initializer_list<T> list)
      : Span(of(list.begin(), static_cast<std::int64_t>(list.size()))) {}

  template <class Container>
    requires std::is_convertible_v<decltype(std::declval<const Container&>().data()), const T*>
  constexpr Span(const Container& container)
      : data_(container.data()), size_(static_cast<std::int64_t>(container.size())) {}

  static constexpr Span of(const T* data, std::int64_t size) {
    Span span;
    span.data_ = data;
    span.size_ = size;
    return span;
  }

  constexpr const T* data() const { return data_; }
  constexpr std::int64_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr const T* begin() const { return data_; }
  constexpr const T* end() const { return data_ + size_; }
  constexpr const T& operator[](std::int64_t index) const { return data_[index]; }
  constexpr const T& front() const { return data_[0]; }
  constexpr const T& back() const { return data_[size_ - 1]; }

  constexpr Span first(std::int64_t count) const { return of(data_, count); }
  constexpr Span last(std::int64_t count) const { return from(size_ - count); }
  constexpr Span from(std::int64_t start) const { return of(data_ + start, size_ - start); }
  constexpr Span between(std::int64_t start, std::int64_t stop) const { return first(stop).from(start); }

  constexpr bool contains(const T& wanted) const {
    for (const T& element : *this) {
      if (element == wanted) return true;
    }
    return false;
  }

  friend constexpr bool operator==(Span a, Span b) {
    if (a.size_ != b.size_) return false;
    for (std::int64_t index = 0; index < a.size_; ++index) {
      if (!(a[index] == b[index])) return false;
    }
    return true;
  }

 private:
  const T* data_ = nullptr;
  std::int64_t size_ = 0;
};

}  // namespace opkit
