// Glow's custom-op mode. Its own exporter writes each internal node as `Glow_<Node>`, with the types of its
// results as attributes. A model from that exporter has no other ops, and no other model has these.
#pragma once

#include <string>

#include "opkit/ops/glow/layers.hpp"
#include "opkit/ops/ranking.hpp"

namespace opkit::glow {

inline bool is_in_custom_mode(const SourceNode& written) {
  return written.producer_name == "GlowONNXModelWriter";
}

/// An attribute `NodeOpt_<Backend>_<Option>`. It points into the model.
struct NodeOption {
  std::string_view key;  ///< `<Backend>_<Option>`
  Span<std::string_view> values;
};

/// What a custom op's node tells back ends: `node_options(*node.source)`.
inline Result<SmallVector<NodeOption>> node_options(const SourceNode& written) {
  constexpr std::string_view prefix = "NodeOpt_";
  SmallVector<NodeOption> options;
  for (const Attribute& attribute : written.attributes) {
    if (!is_in_custom_mode(written) || !attribute.name.starts_with(prefix)) continue;
    if (attribute.texts.empty())
      return invalid("attribute {} is not a list of one or more strings", attribute.name);
    options.push_back({attribute.name.substr(prefix.size()), attribute.texts});
  }
  return options;
}

/// A node that states the shape of its output 0, and its element type.
struct CustomNode {
  Ints stated_shape{};

  static bool claims(const SourceNode& written, const NodeView& /*node*/) { return is_in_custom_mode(written); }

 protected:
  void describe_stated(Schema& s, ElementType& type) {
    s.choice("o0_elemKind", type.kind, kind_names).required();
    s.attribute("o0_shape", stated_shape).required();
    s.attribute("o0_qScale", type.scale);
    s.attribute("o0_qOffset", type.offset);
  }

  /// `computed` is the shape that the inputs lead to.
  Status set_stated(InferContext& ctx, const ElementType& type, Span<Dim> computed) const {
    constexpr std::string_view misfit = "attribute o0_shape is {}, but the result is {}";
    if (computed.size() != stated_shape.size()) return invalid(misfit, stated_shape, computed);
    for (std::int64_t axis = 0; axis < computed.size(); ++axis)
      OPKIT_TRY(ctx.require(equals(computed[axis], stated_shape[axis]), misfit, stated_shape, computed));
    if (is_fused(type.kind)) return invalid("its result cannot be {}", type.kind);
    return type.set_output(ctx, 0, to_dims(stated_shape));
  }
};

struct CustomOp : TypedOp, CustomNode {
  ElementType result{};

 protected:
  void describe_operands(Schema& s, DTypeSet allowed, Span<std::string_view> inputs) {
    describe_unlike(s, allowed, inputs, any_type);
    describe_stated(s, result);
  }
};

/// `Standard` on the real values of two inputs.
template <class Standard>
struct CustomBinaryOp : CustomOp {
  using Parts = registry<basic_parts, ops::MatMul>;

  void describe(Schema& s) { describe_operands(s, any_type - boolean, {"LHS", "RHS"}); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_shape(ctx, 1, ctx.input(0).dims));
    return set_stated(ctx, result, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const {
    const Term left = real(b, 0);
    return replace(b, {stored(left.then(Standard{}, {real(b, 1)}), result, Ties::away_from_zero)});
  }
};

struct CustomAdd final : CustomBinaryOp<ops::Add> {
  static constexpr std::string_view name = "Glow_Add";
};

struct CustomSub final : CustomBinaryOp<ops::Sub> {
  static constexpr std::string_view name = "Glow_Sub";
};

struct CustomMul final : CustomBinaryOp<ops::Mul> {
  static constexpr std::string_view name = "Glow_Mul";
};

struct CustomMatMul final : CustomBinaryOp<ops::MatMul> {
  static constexpr std::string_view name = "Glow_MatMul";

  Status infer(InferContext& ctx) const {
    for (const std::int64_t k : {0, 1}) OPKIT_TRY(ops::expect_rank(ctx, k, 2));
    OPKIT_TRY_ASSIGN(const Dims shape, ops::matmul_shape(ctx, 0, 1));
    return set_stated(ctx, result, shape);
  }

