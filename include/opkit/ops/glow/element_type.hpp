// Glow's element kinds, and how a value's kind, scale and offset are found.
//
// Glow keeps these in a tensor's type. In a file they stand in the doc string of an input or an initializer, as
// `i8:0.5:3` or as `$elemKind:i8$qScale:0.5$qOffset:3`, and each op hands them on.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "opkit/ops/common.hpp"

namespace opkit::glow {

using namespace dtypes;

enum class Kind : std::uint8_t {
  float32,
  float16,
  bfloat16,
  float64,
  boolean,
  index32,
  index64,
  i8,
  ui8,
  i16,
  i32,
  ui8fused,
  ui8fusedfp16,
  ui4fused,
  ui4fusedfp16
};

inline constexpr std::array<std::string_view, 15> kind_names{
    "float", "float16", "bfloat16", "float64",  "bool",         "index32",  "index64",     "i8",
    "ui8",   "i16",     "i32",      "ui8fused", "ui8fusedfp16", "ui4fused", "ui4fusedfp16"};
inline constexpr std::array<DType, kind_names.size()> kind_storage{f32, f16, bf16, f64, boolean, i32, i64, i8,
                                                                   u8,  i16, i32,  u8,  u8,      u8,  u8};

constexpr std::string_view to_string(Kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }
constexpr DType storage_of(Kind kind) { return kind_storage[static_cast<std::size_t>(kind)]; }
constexpr bool is_quantized(Kind kind) { return Kind::i8 <= kind && kind <= Kind::i32; }
constexpr bool is_fused(Kind kind) { return kind >= Kind::ui8fused; }

/// A row of a fused kind holds its values, and then its own scale and offset.
struct FusedLayout {
  DType value;
  DType trailer;

  static constexpr FusedLayout of(Kind kind) {
    return {kind >= Kind::ui4fused ? u4 : u8, kind == Kind::ui8fused || kind == Kind::ui4fused ? f32 : f16};
  }

  constexpr std::int64_t trailer_bytes() const { return std::int64_t{2} * size_of(trailer); }
  Dim value_count(Dim row_bytes) const { return (row_bytes - trailer_bytes()) * (8 / bits_of(value)); }
};

/// If the kind is quantized, real = scale * (stored - offset).
struct ElementType {
  Kind kind = Kind::float32;
  float scale = 1;
  std::int64_t offset = 0;

  Status check() const {
    if (scale > 0 && scale <= std::numeric_limits<float>::max() && INT32_MIN <= offset && offset <= INT32_MAX)
      return {};
    return invalid("the scale is {} and the offset {}, expected a positive number and a 32-bit integer", scale,
                   offset);
  }

  /// Gives output `k` this element type, and the shape.
  Status set_output(InferContext& ctx, std::int64_t k, Span<Dim> shape) const {
    Type type(storage_of(kind));
    if (is_quantized(kind)) {
      OPKIT_TRY(check());
      type.quantization = &ctx.arena().make<Quantization>(Quantization{{scale}, {offset}});
    }
    ctx.set_type(k, type);
    return ctx.set_shape(k, shape);
  }
};

namespace detail {

/// The first kind that is stored as `dtype`, which for int32 is the plain one.
inline Result<ElementType> default_type(DType dtype) {
  const auto* found = std::find(kind_storage.begin(), kind_storage.end(), dtype);
  if (found == kind_storage.end()) return unsupported("Glow has no element kind for {}", dtype);
  return ElementType{static_cast<Kind>(found - kind_storage.begin())};
}

/// Removes what comes before the first `separator`, and returns it.
inline std::string_view take_item(std::string_view& text, char separator) {
  const std::string_view item = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), item.size() + 1));
  return item;
}

/// An empty text leaves the number as it is.
template <class Number>
bool parse_number(std::string_view text, Number& number) {
  if (text.empty()) return true;
  const char* first = text.data();
  const auto [stop, fault] = std::from_chars(first, first + text.size(), number);
  return fault == std::errc() && stop == first + text.size();
}

