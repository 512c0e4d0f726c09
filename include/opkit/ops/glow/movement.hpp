// Glow's ops that make, pick and place elements.
#pragma once

#include <algorithm>

#include "opkit/ops/glow/arithmetic.hpp"
#include "opkit/ops/pad.hpp"
#include "opkit/ops/scatter.hpp"

namespace opkit::glow {

struct PassThroughOp : ShapeKeepingOp {
  Status decompose(Builder& b) const { return replace(b, {Term(b, 0).then(ops::Identity{})}); }
};

struct Alias final : PassThroughOp {
  static constexpr std::string_view name = "Alias";
  void describe(Schema& s) { describe_alike(s, any_type, {"X"}); }
};

/// Expected matters only in training.
struct Regression final : PassThroughOp {
  static constexpr std::string_view name = "Regression";
  void describe(Schema& s) { describe_alike(s, any_type, {"X", "Expected"}); }
};

struct Flip final : GlowOp {
  static constexpr std::string_view name = "Flip";
  std::int64_t axis = 0;

  void describe(Schema& s) {
    describe_alike(s, any_type, {"X"});
    s.attribute("axis", axis);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::resolve_axis(axis, ctx.input(0).rank()).status());
    return ctx.set_shape(0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const { return replace(b, {slice(Term(b, 0), axis, -1, -to_the_end, -1)}); }
};

struct ExpandDims final : GlowOp {
  static constexpr std::string_view name = "ExpandDims";
  Ints dims{};  ///< Axes of the result. A repeat counts once.

  /// ONNX Runtime has an op of this name, whose axis is an input.
  static bool claims(const SourceNode& written, const NodeView& /*node*/) { return written.inputs.size() < 2; }

  void describe(Schema& s) {
    describe_alike(s, any_type, {"X"});
    s.attribute("dims", dims).required();
  }

  Status infer(InferContext& ctx) const {
    if (dims.empty()) return invalid("attribute dims is empty");
    Dims shape = ctx.input(0).dims;
    for (const std::int64_t axis : new_axes()) {
      if (axis < 0 || axis > shape.size())
        return invalid("attribute dims is {}, which does not fit {}", dims, ctx.input(0));
      shape.insert(axis, 1);
    }
    return ctx.set_shape(0, shape);
  }

  Status decompose(Builder& b) const { return replace(b, {unsqueeze(Term(b, 0), new_axes())}); }

 private:
  Ints new_axes() const {
    Ints axes = dims;
    std::sort(axes.begin(), axes.end());
    axes.resize(std::unique(axes.begin(), axes.end()) - axes.begin());
    return axes;
  }
};

/// Where, without broadcasting.
struct Select final : GlowOp {
  static constexpr std::string_view name = "Select";
  Ints shape{};

  void describe(Schema& s) {
    s.input("Cond", boolean);
    describe_alike(s, any_type, {"A", "B"});
    s.attribute("shape", shape).required();
  }

  Status infer(InferContext& ctx) const {
    for (const std::int64_t k : {0, 1, 2}) OPKIT_TRY(ops::expect_shape(ctx, k, to_dims(shape)));
    return ctx.set_shape(0, to_dims(shape));
  }

  Status decompose(Builder& b) const { return replace(b, {where(Term(b, 0), Term(b, 1), Term(b, 2))}); }
};

/// Every element is the first of `value`, which also gives the shape unless an input does.
struct Splat final : GlowOp {
  static constexpr std::string_view name = "Splat";
  Tensor value = Tensor::vector<float>({0});

  void describe(Schema& s) {
    describe_unlike(s, i64, {"Shape"}, any_type);
    s.inputs.back().optional();
    s.attribute("value", value);
  }

  Status infer(InferContext& ctx) const {
    if (value.size() == 0) return invalid("attribute value is {}, expected an element", value);
    OPKIT_TRY(ops::expect_rank(ctx, 0, 1));
    ctx.set_dtype(0, value.dtype);
    const std::optional<Dims> shape = ctx.has_input(0) ? ctx.dims(0) : to_dims(value.shape);
    return shape ? ctx.set_shape(0, *shape) : Status();
  }

  Status decompose(Builder& b) const {
    const Term first = Term::of(b, b.add_constant(Tensor::copy_of(TensorView(value.dtype, {}, value.data))));
    return replace(b, {first.then(ops::Expand{}, {b.has_input(0) ? Term(b, 0) : ints(b, value.shape)})});
  }
};

struct BatchGather final : GlowOp {
  static constexpr std::string_view name = "BatchGather";
  std::int64_t axis = 1;

  void describe(Schema& s) {
    describe_alike(s, any_type, {"Data"});
    s.input("Indices", numbers);
    s.attribute("axis", axis);
  }

  Status infer(InferContext& ctx) const { return ops::Gather{.axis = axis}.infer(ctx); }

  Status decompose(Builder& b) const {
    const Term chosen(b, 1);
    return replace(b,
                   {gather(Term(b, 0), axis, indices.contains(chosen.dtype()) ? chosen : cast(chosen, i32))});
  }
};

struct Embedding final : GlowOp {
  static constexpr std::string_view name = "Embedding";
  std::int64_t padIdx = -1;  ///< This index gives zeros.
  bool scale = false;
  bool sparse = false;

  void describe(Schema& s) {
    describe_alike(s, real_types, {"W"});
    s.input("Indices", indices);
    s.attribute("padIdx", padIdx);
    s.attribute("scale", scale);
    s.attribute("sparse", sparse);
  }

  Status infer(InferContext& ctx) const {
    if (scale || sparse) return invalid("attributes scale and sparse must be 0");
    OPKIT_TRY(ops::expect_rank(ctx, 0, 2));
    Dims shape = ctx.input(1).dims;
    shape.push_back(ctx.input(0).dim(1));
    return ctx.set_shape(0, shape);
  }

