// Glow's ops that change how elements are stored.
#pragma once

#include "opkit/ops/glow/common.hpp"

namespace opkit::glow {

struct Quantize final : TypedOp {
  static constexpr std::string_view name = "Quantize";
  ElementType to{Kind::i8};

  void describe(Schema& s) {
    describe_unlike(s, real_types, {"X"}, quantized_types);
    s.choice("elem_kind", to.kind, kind_names).required();
    s.attribute("scale", to.scale).required();
    s.attribute("offset", to.offset).required();
  }

  Status infer(InferContext& ctx) const {
    if (!is_quantized(to.kind)) return invalid("attribute elem_kind is {}, expected a quantized kind", to.kind);
    return to.set_output(ctx, 0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const { return replace(b, {stored(Term(b, 0), to, Ties::to_even)}); }
};

struct Dequantize final : TypedOp {
  static constexpr std::string_view name = "Dequantize";

  void describe(Schema& s) { describe_unlike(s, quantized_types, {"X"}, f32); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_quantized(0));
    return ctx.set_shape(0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const { return replace(b, {real(b, 0)}); }
};

struct RescaleQuantized final : TypedOp {
  static constexpr std::string_view name = "RescaleQuantized";
  float scale = 1;
  std::int64_t offset = 0;

  void describe(Schema& s) {
    describe_alike(s, quantized_types, {"X"});
    s.attribute("scale", scale).required();
    s.attribute("offset", offset).required();
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_quantized(0));
    return result_type().set_output(ctx, 0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const { return replace(b, {stored(real(b, 0), result_type(), Ties::to_even)}); }

 private:
  ElementType result_type() const { return {type_of(0).kind, scale, offset}; }
};

struct IntLookupTable final : TypedOp {
  static constexpr std::string_view name = "IntLookupTable";
  Ints values{};  ///< For each stored integer, from the lowest up.
  Ints shape{};

  void describe(Schema& s) {
    describe_alike(s, i8 | i16, {"X"});
    s.attribute("values", values).required();
    s.attribute("shape", shape).required();
  }

  Status infer(InferContext& ctx) const {
    const std::int64_t count = std::int64_t{1} << bits_of(ctx.input(0).dtype);
    if (values.size() != count)
      return invalid("attribute values has {} entries, expected {}", values.size(), count);
    for (const std::int64_t entry : values) {
      if (entry < -count / 2 || entry >= count / 2)
        return invalid("attribute values holds {}, which is no {}", entry, type_of(0).kind);
    }
    OPKIT_TRY(ops::expect_shape(ctx, 0, to_dims(shape)));
    return type_of(0).set_output(ctx, 0, to_dims(shape));
  }

  Status decompose(Builder& b) const {
    const Term x(b, 0);
    return replace(b, {gather(cast(ints(b, values), x.dtype()), 0, cast(x, i32) + values.size() / 2)});
  }
};

/// The number of values in a row of input 0, which is of a fused kind.
inline Result<Dim> fused_row_length(InferContext& ctx, Kind kind) {
  if (!is_fused(kind)) return invalid("input 0 is {}, expected a fused kind", kind);
  OPKIT_TRY(ops::expect_rank(ctx, 0, 2));
  const Dim length = FusedLayout::of(kind).value_count(ctx.input(0).dim(1));
  OPKIT_TRY(
      ctx.require(at_least(length, 0), "the rows of {} have no room for a scale and an offset", ctx.input(0)));
  return length;
}

/// A cast among the plain kinds, or from a fused kind to `ui8fused`.
struct ConvertTo final : TypedOp {
  static constexpr std::string_view name = "ConvertTo";
  DType to = undefined;
  Ints shape{};

  void describe(Schema& s) {
    describe_unlike(s, any_type, {"X"}, plain_numbers | boolean | u8);
    s.legacy_attribute("shape").required();
  }

  /// The attribute is a tensor without elements, which a reader gives as a type.
  Status upgrade(const SourceNode& written, Builder& b) {
    const Attribute& result = *written.attribute("shape");
    if (result.kind == Attribute::Kind::tensor) {
      to = result.tensor->dtype;
      shape = result.tensor->shape;
    } else if (result.kind == Attribute::Kind::type && result.type->shape) {
      to = result.type->dtype;
      for (const DeclaredDim& dim : *result.type->shape) shape.push_back(dim.size);
    } else {
      return invalid("attribute shape is {}, expected a tensor", result.kind);
    }
    return TypedOp::upgrade(written, b);
  }

  Status infer(InferContext& ctx) const {
    const Kind from = type_of(0).kind;
    if (is_quantized(from) || is_fused(from) != (to == u8) || to == undefined)
      return invalid("it cannot convert {} to {}", from, to);
    if (is_fused(from)) {
      OPKIT_TRY_ASSIGN(const Dim length, fused_row_length(ctx, from));
      if (shape.size() != 2 || shape[1] < 0) return invalid("attribute shape is {}, expected a matrix", shape);
      OPKIT_TRY(ctx.match(shape[0], ctx.input(0).dim(0), "the number of rows").status());
      OPKIT_TRY(ctx.match(FusedLayout::of(Kind::ui8fused).value_count(shape[1]), length, "the length of a row")
                    .status());
    } else {
      OPKIT_TRY(ops::expect_shape(ctx, 0, to_dims(shape)));
    }
    ctx.set_dtype(0, to);
    return ctx.set_shape(0, to_dims(shape));
  }

  /// No standard op reads fused rows.
  Status decompose(Builder& b) const {
    return is_fused(type_of(0).kind) ? Status() : replace(b, {Term(b, 0).then(ops::Cast{.to = to})});
  }
};

using quantization_ops = registry<Quantize, Dequantize, RescaleQuantized, IntLookupTable, ConvertTo>;

}  // namespace opkit::glow
