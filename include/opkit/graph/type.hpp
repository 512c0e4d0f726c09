// What inference knows of a value: `f32[batch, 12, seq, past + seq]`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "opkit/core/tensor_view.hpp"
#include "opkit/core/text.hpp"
#include "opkit/graph/contents.hpp"
#include "opkit/graph/declared_type.hpp"
#include "opkit/symbolic/dim.hpp"

namespace opkit {

using Dims = SmallVector<Dim, 6>;

inline Dims to_dims(Span<std::int64_t> sizes) {
  Dims dims;
  for (const std::int64_t size : sizes) dims.push_back(size);
  return dims;
}

/// Nothing unless every one is a plain integer.
inline std::optional<Ints> to_ints(Span<Dim> dims) {
  Ints sizes;
  for (const Dim dim : dims) {
    if (!dim.is_known()) return std::nullopt;
    sizes.push_back(dim.value());
  }
  return sizes;
}

struct Type;

struct SequenceItem {
  const Type* type = nullptr;  ///< Its dimensions may be invalid.
  Span<Scalar> contents{};     ///< Empty if nothing is known of them.
};

/// What is known of one sequence, beyond what its tensors have in common.
struct SequenceFacts {
  Dim length = Dim::invalid();
  Span<SequenceItem> items{};  ///< Either none or all of them.
};

/// For a container, `dtype` and `dims` describe what all of its tensors have in common: on an axis where they
/// may differ, the dimension is invalid.
struct Type {
  DType dtype = DType::undefined;
  Container container = Container::tensor;
  DType key = DType::undefined;  ///< Of a map.
  bool has_rank = false;  ///< If not, `dims` is empty and means nothing: an unknown rank is not a scalar.
  Dims dims;
  const Quantization* quantization = nullptr;
  const SequenceFacts* sequence = nullptr;  ///< Null if nothing more is known.

  Type() = default;
  explicit Type(DType element) : dtype(element) {}
  Type(DType element, Span<Dim> shape) : dtype(element), has_rank(true), dims(shape) {}

  static Type of(const TensorView& tensor) { return {tensor.dtype, to_dims(tensor.shape)}; }

  bool is_tensor() const { return container == Container::tensor; }
  bool holds_sequence() const {
    return container == Container::sequence || container == Container::optional_sequence ||
           container == Container::sequence_of_maps;
  }

  /// Of a sequence; invalid if unknown.
  Dim length() const { return sequence != nullptr ? sequence->length : Dim::invalid(); }
  Span<SequenceItem> items() const { return sequence != nullptr ? sequence->items : Span<SequenceItem>(); }

  std::int64_t rank() const { return dims.size(); }

  /// A negative axis counts from the end.
  Dim dim(std::int64_t axis) const { return dims[axis < 0 ? axis + rank() : axis]; }

  /// The number of elements. Invalid without a rank.
  Dim size() const { return has_rank ? product(dims) : Dim::invalid(); }

  /// The shape, if this is a tensor whose every dimension is a plain integer.
  std::optional<Ints> static_shape() const { return is_tensor() && has_rank ? to_ints(dims) : std::nullopt; }
};

/// Whether a tensor of this shape has the rank and the plain sizes that `type` states.
inline bool admits(const Type& type, Span<std::int64_t> shape) {
  if (!type.has_rank) return true;
  if (type.rank() != shape.size()) return false;
  for (std::int64_t axis = 0; axis < shape.size(); ++axis) {
    if (type.dims[axis].is_known() && type.dims[axis].value() != shape[axis]) return false;
  }
  return true;
}

constexpr std::string_view to_string(Container container) {
  constexpr std::array names{"a tensor", "a sequence",        "an optional tensor", "an optional sequence",
                             "a map",    "a sequence of maps"};
  return names[static_cast<std::size_t>(container)];
}

inline std::string to_string(const Type& type) {
  std::string tensor = type.has_rank ? format("{}{}", type.dtype, type.dims) : format("{}[...]", type.dtype);
  switch (type.container) {
    case Container::sequence: return format("sequence<{}>", tensor);
    case Container::optional_tensor: return format("optional<{}>", tensor);
    case Container::optional_sequence: return format("optional<sequence<{}>>", tensor);
    case Container::map: return format("map<{}, {}>", type.key, type.dtype);
    case Container::sequence_of_maps: return format("sequence<map<{}, {}>>", type.key, type.dtype);
    default: return tensor;
  }
}

}  // namespace opkit
