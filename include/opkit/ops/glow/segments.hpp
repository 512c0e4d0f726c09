// Glow's ops on ragged data. A vector of lengths cuts the positions 0, 1, 2... into consecutive segments.
#pragma once

#include "opkit/ops/cumulative.hpp"
#include "opkit/ops/glow/quantize.hpp"

namespace opkit::glow {

/// For each segment, the sum of its positions' weights times the rows of input 0 that their indices name.
struct SegmentSum : TypedOp {
  /// Where an op of this family has each of its inputs.
  struct Places {
    static constexpr std::int64_t absent = INT32_MAX;

    std::int64_t weights = absent;  ///< Without them, each is 1.
    std::int64_t indices = absent;  ///< Without them, each position names its own row.
    std::int64_t lengths = absent;
    std::int64_t starts = absent;  ///< In place of lengths.
    std::int64_t scales = absent;  ///< Of each row. The offsets follow.
  };

 protected:
  static Status infer_at(InferContext& ctx, const Places& places, Span<Dim> row) {
    OPKIT_TRY(ops::expect_rank(ctx, places.indices, 1));
    if (ctx.has_input(places.indices))
      OPKIT_TRY(ops::expect_shape(ctx, places.weights, ctx.input(places.indices).dims));
    const std::int64_t segments = std::min(places.lengths, places.starts);
    OPKIT_TRY(ops::expect_rank(ctx, segments, 1));
    Dims shape{ctx.input(segments).dim(0)};
    shape.append(row);
    return ctx.set_shape(0, shape);
  }

  static Status infer_at(InferContext& ctx, const Places& places) {
    OPKIT_TRY(ops::expect_rank_at_least(ctx, 0, 1));
    return infer_at(ctx, places, ctx.input(0).dims.from(1));
  }

  Status infer_fused(InferContext& ctx, const Places& places) const {
    OPKIT_TRY_ASSIGN(const Dim length, fused_row_length(ctx, type_of(0).kind));
    ctx.set_dtype(0, FusedLayout::of(type_of(0).kind).trailer);
    return infer_at(ctx, places, {length});
  }

  static void describe_lookup(Schema& s) {
    s.input("Indices", indices);
    s.input("Lengths", i32);
  }
};

struct LengthsSum final : SegmentSum {
  static constexpr std::string_view name = "LengthsSum";
  static constexpr Places places{.lengths = 1};

  void describe(Schema& s) {
    describe_alike(s, plain_numbers, {"Data"});
    s.input("Lengths", i32);
  }

  Status infer(InferContext& ctx) const { return infer_at(ctx, places); }
};

struct SparseLengthsSum final : SegmentSum {
  static constexpr std::string_view name = "SparseLengthsSum";
  static constexpr Places places{.indices = 1, .lengths = 2};

  void describe(Schema& s) {
    describe_alike(s, plain_numbers, {"Data"});
    describe_lookup(s);
  }

  Status infer(InferContext& ctx) const { return infer_at(ctx, places); }
};

struct SparseLengthsWeightedSum final : SegmentSum {
  static constexpr std::string_view name = "SparseLengthsWeightedSum";
  static constexpr Places places{.weights = 1, .indices = 2, .lengths = 3};

  void describe(Schema& s) {
    describe_alike(s, plain_numbers, {"Data", "Weights"});
    describe_lookup(s);
  }

  Status infer(InferContext& ctx) const { return infer_at(ctx, places); }
};

struct EmbeddingBag final : SegmentSum {
  static constexpr std::string_view name = "EmbeddingBag";
  static constexpr Places places{.weights = 1, .indices = 2, .starts = 3};

  void describe(Schema& s) {
    describe_alike(s, plain_numbers, {"Data", "Weights"});
    const TypeVar position = s.type(indices);
    s.input("Indices", position);
    s.input("Offsets", position);
  }

  Status infer(InferContext& ctx) const { return infer_at(ctx, places); }
};

/// A row stands for `scale * stored + offset`.
struct RowwiseQuantizedSparseLengthsWeightedSum final : SegmentSum {
  static constexpr std::string_view name = "RowwiseQuantizedSparseLengthsWeightedSum";
  static constexpr Places places{.weights = 3, .indices = 4, .lengths = 5, .scales = 1};

  void describe(Schema& s) {
    s.input("Data", u8);
    describe_alike(s, f32, {"Scales", "Offsets", "Weights"});
    describe_lookup(s);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(infer_at(ctx, places));
    for (const std::int64_t k : {places.scales, places.scales + 1})
      OPKIT_TRY(ops::expect_shape(ctx, k, {ctx.input(0).dim(0)}));
    return {};
  }
};

struct FusedRowwiseQuantizedSparseLengthsSum final : SegmentSum {
  static constexpr std::string_view name = "FusedRowwiseQuantizedSparseLengthsSum";
  static constexpr Places places{.indices = 1, .lengths = 2};

  void describe(Schema& s) {
    describe_unlike(s, u8, {"Data"}, f32 | f16);
    describe_lookup(s);
  }

