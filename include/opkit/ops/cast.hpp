// Ops that change the element type.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/contents.hpp"

namespace opkit::ops {

/// Integers wrap, and floats are truncated on their way to an integer.
struct Cast final {
  static constexpr std::string_view name = "Cast";

  enum class RoundMode : std::uint8_t { up, down, nearest };
  static constexpr std::array<std::string_view, 3> round_modes{"up", "down", "nearest"};

  DType to = undefined;
  bool saturate = true;                  ///< For the 8-bit floats.
  RoundMode round_mode = RoundMode::up;  ///< For `f8e8m0`.

  static TypeVar castable_types(Schema& s) {
    return with_newer_types(s.type(numbers | boolean).since(9, string).since(13, bf16), 19);
  }

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("input", castable_types(s));
    s.output("output", castable_types(s));
    s.legacy_attribute("to").until(6).required();
    s.attribute("to", to).since(6).required();
    s.attribute("saturate", saturate).since(19);
    s.choice("round_mode", round_mode, round_modes).since(24);
  }

  /// The type as opset 1 spells it, by `DType`.
  static constexpr std::array<std::string_view, 14> type_names{
      "UNDEFINED", "FLOAT",  "UINT8", "INT8",    "UINT16", "INT16",  "INT32",
      "INT64",     "STRING", "BOOL",  "FLOAT16", "DOUBLE", "UINT32", "UINT64"};

  Status upgrade(const SourceNode& written, Builder&) {
    const Attribute* given = written.attribute("to");
    if (to != undefined || given == nullptr) return {};
    to = dtype_from_onnx(given->integer).value_or(undefined);
    for (std::size_t number = 0; number < type_names.size(); ++number) {
      if (given->text == type_names[number]) to = static_cast<DType>(number);
    }
    return {};
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(set_named_dtype(ctx, "to", to));
    return ctx.set_shape_like(0, ctx.input(0));
  }

  void infer_contents(InferContext& ctx) const { cast_contents(ctx); }
};

/// For decompositions: adds a Cast unless `value` has that type already.
inline const Value* cast_to(Builder& b, const Value* value, DType dtype) {
  return value->type.dtype == dtype ? value : b.add(Cast{.to = dtype}, {value});
}

struct CastLike final {
  static constexpr std::string_view name = "CastLike";
  using Parts = registry<Cast>;

  bool saturate = true;
  Cast::RoundMode round_mode = Cast::RoundMode::up;

  void describe(Schema& s) {
    s.since(15);
    s.handles_unknown_rank = true;
    s.input("input", Cast::castable_types(s));
    const TypeVar target = Cast::castable_types(s);
    s.input("target_type", target);
    s.output("output", target);
    s.attribute("saturate", saturate).since(19);
    s.choice("round_mode", round_mode, Cast::round_modes).since(24);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape_like(0, ctx.input(0)); }
  void infer_contents(InferContext& ctx) const { cast_contents(ctx); }

  Status decompose(Builder& b) const {
    return b.replace(b.add(Cast{b.input(1).dtype, saturate, round_mode}, {b.operand(0)}));
  }
};

/// The same bits, as another type of the same width.
struct BitCast final {
  static constexpr std::string_view name = "BitCast";
  DType to = undefined;

  void describe(Schema& s) {
    s.since(26);
    s.handles_unknown_rank = true;
    s.input("input", DTypeSet::every() - string);
    s.output("output", DTypeSet::every() - string);
    s.attribute("to", to).required();
  }

  Status infer(InferContext& ctx) const {
    const DType from = ctx.input(0).dtype;
    OPKIT_TRY(set_named_dtype(ctx, "to", to));
    if (from != undefined && bits_of(from) != bits_of(to))
      return invalid("{} has {} bits, expected {} like {}", to, bits_of(to), bits_of(from), from);
    return ctx.set_shape_like(0, ctx.input(0));
  }
};

using casts = registry<Cast, CastLike, BitCast>;

}  // namespace opkit::ops
