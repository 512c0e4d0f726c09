// Ops that rescale elements by statistics of their neighbours.
#pragma once

#include "opkit/ops/rules/moments.hpp"

namespace opkit::ops {

struct BatchNormalization final {
  static constexpr std::string_view name = "BatchNormalization";
  using Parts = registry<Moments::Parts, Unsqueeze, Squeeze, Reciprocal>;
  enum Input : std::uint8_t { X, scale, B, input_mean, input_var };

  float epsilon = default_epsilon;
  float momentum = 0.9F;
  bool training_mode = false;  ///< Normalises by the statistics of the batch, and updates the running ones.
  bool spatial = true;         ///< If not, the parameters have every axis of X but the first.

  void describe(Schema& s) {
    const TypeVar t = float_types(s, 14);
    const TypeVar weights = float_types(s, 14);
    const TypeVar statistics = float_types(s, 14);
    s.input("X", t);
    for (const char* input : {"scale", "B"}) s.input(input, weights);
    for (const char* input : {"input_mean", "input_var"}) s.input(input, statistics);
    s.output("Y", t);
    for (const char* output : {"running_mean", "running_var"}) s.output(output, statistics).optional();
    for (const char* output : {"saved_mean", "saved_var"}) s.output(output, statistics).optional().until(14);
    s.attribute("epsilon", epsilon);
    s.attribute("momentum", momentum);
    s.attribute("training_mode", training_mode).since(14);
    s.attribute("spatial", spatial).until(9);
    s.legacy_attribute("is_test").until(7);
  }

  /// Before opset 14, a node trained if it had further outputs.
  Status upgrade(const SourceNode& written, Builder& b);

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(X);
    OPKIT_TRY(expect_rank_at_least(ctx, X, 1));
    const Dims parameters = x.rank() == 1 ? Dims{1} : Dims(x.dims.between(1, spatial ? 2 : x.rank()));
    OPKIT_TRY(expect_parameters(ctx, parameters));
    for (std::int64_t k = 1; k < ctx.outputs.size(); ++k) {
      if (ctx.has_output(k) && !training_mode) return invalid("it has output {}, which needs training_mode", k);
      OPKIT_TRY(ctx.set_shape(k, parameters));
    }
    return ctx.set_shape(0, x.dims);
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(expect_known_ranks(b));
    if (training_mode) return train(b, false);
    const Moments moments(b, batch_axes(b));
    const Value* x = moments.widened(b.operand(X));
    const Value* centred = b.add(Sub{}, {x, per_channel(b, input_mean, x)});
    return b.replace(rescale(b, centred, moments.deviation(per_channel(b, input_var, x), epsilon)));
  }

 private:
  Ints batch_axes(const NodeView& node) const {
    Ints axes = spatial ? axis_range(2, node.input(X).rank()) : Ints();
    axes.insert(0, 0);
    return axes;
  }

  static const Value* rescale(Builder& b, const Value* centred, const Value* deviation) {
    const Value* factor = b.add(Div{}, {per_channel(b, scale, centred), deviation});
    return cast_to(b, affine(b, centred, factor, per_channel(b, B, centred)), b.input(X).dtype);
  }

  Status train(Builder& b, bool saves_statistics) const {
    const Moments moments(b, batch_axes(b));
    const Value* x = moments.widened(b.operand(X));
    const Value* mean = moments.mean(x);
    const Value* centred = b.add(Sub{}, {x, mean});
    const Value* variance = moments.mean_square(centred);
    const Value* deviation = moments.deviation(variance, epsilon);

    const auto as_parameter = [&](const Value* statistic) {
      if (x->type.rank() > 1) statistic = b.add(Squeeze{}, {statistic, b.add_ints(batch_axes(b))});
      return cast_to(b, statistic, b.input(input_mean).dtype);
    };
    const auto running = [&](Input k, const Value* current) {
      return b.add(Add{}, {scaled(b, b.operand(k), momentum), scaled(b, as_parameter(current), 1 - momentum)});
    };
    Operands results{rescale(b, centred, deviation), running(input_mean, mean), running(input_var, variance)};
    // The specification leaves `saved_var` open. In ONNX Runtime it is the inverse of the deviation.
    if (saves_statistics) results.append({as_parameter(mean), as_parameter(b.add(Reciprocal{}, {deviation}))});
    return b.replace(results);
  }
};

