// A dense, row-major tensor in someone else's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "opkit/core/dtype.hpp"
#include "opkit/core/small_vector.hpp"

namespace opkit {

/// The product of `sizes`, which are those of a tensor that exists. For others, see `checked_element_count`.
constexpr std::int64_t element_count(Span<std::int64_t> sizes) {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) count *= size;
  return count;
}

/// Low enough that a size in bits, or the sum of a few, cannot overflow.
inline constexpr std::int64_t max_element_count = std::int64_t{1} << 48;

/// Nothing if a size is negative, or if the sizes other than 0 multiply to more than `max_element_count`.
constexpr std::optional<std::int64_t> checked_element_count(Span<std::int64_t> sizes) {
  std::int64_t extent = 1;
  for (const std::int64_t size : sizes) {
    const auto product = checked_multiply(extent, size == 0 ? 1 : size);
    if (size < 0 || !product || *product > max_element_count) return std::nullopt;
    extent = *product;
  }
  return element_count(sizes);
}

/// How many elements apart the neighbours along each axis lie.
inline Ints row_major_strides(Span<std::int64_t> shape) {
  Ints strides(shape.size(), 1);
  for (std::int64_t axis = shape.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

template <class Void>
struct BasicTensorView {
  template <class T>
  using Pointer = std::conditional_t<std::is_const_v<Void>, const T*, T*>;

  DType dtype = DType::undefined;
  Ints shape;
  Void* data = nullptr;

  BasicTensorView() = default;
  BasicTensorView(DType type, Ints sizes, Void* elements)
      : dtype(type), shape(std::move(sizes)), data(elements) {}

  template <class T>
    requires Element<std::remove_const_t<T>>
  BasicTensorView(T* elements, Ints sizes)
      : BasicTensorView(dtype_of<std::remove_const_t<T>>, std::move(sizes), elements) {}

  template <class Mutable>
    requires(!std::is_const_v<Mutable>)
  BasicTensorView(const BasicTensorView<Mutable>& other)
      : BasicTensorView(other.dtype, other.shape, other.data) {}

  std::int64_t rank() const { return shape.size(); }
  std::int64_t size() const { return element_count(shape); }
  std::int64_t bytes() const { return byte_size(dtype, size()); }

  /// Weights are viewed where they lie in their file, which may be at any address.
  bool is_aligned() const {
    const std::int64_t alignment = size_of(dtype) > 8 ? 8 : size_of(dtype);
    return alignment <= 1 || reinterpret_cast<std::uintptr_t>(data) % to_size(alignment) == 0;
  }

  /// The elements as an array. Requires `is_aligned()`.
  template <class T>
  Pointer<T> as() const {
    return static_cast<Pointer<T>>(data);
  }

  /// One element, at any alignment.
  template <class T>
  T at(std::int64_t index) const {
    T element;
    std::memcpy(&element, as<std::byte>() + to_size(index) * sizeof(T), sizeof(T));
    return element;
  }
};

using TensorView = BasicTensorView<const void>;
using MutableTensorView = BasicTensorView<void>;

}  // namespace opkit
