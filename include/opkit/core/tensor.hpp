// A tensor that keeps its elements alive. Copies are cheap and share them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "opkit/core/memory.hpp"
#include "opkit/core/tensor_view.hpp"

namespace opkit {

/// `f32[2, 3]`.
inline std::string to_string(const TensorView& tensor) { return format("{}{}", tensor.dtype, tensor.shape); }

class Tensor : public TensorView {
 public:
  Tensor() = default;

  /// Shares the memory of `view`, which `owner` keeps alive. With no owner, that is the caller's job.
  explicit Tensor(TensorView view, std::shared_ptr<const void> owner = nullptr)
      : TensorView(std::move(view)), owner_(std::move(owner)) {}

  /// The elements are uninitialised: fill them through `writable`.
  static Result<Tensor> allocate(DType type, Span<std::int64_t> sizes, const MemoryBudget& memory = {}) {
    return allocate_with(0, type, sizes, memory);
  }

  /// An aligned copy that owns everything, the characters of strings included.
  static Result<Tensor> copy_of(const TensorView& source, const MemoryBudget& memory = {}) {
    if (source.dtype == DType::string) return copy_of_strings(source, memory);
    OPKIT_TRY_ASSIGN(Tensor copy, allocate(source.dtype, source.shape, memory));
    std::copy_n(source.as<std::byte>(), source.bytes(), copy.writable<std::byte>());
    return copy;
  }

  /// For small tensors written in code: `Tensor::of<float>({2, 2}, {1, 2, 3, 4})`. There is one element per
  /// cell. Out of memory, it fails as a standard container does.
  template <Element T>
  static Tensor of(Span<std::int64_t> sizes, Span<T> elements) {
    assert(element_count(sizes) == elements.size());
    return copy_of_small(TensorView(elements.data(), sizes));
  }

  template <Element T>
  static Tensor vector(Span<T> elements) {
    return of<T>({elements.size()}, elements);
  }

  template <Element T>
  static Tensor scalar(T element) {
    return of<T>({}, {element});
  }

  /// For whoever allocated this tensor, before sharing it.
  template <class T>
  T* writable() {
    return const_cast<T*>(static_cast<const T*>(data));
  }

  const std::shared_ptr<const void>& owner() const { return owner_; }

  /// The same elements under another shape of the same size.
  Tensor reshaped(Span<std::int64_t> sizes) const { return Tensor(TensorView(dtype, sizes, data), owner_); }

  /// Only the type and the shape.
  Tensor without_elements() const { return Tensor(TensorView(dtype, shape, nullptr)); }

  /// This tensor, or a copy if its elements are not aligned.
  Result<Tensor> aligned() const { return is_aligned() ? Result<Tensor>(*this) : copy_of(*this); }

 private:
  static Result<Tensor> allocate_with(std::int64_t extra_bytes, DType type, Span<std::int64_t> sizes,
                                      const MemoryBudget& memory) {
    const auto count = checked_element_count(sizes);
    if (!count) return error(ErrorCode::limit, "a tensor cannot have the shape {}", sizes);
    OPKIT_TRY_ASSIGN(std::shared_ptr<std::byte> room, memory.allocate(byte_size(type, *count) + extra_bytes));
    TensorView view(type, sizes, room.get());
    return Tensor(std::move(view), std::move(room));
  }

  static Tensor copy_of_small(const TensorView& source) {
    Result<Tensor> copy = copy_of(source);
    if (!copy) detail::throw_bad_alloc();
    return *std::move(copy);
  }

  static Result<Tensor> copy_of_strings(const TensorView& source, const MemoryBudget& memory) {
    const auto strings = Span<std::string_view>::of(source.as<std::string_view>(), source.size());
    std::int64_t characters = 0;  // many elements may view one long text
    for (const std::string_view text : strings)
      characters = std::min<std::int64_t>(characters + std::ssize(text), max_element_count);

    OPKIT_TRY_ASSIGN(Tensor copy, allocate_with(characters, DType::string, source.shape, memory));
    auto* element = copy.writable<std::string_view>();
    char* next = copy.writable<char>() + copy.bytes();
    for (const std::string_view text : strings) {
      *element++ = std::string_view(next, text.size());
      next = std::copy(text.begin(), text.end(), next);
    }
    return copy;
  }

  std::shared_ptr<const void> owner_;
};

}  // namespace opkit
