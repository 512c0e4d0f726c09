// The ops of ai.onnx.ml spell one list in several attributes, one for each element type. This is the one given.
#pragma once

#include <cstdint>
#include <string_view>

#include "opkit/registry/infer_context.hpp"
#include "opkit/registry/schema.hpp"

namespace opkit::ops {

/// A view of an op's member.
class AttributeList {
 public:
  AttributeList() = default;
  AttributeList(const Ints& list) : view_(list.data(), {list.size()}) {}
  AttributeList(const Floats& list) : view_(list.data(), {list.size()}) {}
  AttributeList(const Strings& list) : view_(DType::string, {std::ssize(list)}, nullptr), strings_(&list) {}
  AttributeList(const Tensor& list)
      : view_(list.dtype, {list.dtype != DType::undefined ? list.size() : 0}, list.data) {}

  DType dtype() const { return view_.dtype; }
  std::int64_t size() const { return view_.size(); }
  bool empty() const { return size() == 0; }
  bool has_numbers() const { return empty() || is_float(dtype()) || is_integral(dtype()); }

  /// Requires `has_numbers`.
  double real(std::int64_t k) const { return read_real(view_, k); }

  /// A copy, as a vector.
  Result<Tensor> to_tensor() const {
    if (strings_ == nullptr) return Tensor::copy_of(view_);
    SmallVector<std::string_view> texts;
    for (const std::string& text : *strings_) texts.push_back(text);
    return Tensor::copy_of(TensorView(texts.data(), view_.shape));
  }

 private:
  TensorView view_{DType::undefined, {0}, nullptr};
  const Strings* strings_ = nullptr;
};

/// An empty list if there is none.
inline AttributeList first_given(Span<AttributeList> spellings) {
  for (const AttributeList& list : spellings) {
    if (!list.empty()) return list;
  }
  return {};
}

inline Result<AttributeList> only_given(std::string_view what, Span<AttributeList> spellings) {
  std::int64_t count = 0;
  for (const AttributeList& list : spellings) count += list.empty() ? 0 : 1;
  if (count != 1) return invalid("it has {} lists of {}, expected one", count, what);
  return first_given(spellings);
}

inline Status expect_length(std::string_view attribute, std::int64_t found, std::int64_t expected) {
  if (found == expected) return {};
  return invalid("attribute {} has {} elements, expected {}", attribute, found, expected);
}

/// The element types of a table of features.
inline constexpr DTypeSet feature_types = DType::f32 | DType::f64 | DType::i32 | DType::i64;

/// Input 0 is `[rows, features]`, or one row of features.
inline Result<Dim> count_rows(const NodeView& node) {
  const Type& x = node.input(0);
  if (!x.has_rank) return Dim::invalid();
  if (x.rank() != 1 && x.rank() != 2) return invalid("input 0 is {}, expected rank 1 or 2", x);
  return x.rank() == 1 ? 1 : x.dims[0];
}

inline Dim count_features(const NodeView& node) {
  return node.input(0).rank() > 0 ? node.input(0).dim(-1) : node.input(0).has_rank ? 1 : Dim::invalid();
}

}  // namespace opkit::ops