  Dim multiply_adds(const NodeView& node) const { return ops::matmul_multiply_adds(node); }
};

/// The same real values, in the stated type.
struct CustomConversion : CustomOp {
  Status infer(InferContext& ctx) const {
    if (is_quantized(type_of(0).kind) == is_quantized(result.kind))
      return invalid("it cannot convert {} to {}", type_of(0).kind, result.kind);
    return set_stated(ctx, result, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const { return replace(b, {stored(real(b, 0), result, Ties::to_even)}); }
};

struct CustomQuantize final : CustomConversion {
  static constexpr std::string_view name = "Glow_Quantize";
  void describe(Schema& s) { describe_operands(s, real_types, {"Input"}); }
};

struct CustomDequantize final : CustomConversion {
  static constexpr std::string_view name = "Glow_Dequantize";
  void describe(Schema& s) { describe_operands(s, quantized_types, {"Input"}); }
};

struct CustomTopK final : CustomOp {
  static constexpr std::string_view name = "Glow_TopK";
  using Parts = registry<ops::TopK, ops::Cast>;
  std::int64_t K = 0;
  Kind index_kind = Kind::index64;

  void describe(Schema& s) {
    describe_operands(s, any_type - boolean, {"Input"});
    s.output("Indices", indices);
    s.attribute("K", K).required();
    s.choice("o1_elemKind", index_kind, kind_names);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank_at_least(ctx, 0, 1));
    Dims shape = ctx.input(0).dims;
    OPKIT_TRY(ctx.require(at_most(K, shape.back()), "attribute K is {}, expected at most {}", K, shape.back()));
    shape.back() = K;
    OPKIT_TRY(ElementType{index_kind}.set_output(ctx, 1, shape));
    return set_stated(ctx, result, shape);
  }

  Status decompose(Builder& b) const {
    const SmallVector<Term> top = Term(b, 0).then(ops::TopK{}, {ints(b, {K})}, 2);
    return replace(b, {cast(top[0], storage_of(result.kind)), cast(top[1], storage_of(index_kind))});
  }
};

struct CustomChannelwiseQuantizedConvolution final : QuantizedConvolution, CustomNode {
  static constexpr std::string_view name = "Glow_ChannelwiseQuantizedConvolution";
  std::string FusedActivation = "NONE";

  void describe(Schema& s) {
    describe_alike(s, i8, {"X"});
    describe_channelwise(s);
    s.input("BiasScales", f32);
    s.input("BiasOffsets", i32);
    describe_stated(s, result);
    s.attribute("Kernels", kernel_shape).required();
    s.attribute("Strides", strides);
    s.attribute("Pads", pads);
    s.attribute("Group", group);
    s.attribute("Dilation", dilations);
    s.attribute("FusedActivation", FusedActivation);
  }

  Status infer(InferContext& ctx) const {
    if (FusedActivation != "NONE")
      return unsupported("the fused activation {} is not supported", FusedActivation);
    OPKIT_TRY_ASSIGN(const Dims shape, result_shape(ctx));
    return set_stated(ctx, result, shape);
  }

  Status decompose(Builder& b) const {
    const auto wide = [&](Input k) { return cast(Term(b, k), f64); };
    const Term bias = b.input(B).dtype == f32 ? wide(B) : (wide(B) - wide(BiasOffsets)) * wide(BiasScales);
    const Term step = unit(Term(b, Scales));
    return replace_by(channelwise_sums(b), in_steps(bias, step), step);
  }
};

/// Takes every other node of a model in custom-op mode. It never becomes a node itself.
struct CustomModeRest final : GlowOp {
  static constexpr std::string_view name = any_name;
  using Parts = registry<ops::Identity>;

  static bool claims(const SourceNode& written, const NodeView& /*node*/) { return is_in_custom_mode(written); }

  void describe(Schema& s) {
    s.ignores_other_attributes = true;
    s.input("inputs", DTypeSet::every()).optional().mixed().in_any_container();
  }

  Status upgrade(const SourceNode& written, Builder& b) const {
    if (written.op == ops::Identity::name) return b.replace(b.add(ops::Identity{}, b.inputs));
    if (written.op == "Glow__ConstFoldSubgraph" || written.op == "Glow__StaticPHDummyNode")
      return b.replace(Operands());
    return refusal();
  }

  Status infer(InferContext& /*ctx*/) const { return refusal(); }

 private:
  static Status refusal() {
    return unsupported("a model that Glow wrote may hold only custom ops, and this is not a known one");
  }
};

using custom_ops = registry<CustomAdd, CustomSub, CustomMul, CustomMatMul, CustomQuantize, CustomDequantize,
                            CustomTopK, CustomChannelwiseQuantizedConvolution, CustomModeRest>;

}  // namespace opkit::glow
