// Firmware's reductions, Softmax and normalisations.
#pragma once

#include "opkit/cpu/firmware/common.hpp"
#include "opkit/cpu/reference/normalization.hpp"
#include "opkit/cpu/reference/ranking.hpp"
#include "opkit/cpu/reference/reduce.hpp"

OPKIT_FIELDS(opkit::kernels::reference::FoldParams, results, rows, row);
OPKIT_FIELDS(opkit::kernels::reference::ExtremeParams, split, largest, prefers_last);
OPKIT_FIELDS(opkit::kernels::reference::RowNormParams, rows, length, epsilon, centered);
OPKIT_FIELDS(opkit::kernels::reference::ChannelNormParams, split, epsilon);

namespace opkit::inline OPKIT_FLAGS::cpu::embedded {

template <class Op, class Fold, Symbol Name>
struct Folding : FoldKernel<Op, Fold, OnlyFloat> {
  static void emit(const kernels::reference::FoldParams& params, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/reduce.hpp",
             format("reference::fold_elements<reference::{}, float>", Name.text()),
             {ctx.define(params), ctx.in(0), ctx.out(0)});
  }
};

struct ArgExtreme : ArgExtremeKernel {
  static void emit(const Params& params, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/ranking.hpp", "reference::find_extremes",
             {ctx.define(params), ctx.in(0), ctx.out(0)});
  }
};

struct Softmax : SoftmaxLinesKernel {
  static void emit(const Params& params, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/normalize.hpp", format("reference::softmax_lines<{}>", params.logarithm),
             {ctx.define(params.split), ctx.in(0), ctx.out(0)});
  }
};

struct RowNorm : RowNormKernel {
  static void emit(const Params& params, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/normalize.hpp", "reference::normalize_rows",
             {ctx.define(params), ctx.in(0), ctx.in(1), ctx.in(2), ctx.out(0)});
  }
};

struct ChannelNorm : ChannelNormKernel {
  static void emit(const Params& params, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/normalize.hpp", "reference::normalize_channels",
             {ctx.define(params), ctx.in(0), ctx.in(1), ctx.in(2), ctx.in(3), ctx.in(4), ctx.out(0)});
  }
};

using reduction_kernels = backend<Folding<ops::ReduceSum, kernels::reference::Summing, "Summing">,
                                  Folding<ops::ReduceMean, kernels::reference::Averaging, "Averaging">,
                                  Folding<ops::ReduceProd, kernels::reference::Multiplying, "Multiplying">,
                                  Folding<ops::ReduceMin, kernels::reference::Minimizing, "Minimizing">,
                                  Folding<ops::ReduceMax, kernels::reference::Maximizing, "Maximizing">,
                                  ArgExtreme, Softmax, RowNorm, ChannelNorm>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu::embedded
