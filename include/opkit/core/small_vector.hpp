// A vector of plain values that allocates only when it outgrows its inline room: shapes, axes, operand lists.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <new>
#include <type_traits>

#include "opkit/core/integer.hpp"
#include "opkit/core/span.hpp"

namespace opkit {

template <class T, int InlineCapacity = 8>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  SmallVector() {}  // NOLINT(modernize-use-equals-default): `= default` would zero the inline room
  SmallVector(std::initializer_list<T> elements) { append(elements); }
  SmallVector(Span<T> elements) { append(elements); }
  SmallVector(std::int64_t count, const T& value) { resize(count, value); }
  SmallVector(const SmallVector& other) { append(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      append(other);
    }
    return *this;
  }

  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) take(other);
    return *this;
  }

  std::int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::int64_t index) { return data_[index]; }
  const T& operator[](std::int64_t index) const { return data_[index]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  Span<T> span() const { return Span<T>::of(data_, size_); }
  Span<T> first(std::int64_t count) const { return span().first(count); }
  Span<T> last(std::int64_t count) const { return span().last(count); }
  Span<T> from(std::int64_t start) const { return span().from(start); }
  Span<T> between(std::int64_t start, std::int64_t stop) const { return span().between(start, stop); }
  bool contains(const T& wanted) const { return span().contains(wanted); }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }

  void push_back(T element) {
    reserve(size_ + 1);
    ::new (static_cast<void*>(data_ + size_++)) T(element);
  }

  /// `elements` is not a part of this vector.
  OPKIT_NOINLINE void append(Span<T> elements) {
    reserve(size_ + elements.size());
    for (const T& element : elements) ::new (static_cast<void*>(data_ + size_++)) T(element);
  }

  void insert(std::int64_t index, T element) {
    push_back(element);
    for (std::int64_t k = size_ - 1; k > index; --k) data_[k] = data_[k - 1];
    data_[index] = element;
  }

  void erase(std::int64_t index) {
    for (std::int64_t k = index + 1; k < size_; ++k) data_[k - 1] = data_[k];
    --size_;
  }

  void resize(std::int64_t count, T filler = T{}) {
    reserve(count);
    while (size_ < count) ::new (static_cast<void*>(data_ + size_++)) T(filler);
    size_ = count;
  }

  void reserve(std::int64_t count) {
    if (count > capacity_) grow(count);
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) { return a.span() == b.span(); }

 private:
  bool on_heap() const { return capacity_ > InlineCapacity; }
  T* inline_room() { return reinterpret_cast<T*>(room_); }

  OPKIT_NOINLINE void grow(std::int64_t count) {
    const std::int64_t capacity = count > 2 * capacity_ ? count : 2 * capacity_;
    void* larger = ::operator new(to_size(capacity) * sizeof(T));
    std::memcpy(larger, static_cast<const void*>(data_), to_size(size_) * sizeof(T));
    release();
    data_ = static_cast<T*>(larger);
    capacity_ = capacity;
  }

  void release() {
    if (on_heap()) ::operator delete(static_cast<void*>(data_));
  }

  OPKIT_NOINLINE void take(SmallVector& other) {
    if (other.on_heap()) {
      release();
      data_ = other.data_;
      size_ = other.size_;
      capacity_ = other.capacity_;
      other.data_ = other.inline_room();
      other.capacity_ = InlineCapacity;
    } else {
      clear();
      append(other);
    }
    other.clear();
  }

  T* data_ = inline_room();
  std::int64_t size_ = 0;
  std::int64_t capacity_ = InlineCapacity;
  alignas(T) std::byte room_[sizeof(T) * static_cast<std::size_t>(InlineCapacity)];
};

using Ints = SmallVector<std::int64_t>;
using Floats = SmallVector<float>;

}  // namespace opkit