inline Status BatchNormalization::upgrade(const SourceNode& written, Builder& b) {
  if (written.opset >= 14) return {};
  std::int64_t last_output = 0;
  for (std::int64_t k = 0; k < written.outputs.size(); ++k) {
    if (written.outputs[k] != no_source_value) last_output = k;
  }
  training_mode = last_output > 0;
  constexpr std::int64_t latest_outputs = 3;
  if (last_output < latest_outputs) return {};
  b.add(*this, b.inputs);  // validates the inputs
  OPKIT_TRY(b.finish({}));
  OPKIT_TRY(expect_known_ranks(b));
  return train(b, true);
}

struct InstanceNormalization final {
  static constexpr std::string_view name = "InstanceNormalization";
  using Parts = registry<Moments::Parts, Unsqueeze>;
  float epsilon = default_epsilon;

  void describe(Schema& s) {
    const TypeVar t = float_types(s, 22);
    for (const char* input : {"input", "scale", "B"}) s.input(input, t);
    s.output("output", t);
    s.attribute("epsilon", epsilon);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank_at_least(ctx, 0, 3));
    OPKIT_TRY(expect_parameters(ctx, {ctx.input(0).dim(1)}));
    return ctx.set_shape(0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(expect_known_ranks(b));
    const Value* x = Moments(b, axis_range(2, b.input(0).rank())).standardize(b.operand(0), epsilon).result;
    return b.replace(weighted_channels(b, x));
  }
};

struct GroupNormalization final {
  static constexpr std::string_view name = "GroupNormalization";
  using Parts = registry<Moments::Parts, Unsqueeze, Reshape, Shape>;

  float epsilon = default_epsilon;
  std::int64_t num_groups = 1;
  DType stash_type = f32;

  void describe(Schema& s) {
    s.since(18);
    const TypeVar t = float_types(s, 18);
    for (const char* input : {"X", "scale", "bias"}) s.input(input, t);
    s.output("Y", t);
    s.attribute("epsilon", epsilon);
    s.attribute("num_groups", num_groups).required();
    s.attribute("stash_type", stash_type).since(21);
  }

  /// Before opset 21, the scale and the bias had an element per group, and not per channel.
  Status upgrade(const SourceNode& written, Builder& b) const {
    if (written.opset >= 21) return {};
    const Type& x = b.input(0);
    if (x.rank() >= 2 && x.dim(1) == b.input(1).size()) return {};  // as exporters wrote it even then
    OPKIT_TRY(expect_known_ranks(b, 1));
    OPKIT_TRY(expect_at_least("num_groups", num_groups, 1));
    const Value* groups = standardized_groups(b);
    return b.replace(reshaped_like(b, weighted_channels(b, groups), b.operand(0)));
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank_at_least(ctx, 0, 2));
    OPKIT_TRY(expect_at_least("num_groups", num_groups, 1));
    const Dim channels = ctx.input(0).dim(1);
    OPKIT_TRY(ctx.require(equals(modulo(channels, num_groups), 0), "{} channels do not make {} groups",
                          channels, num_groups));
    OPKIT_TRY(expect_parameters(ctx, {channels}));
    return ctx.set_shape(0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(expect_known_ranks(b, 1));
    const Value* x = b.operand(0);
    // The weights can be lined up only with a tensor of known rank.
    const Value* planes = x->type.has_rank ? x : b.add(Reshape{}, {x, b.add_ints({0, 0, -1})});
    const Value* y = weighted_channels(b, reshaped_like(b, standardized_groups(b), planes));
    return b.replace(planes == x ? y : reshaped_like(b, y, x));
  }

