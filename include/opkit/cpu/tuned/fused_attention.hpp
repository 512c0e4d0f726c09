// Attention as one op, which reads and writes its heads in any order of axes, and its kernel.
#pragma once

#include <algorithm>
#include <array>
#include <limits>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/attention.hpp"
#include "opkit/ops/rules/broadcast.hpp"
#include "opkit/ops/rules/reduction.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Element `i` of the result is element `order[i]` of `values`, as in Transpose.
template <class Values>
Values reordered(const Values& values, Span<std::int64_t> order) {
  Values result;
  for (const std::int64_t axis : order) result.push_back(values[axis]);
  return result;
}

/// `Softmax(scale * Q K' + mask) V`, broadcasting as MatMul and Add do. Q, K and V are the inputs transposed by
/// their orders, and the output is the result transposed by its own. Each order leaves the last axis last.
struct FusedAttention final {
  static constexpr std::string_view name = "FusedAttention";
  static constexpr std::int64_t max_rank = 4;
  enum Input : std::uint8_t { Q, K, V, mask };

  float scale = 1;
  std::array<Ints, 3> orders{};
  Ints output_order{};
  bool zeroes_nan_weights = false;
  std::int64_t heads_per_key = 1;  ///< Each head of K and V, which then have four axes, counts this many times.
  bool tiles_mask = false;  ///< The mask has four axes, and is repeated along the first to fill the batch.
  float forcing_level = -std::numeric_limits<float>::infinity();  ///< A mask below this replaces the score.

  void describe(Schema& s) {
    for (const char* input : {"Q", "K", "V"}) s.input(input, f32);
    s.input("mask", f32).optional();
    s.output("Y", f32);
  }

  Status infer(InferContext& ctx) const {
    const Dims q = dims_of(ctx, Q);
    const Dims k = dims_of(ctx, K);
    const Dims v = dims_of(ctx, V);
    OPKIT_TRY(ctx.match(k.back(), q.back(), "the size of a key").status());
    OPKIT_TRY_ASSIGN(Dims scores, ops::broadcast_shapes(ctx, heads_of(q), heads_of(k)));
    scores.append({rows_of(q), rows_of(k)});
    if (ctx.has_input(mask)) {
      OPKIT_TRY_ASSIGN(scores,
                       ops::broadcast_shapes(ctx, scores, ctx.input(mask).dims.from(tiles_mask ? 1 : 0)));
    }
    OPKIT_TRY(ctx.match(rows_of(v), scores.back(), "the number of values").status());
    OPKIT_TRY_ASSIGN(Dims result, ops::broadcast_shapes(ctx, heads_of(scores), heads_of(v)));
    result.append({rows_of(scores), v.back()});
    return ctx.set_shape(0, reordered(result, output_order));
  }

  Dim multiply_adds(const NodeView& node) const {
    const Dims& y = node.output(0).dims;
    return product(y.first(y.size() - 1)) * rows_of(dims_of(node, V)) * (node.input(Q).dim(-1) + y.back());
  }

 private:
  Dims dims_of(const NodeView& node, Input k) const {
    Dims dims = reordered(node.input(k).dims, orders[k]);
    if (k != Q && heads_per_key > 1) dims[1] = dims[1] * heads_per_key;
    return dims;
  }
  static Span<Dim> heads_of(const Dims& dims) { return dims.first(dims.size() - 2); }
  static Dim rows_of(const Dims& dims) { return dims[dims.size() - 2]; }
};

struct SimdAttentionKernel {
  using Ops = registry<FusedAttention>;
  static constexpr std::string_view name = "attention.simd";

  static Result<kernels::AttentionParams> prepare(const FusedAttention& op, PrepareContext& ctx) {
    Ints result_order(op.output_order.size(), 0);
    for (std::int64_t axis = 0; axis < result_order.size(); ++axis) result_order[op.output_order[axis]] = axis;
    const View y(ctx.output(0).shape, result_order);
    const auto input = [&](FusedAttention::Input k) { return View(ctx.input(k).shape, op.orders[k]); };
    const View q = input(FusedAttention::Q);
    const View v = input(FusedAttention::V);
    const Ints mask_shape =
        ctx.has_input(FusedAttention::mask) ? ctx.input(FusedAttention::mask).shape : Ints();
    const View mask(mask_shape, ops::axis_range(0, mask_shape.size()));
    const kernels::AttentionParams params{.target = ctx.target(),
                                          .scale = op.scale,
                                          .batch = y.sizes[0],
                                          .heads = y.sizes[1],
                                          .queries = y.sizes[2],
                                          .keys = v.sizes[2],
                                          .key_size = q.sizes[3],
                                          .value_size = v.sizes[3],
                                          .q = q.strides,
                                          .k = input(FusedAttention::K).strides,
                                          .v = v.strides,
                                          .mask = mask.strides,
                                          .y = y.strides,
                                          .mask_spans_keys = mask.sizes[3] != 1,
                                          .zeroes_nan_weights = op.zeroes_nan_weights,
                                          .heads_per_key = op.heads_per_key,
                                          .mask_period = mask.sizes[0],
                                          .forcing_level = op.forcing_level};
    ctx.request_scratch<float>(ctx.workers() * kernels::AttentionWorker::scratch_size(params));
    return params;
  }

  static void run(const kernels::AttentionParams& params, RunContext& ctx) {
    if (params.keys == 0) {
      std::fill_n(ctx.out<float>(0), ctx.output(0).size(), 0.0F);
      return;
    }
    kernels::attend(params,
                    {ctx.in<float>(FusedAttention::Q), ctx.in<float>(FusedAttention::K),
                     ctx.in<float>(FusedAttention::V), ctx.in<float>(FusedAttention::mask), ctx.out<float>(0)},
                    ctx.scratch<float>(), ctx.executor());
  }

 private:
  /// A tensor as [batch, head, row, column], with a stride of 0 on each axis that broadcasts.
  struct View {
    View(const Ints& shape, Span<std::int64_t> order) : sizes(reordered(shape, order)) {
      Ints steps = reordered(row_major_strides(shape), order);
      while (sizes.size() < FusedAttention::max_rank) {
        sizes.insert(0, 1);
        steps.insert(0, 0);
      }
      const auto step = [&](std::int64_t axis) { return sizes[axis] == 1 ? 0 : steps[axis]; };
      strides = {step(0), step(1), step(2)};
    }

    Ints sizes;
    kernels::HeadStrides strides;
  };
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