  Status infer(InferContext& ctx) const { return infer_fused(ctx, places); }
};

struct FusedRowwiseQuantizedSparseLengthsWeightedSum final : SegmentSum {
  static constexpr std::string_view name = "FusedRowwiseQuantizedSparseLengthsWeightedSum";
  static constexpr Places places{.weights = 1, .indices = 2, .lengths = 3};

  void describe(Schema& s) {
    describe_unlike(s, u8, {"Data"}, f32 | f16);
    s.input("Weights", f32 | f16);
    describe_lookup(s);
  }

  Status infer(InferContext& ctx) const { return infer_fused(ctx, places); }
};

/// Each segment's start and length.
struct LengthsToRanges final : GlowOp {
  static constexpr std::string_view name = "LengthsToRanges";
  using Parts = registry<ops::CumSum, ops::Unsqueeze, ops::Concat>;

  void describe(Schema& s) { describe_alike(s, i32, {"Lengths"}); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank(ctx, 0, 1));
    return ctx.set_shape(0, {ctx.input(0).dim(0), 2});
  }

  Status decompose(Builder& b) const {
    const Term lengths = unsqueeze(Term(b, 0), {1});
    return replace(b,
                   {concat(1, {lengths.then(ops::CumSum{.exclusive = true}, {scalar(b, i64, 0)}), lengths})});
  }
};

/// Each position's place within its segment, and then zeros.
struct LengthsRangeFill final : GlowOp {
  static constexpr std::string_view name = "LengthsRangeFill";
  std::int64_t size = 0;

  void describe(Schema& s) {
    describe_alike(s, i32, {"Lengths"});
    s.attribute("size", size).required();
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank(ctx, 0, 1));
    return ctx.set_shape(0, {size});
  }
};

/// Joins the pieces of Data that Ranges gives as [example, range, (start, length)], and pads with zeros.
struct GatherRanges final : GlowOp {
  static constexpr std::string_view name = "GatherRanges";
  std::int64_t maxOutputSize = 0;

  void describe(Schema& s) {
    describe_alike(s, any_type, {"Data"});
    const TypeVar position = s.type(indices);
    s.input("Ranges", position);
    s.output("Lengths", position);
    s.attribute("maxOutputSize", maxOutputSize).required();
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank(ctx, 0, 1));
    OPKIT_TRY(ops::expect_rank(ctx, 1, 3));
    OPKIT_TRY(ctx.match(ctx.input(1).dim(2), 2, "the last size of the ranges").status());
    OPKIT_TRY(ctx.set_shape(1, {ctx.input(1).dim(0)}));
    return ctx.set_shape(0, {maxOutputSize});
  }
};

/// Compares each feature, a column of Data, with its own segment of Values.
struct BatchOneHot final : GlowOp {
  static constexpr std::string_view name = "BatchOneHot";
  enum Input : std::uint8_t { Data, Lengths, Values };

  void describe(Schema& s) {
    const TypeVar t = describe_alike(s, plain_numbers, {"Data"});
    s.input("Lengths", i32);
    s.input("Values", t);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank(ctx, Data, 2));
    OPKIT_TRY(ops::expect_shape(ctx, Lengths, {ctx.input(Data).dim(1)}));
    OPKIT_TRY(ops::expect_rank(ctx, Values, 1));
    return ctx.set_shape(0, {ctx.input(Data).dim(0), ctx.input(Values).dim(0)});
  }
};

/// For each segment and each entry of `mask`: the last value with that index, or else the default.
struct SparseToDenseMask final : GlowOp {
  static constexpr std::string_view name = "SparseToDenseMask";
  enum Input : std::uint8_t { Indices, Values, Default, Lengths };
  Ints mask{};

  void describe(Schema& s) {
    s.input("Indices", i64);
    describe_alike(s, any_type, {"Values", "Default"});
    s.input("Lengths", i32).optional();
    s.attribute("mask", mask).required();
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank(ctx, Indices, 1));
    const Dims& row = ctx.input(Default).dims;
    Dims values = ctx.input(Indices).dims;
    values.append(row);
    OPKIT_TRY(ops::expect_shape(ctx, Values, values));
    Ints sorted = mask;
    std::sort(sorted.begin(), sorted.end());
    if (const auto* twin = std::adjacent_find(sorted.begin(), sorted.end()); twin != sorted.end())
      return invalid("attribute mask holds {} twice", *twin);

    Dims shape = ctx.has_input(Lengths) ? ctx.input(Lengths).dims : Dims();
    if (shape.size() > 1)
      return invalid("the lengths are {}, expected a scalar or a vector", ctx.input(Lengths));
    shape.push_back(mask.size());
    shape.append(row);
    return ctx.set_shape(0, shape);
  }
};

using plain_segment_sums = registry<LengthsSum, SparseLengthsSum, SparseLengthsWeightedSum, EmbeddingBag>;
using quantized_segment_sums =
    registry<RowwiseQuantizedSparseLengthsWeightedSum, FusedRowwiseQuantizedSparseLengthsSum,
             FusedRowwiseQuantizedSparseLengthsWeightedSum>;
using segment_ops = registry<plain_segment_sums, quantized_segment_sums, LengthsToRanges, LengthsRangeFill,
                             GatherRanges, BatchOneHot, SparseToDenseMask>;

}  // namespace opkit::glow