 private:
  const Value* standardized_groups(Builder& b) const {
    const Value* groups = b.add(Reshape{}, {b.operand(0), b.add_ints({0, num_groups, -1})});
    return Moments(b, {2}).standardize(groups, epsilon).result;
  }
};

/// Standardises the axes from `axis` on, together.
struct LayerNormalization final {
  static constexpr std::string_view name = "LayerNormalization";
  using Parts = registry<Moments::Parts, TrailingAxes::Parts, Reciprocal>;
  enum Input : std::uint8_t { X, Scale, B };

  std::int64_t axis = -1;
  float epsilon = default_epsilon;
  DType stash_type = f32;  ///< Of the outputs Mean and InvStdDev. Nothing is computed in less than f32.

  void describe(Schema& s) {
    s.since(17);
    const TypeVar t = float_types(s, 17);
    const TypeVar statistics = s.type(f32 | bf16);
    s.input("X", t);
    s.input("Scale", t);
    s.input("B", t).optional();
    s.output("Y", t);
    s.output("Mean", statistics).optional();
    s.output("InvStdDev", statistics).optional();
    s.attribute("axis", axis);
    s.attribute("epsilon", epsilon);
    s.attribute("stash_type", stash_type);
    s.handles_unknown_rank = true;
  }

  Status infer(InferContext& ctx) const {
    for (const std::int64_t k : {1, 2}) ctx.set_dtype(k, stash_type);
    const Type& x = ctx.input(X);
    if (!x.has_rank) return {};
    OPKIT_TRY_ASSIGN(const std::int64_t first, resolve_axis(axis, x.rank()));
    for (const std::int64_t k : {1, 2}) {
      OPKIT_TRY(expect_broadcast_to(ctx, k, x.dims));
      if (ctx.has_output(k))
        OPKIT_TRY(ctx.set_shape(k, reduced_shape(x.dims, axis_range(first, x.rank()), true)));
    }
    return ctx.set_shape(0, x.dims);
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(expect_known_ranks(b, 1));
    const TrailingAxes trailing(b, axis);
    if (trailing.is_flattened() && (b.has_output(1) || b.has_output(2))) return expect_known_ranks(b);
    const auto [x, mean, deviation] = Moments(b, trailing.axes()).standardize(trailing.input(), epsilon);
    return b.replace({affine(b, trailing.restored(x), b.operand(Scale), b.operand(B)),
                      b.has_output(1) ? cast_to(b, mean, stash_type) : nullptr,
                      b.has_output(2) ? cast_to(b, b.add(Reciprocal{}, {deviation}), stash_type) : nullptr});
  }
};

/// ONNX Runtime had the op before ONNX did, and wrote it into optimised models at any opset. Such a node is
/// read as the standard op. It is a definition of its own so that no conversion takes it for part of an opset.
struct EarlyLayerNormalization final {
  static constexpr std::string_view name = LayerNormalization::name;
  static constexpr int standard_since = 17;
  using Parts = registry<LayerNormalization>;
  LayerNormalization standard{};

  static bool claims(const SourceNode& written, const NodeView&) {
    return written.opset > 0 && written.opset < standard_since;
  }

  void describe(Schema& s) {
    standard.describe(s);
    s.opsets = {1, standard_since};
    s.ignores_other_attributes = true;  // as ONNX Runtime does for this op
  }

  Status upgrade(const SourceNode&, Builder& b) const {
    return b.replace(b.add(standard, b.inputs, b.outputs.size()));
  }
  Status infer(InferContext& ctx) const { return standard.infer(ctx); }
};

/// Divides the axes from `axis` on by their root mean square.
struct RMSNormalization final {
  static constexpr std::string_view name = "RMSNormalization";
  using Parts = registry<Moments::Parts, TrailingAxes::Parts>;

  std::int64_t axis = -1;
  float epsilon = default_epsilon;
  DType stash_type = f32;

