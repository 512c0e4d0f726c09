// Ops that draw random numbers. With a seed, a node gives the same ones in every run; without, new ones.
#pragma once

#include "opkit/ops/activation.hpp"
#include "opkit/ops/cast.hpp"
#include "opkit/ops/constant.hpp"

namespace opkit::ops {

inline void describe_draw(Schema& s, TypeVar result, DType& dtype, std::optional<float>& seed) {
  s.is_random = true;
  s.output("output", result);
  s.attribute("dtype", dtype);
  s.attribute("seed", seed);
}

inline void describe_input_to_match(Schema& s) {
  s.input("input", s.type(classic).since(22, bf16));
  s.handles_unknown_rank = true;
}

inline Status infer_draw(InferContext& ctx, DType dtype, Span<std::int64_t> shape) {
  OPKIT_TRY(set_named_dtype(ctx, "dtype", dtype));
  return ctx.set_shape(0, to_dims(shape));
}

/// Without a `dtype`, that of the input counts too.
inline Status infer_draw_like(InferContext& ctx, DType dtype) {
  ctx.set_dtype(0, dtype != undefined ? dtype : ctx.input(0).dtype);
  return ctx.set_shape_like(0, ctx.input(0));
}

struct RandomNormal final {
  static constexpr std::string_view name = "RandomNormal";
  DType dtype = f32;
  float mean = 0;
  float scale = 1;
  std::optional<float> seed{};
  Ints shape{};

  void describe(Schema& s) {
    describe_draw(s, float_types(s, 22), dtype, seed);
    s.attribute("mean", mean);
    s.attribute("scale", scale);
    s.attribute("shape", shape).required();
  }

  Status infer(InferContext& ctx) const { return infer_draw(ctx, dtype, shape); }
};

struct RandomNormalLike final {
  static constexpr std::string_view name = "RandomNormalLike";
  DType dtype = undefined;
  float mean = 0;
  float scale = 1;
  std::optional<float> seed{};

  void describe(Schema& s) {
    describe_input_to_match(s);
    describe_draw(s, float_types(s, 22), dtype, seed);
    s.attribute("mean", mean);
    s.attribute("scale", scale);
  }

  Status infer(InferContext& ctx) const { return infer_draw_like(ctx, dtype); }
};

struct RandomUniform final {
  static constexpr std::string_view name = "RandomUniform";
  DType dtype = f32;
  float high = 1;
  float low = 0;
  std::optional<float> seed{};
  Ints shape{};

  void describe(Schema& s) {
    describe_draw(s, float_types(s, 22), dtype, seed);
    s.attribute("high", high);
    s.attribute("low", low);
    s.attribute("shape", shape).required();
  }

  Status infer(InferContext& ctx) const { return infer_draw(ctx, dtype, shape); }
};

struct RandomUniformLike final {
  static constexpr std::string_view name = "RandomUniformLike";
  DType dtype = undefined;
  float high = 1;
  float low = 0;
  std::optional<float> seed{};

  void describe(Schema& s) {
    describe_input_to_match(s);
    describe_draw(s, float_types(s, 22), dtype, seed);
    s.attribute("high", high);
    s.attribute("low", low);
  }

  Status infer(InferContext& ctx) const { return infer_draw_like(ctx, dtype); }
};

/// 1 with the probability that the input gives, and otherwise 0.
struct Bernoulli final {
  static constexpr std::string_view name = "Bernoulli";
  using Parts = registry<RandomUniformLike, Less, Cast>;
  DType dtype = undefined;
  std::optional<float> seed{};

  void describe(Schema& s) {
    s.since(15);
    s.handles_unknown_rank = true;
    s.input("input", float_types(s, 22));
    describe_draw(s, s.type(numbers | bf16 | boolean), dtype, seed);
  }

  Status infer(InferContext& ctx) const { return infer_draw_like(ctx, dtype); }

  /// In f64, since a draw that is rounded to fewer bits may reach 1.
  Status decompose(Builder& b) const {
    const Value* draws = b.add(RandomUniformLike{.dtype = f64, .seed = seed}, b.inputs);
    return b.replace(cast_to(b, b.add(Less{}, {draws, cast_to(b, b.operand(0), f64)}), b.output(0).dtype));
  }
};

/// Draws classes for each row of unnormalised log-probabilities.
struct Multinomial final {
  static constexpr std::string_view name = "Multinomial";
  DType dtype = i32;
  std::int64_t sample_size = 1;
  std::optional<float> seed{};