  Status decompose(Builder& b) const {
    const Term chosen = cast(Term(b, 1), i64);
    const Term is_padding = is_equal(chosen, padIdx);
    const Term rows = gather(Term(b, 0), 0, where(is_padding, scalar_like(chosen, 0), chosen));
    return replace(b, {where(unsqueeze(is_padding, {-1}), scalar_like(rows, 0), rows)});
  }
};

/// Writes `count` copies of Small into Big, from `start` on and side by side along `axis`.
struct InsertTensor final : GlowOp {
  static constexpr std::string_view name = "InsertTensor";
  using Parts = registry<basic_parts, ops::Tile, ops::Pad>;
  Ints start{};
  std::int64_t count = 1;
  std::int64_t axis = 0;

  void describe(Schema& s) {
    describe_alike(s, any_type, {"Big", "Small"});
    s.attribute("start", start).required();
    s.attribute("count", count);
    s.attribute("axis", axis);
  }

  Status infer(InferContext& ctx) const {
    for (const std::int64_t k : {0, 1}) OPKIT_TRY(ops::expect_rank(ctx, k, start.size()));
    OPKIT_TRY(ops::resolve_axis(axis, start.size()).status());
    const Type& big = ctx.input(0);
    const Type& small = ctx.input(1);
    constexpr std::string_view misfit = "{} copies of {} at {} do not fit into {}";
    const Ints copies = repeats();
    for (std::int64_t k = 0; k < start.size(); ++k) {
      const Dim end = small.dim(k) * copies[k] + start[k];
      if (count < 0 || start[k] < 0 || !end.is_valid()) return invalid(misfit, count, small, start, big);
      OPKIT_TRY(ctx.require(at_most(end, big.dim(k)), misfit, count, small, start, big));
    }
    return ctx.set_shape(0, big.dims);
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(ops::expect_known_ranks(b));
    const Term big(b, 0);
    const Term block = Term(b, 1).then(ops::Tile{}, {ints(b, repeats())});
    const Term extent = block.then(ops::Shape{});
    const Term pads = concat(0, {ints(b, start), big.then(ops::Shape{}) - extent - ints(b, start)});
    const Term is_covered = filled(extent, boolean, 1).then(ops::Pad{}, {pads});
    return replace(b, {where(is_covered, block.then(ops::Pad{}, {pads}), big)});
  }

 private:
  Ints repeats() const {
    Ints result(start.size(), 1);
    result[ops::wrap_axis(axis, start.size())] = count;
    return result;
  }
};

inline Term scattered(Term data, Term places, Term slices, bool adds) {
  using Reduction = ops::ScatterND::Reduction;
  return data.then(ops::ScatterND{adds ? Reduction::add : Reduction::none}, {cast(places, i64), slices});
}

struct SliceScatter : GlowOp {
  using Parts = registry<ops::Cast, ops::ScatterND>;
  bool cumulative = false;

  Status infer(InferContext& ctx) const {
    if (cumulative && !plain_numbers.contains(ctx.input(0).dtype))
      return unsupported("input 0 is {}, which cannot be summed as it is stored", ctx.input(0));
    OPKIT_TRY(ops::expect_rank(ctx, 1, 2));
    return ops::ScatterND{}.infer(ctx);
  }

  Status decompose(Builder& b) const {
    return replace(b, {scattered(Term(b, 0), Term(b, 1), Term(b, 2), cumulative)});
  }

 protected:
  static void describe_operands(Schema& s) {
    const TypeVar t = describe_alike(s, any_type, {"Data"});
    s.input("Indices", indices);
    s.input("Slices", t);
  }
};

struct ScatterData final : SliceScatter {
  static constexpr std::string_view name = "ScatterData";

  void describe(Schema& s) {
    describe_operands(s);
    s.attribute("cumulative", cumulative);
  }
};

struct ScatterAssign final : SliceScatter {
  static constexpr std::string_view name = "ScatterAssign";
  void describe(Schema& s) { describe_operands(s); }
};

/// Adds each of the values to its row of a tensor of zeros, which has as many rows as Like.
struct SparseToDense final : GlowOp {
  static constexpr std::string_view name = "SparseToDense";
  enum Input : std::uint8_t { Indices, Values, Like };
  using Parts = registry<basic_parts, ops::ScatterND>;

  void describe(Schema& s) {
    s.input("Indices", indices);
    describe_alike(s, plain_numbers, {"Values"});
    s.input("Like", any_type);
  }

  Status infer(InferContext& ctx) const {
    for (const Input k : {Values, Like}) OPKIT_TRY(ops::expect_rank_at_least(ctx, k, 1));
    Dims shape = ctx.input(Values).dims;
    OPKIT_TRY(
        ops::expect_shape(ctx, Indices, ctx.input(Indices).rank() == 2 ? Dims{shape[0], 1} : Dims{shape[0]}));
    shape[0] = ctx.input(Like).dim(0);
    return ctx.set_shape(0, shape);
  }

  Status decompose(Builder& b) const {
    const Term values(b, Values);
    const Term shape =
        concat(0, {list_of(b, {size_along(Term(b, Like), 0)}), values.then(ops::Shape{.start = 1})});
    return replace(
        b, {scattered(filled(shape, values.dtype(), 0), reshape(Term(b, Indices), {-1, 1}), values, true)});
  }
};

using movement_ops = registry<Alias, Regression, Flip, ExpandDims, Select, Splat, BatchGather, Embedding,
                              InsertTensor, ScatterData, ScatterAssign, SparseToDense>;

}  // namespace opkit::glow