  void describe(Schema& s) {
    s.since(23);
    s.input("X", float_types(s, 23));
    const TypeVar result = float_types(s, 23);
    s.input("scale", result);
    s.output("Y", result);
    s.attribute("axis", axis);
    s.attribute("epsilon", epsilon);
    s.attribute("stash_type", stash_type);
  }

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(0);
    OPKIT_TRY(resolve_axis(axis, x.rank()).status());
    OPKIT_TRY(expect_broadcast_to(ctx, 1, x.dims));
    return ctx.set_shape(0, x.dims);
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(expect_known_ranks(b, 1));
    const TrailingAxes trailing(b, axis);
    const Moments moments(b, trailing.axes());
    const Value* x = moments.widened(trailing.input());
    const Value* normalized = b.add(Div{}, {x, moments.deviation(moments.mean_square(x), epsilon)});
    return b.replace(b.add(Mul{}, {cast_to(b, trailing.restored(normalized), b.input(1).dtype), b.operand(1)}));
  }
};

struct MeanVarianceNormalization final {
  static constexpr std::string_view name = "MeanVarianceNormalization";
  using Parts = Moments::Parts;
  Ints axes{0, 2, 3};

  void describe(Schema& s) {
    s.since(9);
    const TypeVar t = float_types(s, 13);
    s.input("X", t);
    s.output("Y", t);
    s.attribute("axes", axes);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(resolve_axes(axes, ctx.input(0).rank()).status());
    return ctx.set_shape(0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const {
    constexpr double epsilon = 1e-9;  // added to the deviation, and not to the variance
    const Moments moments(b, axes);
    const Value* x = moments.widened(b.operand(0));
    const Value* centred = b.add(Sub{}, {x, moments.mean(x)});
    const Value* spread =
        b.add(Add{}, {b.add(Sqrt{}, {moments.mean_square(centred)}), scalar_like(b, x, epsilon)});
    return b.replace(cast_to(b, b.add(Div{}, {centred, spread}), b.input(0).dtype));
  }
};

/// A vector of zeros stays one.
struct LpNormalization final {
  static constexpr std::string_view name = "LpNormalization";
  using Parts = registry<ReduceL1, ReduceL2, Equal, Where, Div>;
  std::int64_t axis = -1;
  std::int64_t p = 2;

  void describe(Schema& s) {
    const TypeVar t = float_types(s, 22);
    s.input("input", t);
    s.output("output", t);
    s.attribute("axis", axis);
    s.attribute("p", p);
  }

  Status infer(InferContext& ctx) const {
    if (p != 1 && p != 2) return invalid("attribute p is {}, expected 1 or 2", p);
    OPKIT_TRY(resolve_axis(axis, ctx.input(0).rank()).status());
    return ctx.set_shape(0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    const Operands operands{x, b.add_ints({axis})};
    const Value* norm = p == 1 ? b.add(ReduceL1{}, operands) : b.add(ReduceL2{}, operands);
    const Value* is_zero = b.add(Equal{}, {norm, scalar_like(b, x, 0)});
    return b.replace(b.add(Div{}, {x, b.add(Where{}, {is_zero, scalar_like(b, x, 1), norm})}));
  }
};

/// Local response normalisation, over `size` neighbouring channels.
struct LRN final {
  static constexpr std::string_view name = "LRN";
  float alpha = 1e-4F;
  float beta = 0.75F;
  float bias = 1;
  std::int64_t size = 1;

  void describe(Schema& s) {
    const TypeVar t = float_types(s, 13);
    s.input("X", t);
    s.output("Y", t);
    s.attribute("alpha", alpha);
    s.attribute("beta", beta);
    s.attribute("bias", bias);
    s.attribute("size", size).required();
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_at_least("size", size, 1));
    OPKIT_TRY(expect_rank_at_least(ctx, 0, 2));
    return ctx.set_shape(0, ctx.input(0).dims);
  }
};

using normalizations =
    registry<BatchNormalization, InstanceNormalization, GroupNormalization, EarlyLayerNormalization,
             LayerNormalization, RMSNormalization, MeanVarianceNormalization, LpNormalization, LRN>;

}  // namespace opkit::ops