  void describe(Schema& s) {
    s.since(7);
    s.handles_unknown_rank = true;
    s.input("input", float_types(s, 22));
    describe_draw(s, s.type(indices), dtype, seed);
    s.attribute("sample_size", sample_size);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(set_named_dtype(ctx, "dtype", dtype));
    OPKIT_TRY(expect_rank(ctx, 0, 2));
    if (!ctx.has_every_rank()) return {};
    OPKIT_TRY(ctx.require(at_least(ctx.input(0).dim(1), 1), "{} has no classes", ctx.input(0)));
    return ctx.set_shape(0, {ctx.input(0).dim(0), sample_size});
  }
};

/// Passes its input on, unless `training_mode` is true.
struct Dropout final {
  static constexpr std::string_view name = "Dropout";
  using Parts =
      registry<Shape, ConstantOfShape, RandomUniformLike, Reshape, Cast, Where, GreaterOrEqual, Sub, Mul, Div>;
  enum Input : std::uint8_t { data, ratio, training_mode };

  std::optional<std::int64_t> seed{};

  void describe(Schema& s) {
    s.is_random = true;
    s.handles_unknown_rank = true;
    const TypeVar t = float_types(s, 13).since(22, float8s);
    s.input("data", t);
    s.input("ratio", float_types(s, 22).since(22, float8s)).optional().attribute_before(12);
    s.input("training_mode", boolean).optional().since(12);
    s.output("output", t);
    s.output("mask", boolean).optional();
    s.attribute("seed", seed).since(12);
    s.legacy_attribute("is_test").until(7);
  }

  /// Before opset 10, the mask had the type of the data.
  Status upgrade(const SourceNode& written, Builder& b) const {
    if (written.opset >= 10 || !b.has_output(1)) return {};
    const Operands results = b.add(*this, b.inputs, 2);
    return b.replace({results[0], b.add(Cast{.to = b.input(data).dtype}, {results[1]})});
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_one_element(ctx, ratio));
    OPKIT_TRY(expect_one_element(ctx, training_mode));
    const double share = ctx.real(ratio).value_or(default_ratio);
    if (ctx.integer(training_mode).value_or(0) != 0 && !(share >= 0 && share < 1))
      return invalid("the ratio is {}, expected at least 0 and less than 1", share);
    OPKIT_TRY(ctx.set_shape_like(0, ctx.input(data)));
    return ctx.set_shape_like(1, ctx.input(data));
  }

  Status decompose(Builder& b) const {
    if (b.has_input(training_mode) && b.integer(training_mode) != 0) return drop(b);
    if (!b.has_output(1)) return b.replace(b.operand(data));
    const Value* shape = b.add(Shape{}, {b.operand(data)});
    return b.replace({b.operand(data), b.add(ConstantOfShape{Tensor::vector<bool>({true})}, {shape})});
  }

 private:
  static constexpr double default_ratio = 0.5;

  /// A run that does not train drops with a ratio of 0.
  Status drop(Builder& b) const {
    const Value* x = b.operand(data);
    const Value* given =
        b.has_input(ratio) ? cast_to(b, b.operand(ratio), f64) : b.add_scalar(f64, default_ratio);
    const Value* chosen = b.add(Where{}, {b.operand(training_mode), given, b.add_scalar(f64, 0)});
    const Value* share = b.add(Reshape{}, {chosen, b.add_ints({})});

    RandomUniformLike uniform{.dtype = f64};
    if (seed) uniform.seed = static_cast<float>(*seed);
    const Value* mask = b.add(GreaterOrEqual{}, {b.add(uniform, {x}), share});
    const Value* kept_share = cast_to(b, b.add(Sub{}, {b.add_scalar(f64, 1), share}), x->type.dtype);
    return b.replace({b.add(Div{}, {b.add(Mul{}, {x, cast_to(b, mask, x->type.dtype)}), kept_share}), mask});
  }
};

using random_ops =
    registry<RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike, Bernoulli, Multinomial, Dropout>;

}  // namespace opkit::ops
