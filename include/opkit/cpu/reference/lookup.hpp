// Tables that kernels build once from attributes, and the look-up of a tensor's elements in them.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "opkit/core/hash_index.hpp"
#include "opkit/cpu/common.hpp"
#include "opkit/ops/rules/attribute_lists.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// The program keeps the object, and the kernel gets it back as `packed<T>(0)`, `(1)`...
template <class T>
Status pack_object(PackContext& ctx, T object) {
  const auto kept = std::make_shared<const T>(std::move(object));
  ctx.packed.emplace_back(TensorView(u8, {0}, kept.get()), kept);
  return {};
}

inline Status pack_list(PackContext& ctx, const ops::AttributeList& list) {
  OPKIT_TRY_ASSIGN(Tensor tensor, list.to_tensor());
  return pack_object(ctx, std::move(tensor));
}

/// To output 0, which has the element type of `source`. A string goes on pointing into the source.
inline void copy_element(const Tensor& source, std::int64_t from, const RunContext& ctx, std::int64_t to) {
  const std::int64_t bytes = size_of(source.dtype);
  std::memcpy(ctx.out<std::byte>(0) + to * bytes, source.as<std::byte>() + from * bytes, to_size(bytes));
}

/// An element of any type. Integers of all widths compare by value, and so do floats, with NaN equal to itself.
struct LookupKey {
  std::int64_t number = 0;
  std::string_view text{};

  static LookupKey at(const Tensor& tensor, std::int64_t index) {
    if (tensor.dtype == string) return {0, tensor.at<std::string_view>(index)};
    if (!is_float(tensor.dtype)) return {read_integer(tensor, index)};
    constexpr std::int64_t any_nan = -1;
    const double real = read_real(tensor, index);
    return {real == 0 ? 0 : real < 0 || real > 0 ? std::bit_cast<std::int64_t>(real) : any_nan};
  }

  std::size_t hash() const { return text.empty() ? hash_of(number ^ (number >> 32)) : hash_of(text); }
  bool operator==(const LookupKey&) const = default;
};

class KeyIndex {
 public:
  explicit KeyIndex(Tensor keys) : keys_(std::move(keys)) {
    for (std::int64_t position = keys_.size() - 1; position >= 0; --position) {
      const LookupKey key = LookupKey::at(keys_, position);
      if (!find(key)) index_.insert(key.hash(), to_size(position));
    }
  }

  static Result<KeyIndex> of(const ops::AttributeList& list) {
    OPKIT_TRY_ASSIGN(Tensor keys, list.to_tensor());
    return KeyIndex(std::move(keys));
  }

  const Tensor& keys() const { return keys_; }

  /// The position of the last key that equals `wanted`.
  std::optional<std::int64_t> find(const LookupKey& wanted) const {
    return index_.find(wanted.hash(), [&](std::size_t position) {
      return LookupKey::at(keys_, static_cast<std::int64_t>(position)) == wanted;
    });
  }

 private:
  Tensor keys_;
  HashIndex index_;
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