/// A doc string that names no kind is only prose.
inline Result<ElementType> documented_type(const Value& value) {
  std::string_view rest = value.doc_string;
  const bool has_keys = rest.starts_with('$');
  std::string_view kind = has_keys ? "" : take_item(rest, ':');
  std::string_view scale = has_keys ? "" : take_item(rest, ':');
  std::string_view offset = has_keys ? "" : rest;
  while (has_keys && !rest.empty()) {
    std::string_view item = take_item(rest, '$');
    const std::string_view key = take_item(item, ':');
    if (key == "elemKind") kind = item;
    if (key == "qScale") scale = item;
    if (key == "qOffset") offset = item;
  }
  const auto* found = std::find(kind_names.begin(), kind_names.end(), kind);
  if (found == kind_names.end()) return default_type(value.type.dtype);

  ElementType type{static_cast<Kind>(found - kind_names.begin())};
  if (storage_of(type.kind) != value.type.dtype || !parse_number(scale, type.scale) ||
      !parse_number(offset, type.offset))
    return invalid("\"{}\" is {}, which the doc string \"{}\" does not describe", value.name, value.type,
                   value.doc_string);
  return type;
}

inline Result<ElementType> quantized_type(DType dtype, float scale, std::int64_t offset) {
  OPKIT_TRY_ASSIGN(const ElementType plain, default_type(dtype));
  return ElementType{plain.kind == Kind::index32 ? Kind::i32 : plain.kind, scale, offset};
}

/// The operand that a node's result takes its element type from, if any.
inline const Value* type_source(const Value& result) {
  for (const Value* input : result.producer->inputs) {
    if (input != nullptr && input->type.dtype == result.type.dtype) return input;
  }
  return nullptr;
}

inline bool only_moves_elements(const Node& node) {
  // clang-format off
  static constexpr std::array movers{
      "Alias", "BatchGather", "Concat", "DepthToSpace", "Expand", "ExpandDims", "Flatten", "Flip", "Gather",
      "GatherND", "GatherRanges", "Identity", "InsertTensor", "MaxPool", "Regression", "Reshape",
      "ScatterAssign", "ScatterData", "ScatterND", "Select", "Slice", "SpaceToDepth", "SparseToDenseMask",
      "Split", "Squeeze", "Tile", "TopK", "Transpose", "Unsqueeze", "Where"};
  // clang-format on
  return std::find(movers.begin(), movers.end(), node.op_name()) != movers.end();
}

/// What the value itself, or the node that makes it, says. Nothing if it has the type of an operand.
inline std::optional<Result<ElementType>> own_type(const Value& value) {
  const DType dtype = value.type.dtype;
  const auto varies = [&] { return unsupported("\"{}\" has no single constant scale and offset", value.name); };
  if (const Quantization* stated = value.type.quantization) {
    if (stated->scales.size() != 1 || stated->zero_points.size() > 1) return varies();
    return quantized_type(dtype, stated->scales[0], stated->zero_points.empty() ? 0 : stated->zero_points[0]);
  }
  const Node* node = value.producer;
  if (node == nullptr) return documented_type(value);
  if (node->op_name() == "ConvertTo" && dtype == u8) return ElementType{Kind::ui8fused};
  if (node->op_name() == "QuantizeLinear") {
    const std::optional<double> scale = node->real(1);
    const std::optional<std::int64_t> offset = node->has_input(2) ? node->integer(2) : 0;
    if (!scale || !offset) return varies();
    return quantized_type(dtype, static_cast<float>(*scale), *offset);
  }
  if (type_source(value) == nullptr) return default_type(dtype);
  return std::nullopt;
}

}  // namespace detail

/// For a value of a model as it was read. Standard ops know nothing of scales, so this looks back through those
/// that only move elements.
inline Result<ElementType> element_type_of(const Value& value) {
  if (!is_integral(value.type.dtype)) return detail::default_type(value.type.dtype);
  const Node* arithmetic = nullptr;
  for (const Value* origin = &value;; origin = detail::type_source(*origin)) {
    const std::optional<Result<ElementType>> type = detail::own_type(*origin);
    if (!type) {
      if (!detail::only_moves_elements(*origin->producer)) arithmetic = origin->producer;
      continue;
    }
    OPKIT_TRY(type->status());
    OPKIT_TRY((*type)->check());
    if (arithmetic != nullptr && ((*type)->scale != 1 || (*type)->offset != 0))
      return unsupported("{} computes on stored integers, so its result has no scale", *arithmetic);
    return *type;
  }
}

}  // namespace opkit::glow
