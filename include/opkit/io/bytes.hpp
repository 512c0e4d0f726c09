// The contents of a file, wherever they lie, and the tensors that view them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

#include "opkit/core/tensor.hpp"

namespace opkit {

static_assert(std::endian::native == std::endian::little, "opkit views little-endian files in place");

/// Bytes that `owner` keeps alive. With no owner, that is the caller's job.
struct SharedBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner{};
};

inline std::string_view as_text(Span<std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), to_size(bytes.size())};
}

inline Span<std::byte> as_bytes(std::string_view text) {
  return Span<std::byte>::of(reinterpret_cast<const std::byte*>(text.data()), std::ssize(text));
}

namespace detail::io {

inline std::string_view bytes_of(const TensorView& tensor) {
  return {tensor.as<char>(), to_size(tensor.bytes())};
}

inline Result<std::int64_t> count_elements(Span<std::int64_t> shape) {
  if (const auto count = checked_element_count(shape)) return *count;
  return invalid("a tensor cannot have the shape {}", shape);
}

/// Views `stored` as a tensor, having checked its size. Only booleans other than 0 and 1 force a copy.
inline Result<Tensor> view_as_tensor(DType dtype, Span<std::int64_t> shape, SharedBytes stored) {
  OPKIT_TRY_ASSIGN(const std::int64_t count, count_elements(shape));
  const std::string_view bytes = stored.bytes;
  if (std::ssize(bytes) != byte_size(dtype, count)) {
    return invalid("it has {} bytes of data, expected {} for {}{}", bytes.size(), byte_size(dtype, count),
                   dtype, shape);
  }
  if (count == 0) return Tensor::allocate(dtype, shape);

  const auto is_odd_boolean = [](char byte) { return byte != 0 && byte != 1; };
  if (dtype == DType::boolean && std::any_of(bytes.begin(), bytes.end(), is_odd_boolean)) {
    OPKIT_TRY_ASSIGN(Tensor copy, Tensor::allocate(dtype, shape));
    std::transform(bytes.begin(), bytes.end(), copy.writable<bool>(), [](char byte) { return byte != 0; });
    return copy;
  }
  return Tensor(TensorView(dtype, shape, bytes.data()), std::move(stored.owner));
}

/// Git leaves such a note in place of a large file until it is told to fetch it.
inline Status refuse_lfs_pointer(std::string_view contents) {
  if (!contents.starts_with("version https://git-lfs.")) return {};
  return invalid("this is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`");
}

}  // namespace detail::io
}  // namespace opkit
