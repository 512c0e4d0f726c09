// Exact rewrites into the plain forms that back ends tend to ask for. Each looks at one node in its latest
// form, and does nothing unless it applies. None applies to its own result.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "opkit/ops/binary.hpp"
#include "opkit/ops/conv.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/pool.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/scatter.hpp"
#include "opkit/ops/softmax.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::detail::support {

using Respelling = Status (*)(const Node&, Builder&);

/// Applies `rewrite` to a copy of the op, if the node has one of `Ops` and an input 0 of known rank.
template <class... Ops>
Status if_one_of(const Node& node, const auto& rewrite) {
  Status outcome;
  const auto offer = [&](const auto* op) {
    if (op != nullptr && node.input(0).has_rank) outcome = rewrite(*op);
  };
  (offer(node.as<Ops>()), ...);
  return outcome;
}

// Other attributes for the same op.

/// States automatic padding, and drops dilations of 1 and a `ceil_mode` that changes nothing.
template <class Pool>
bool simplify_window(Pool& pool, Span<Dim> x) {
  const Pool old = pool;
  const ops::WindowAxes axes = pool.axes(x);
  Dims pads;
  for (const ops::WindowAxis& axis : axes) pads.push_back(axis.pad_before);
  for (const ops::WindowAxis& axis : axes) pads.push_back(axis.pad_after);
  if (const std::optional<Ints> known = to_ints(pads); known && pool.auto_pad != ops::AutoPad::notset) {
    pool.ceil_mode = pool.ceil_mode && pool.auto_pad == ops::AutoPad::valid;
    pool.auto_pad = ops::AutoPad::notset;
    pool.pads = *known;
  }
  if (std::count(pool.dilations.begin(), pool.dilations.end(), 1) == pool.dilations.size())
    pool.dilations.clear();
  pool.ceil_mode = false;
  if (!(output_sizes(pool.axes(x)) == output_sizes(axes))) pool.ceil_mode = old.ceil_mode;
  if constexpr (std::is_same_v<Pool, ops::AveragePool>) {
    if (std::count(pads.begin(), pads.end(), Dim(0)) == pads.size()) pool.count_include_pad = false;
    if (pool.count_include_pad != old.count_include_pad) return true;
  }
  return pool.auto_pad != old.auto_pad || pool.ceil_mode != old.ceil_mode || !(pool.dilations == old.dilations);
}

inline Status plain_pool(const Node& node, Builder& b) {
  return if_one_of<ops::MaxPool, ops::AveragePool>(node, [&](auto pool) {
    if (!simplify_window(pool, node.input(0).dims)) return Status();
    return b.replace(b.add_like(node, std::move(pool), node.inputs, node.outputs.size()));
  });
}

inline Status axis_from_the_front(const Node& node, Builder& b) {
  return if_one_of<ops::Softmax, ops::Flatten, ops::ScatterElements>(node, [&](auto op) {
    if (op.axis >= 0) return Status();
    op.axis += node.input(0).rank();
    return b.replace(b.add_like(node, op, node.inputs));
  });
}

inline Status axes_from_the_front(const Node& node, Builder& b) {
  return if_one_of<ops::Squeeze, ops::Unsqueeze>(node, [&](auto op) {
    std::optional<Ints> axes = node.ints(1);
    if (!axes || std::none_of(axes->begin(), axes->end(), [](std::int64_t axis) { return axis < 0; }))
      return Status();
    const std::int64_t rank = node.input(0).rank() + (node.as<ops::Unsqueeze>() != nullptr ? axes->size() : 0);
    for (std::int64_t& axis : *axes) axis = ops::wrap_axis(axis, rank);
    return b.replace(b.add_like(node, op, {node.operand(0), b.add_ints(*axes)}));
  });
}

// Other ops for the same result.

/// The weights of a fully connected layer have a row for each output.
inline Status fully_connected(const Node& node, Builder& b) {
  const ops::Gemm* gemm = node.as<ops::Gemm>();
  if ((gemm == nullptr && node.as<ops::MatMul>() == nullptr) || (gemm != nullptr && gemm->transB)) return {};
  if (node.input(0).rank() != 2 || node.input(1).rank() != 2) return {};
  ops::Gemm turned = gemm != nullptr ? *gemm : ops::Gemm{};
  turned.transB = true;
  return b.replace(
      b.add(turned, {node.operand(0), b.add(ops::Transpose{}, {node.operand(1)}), node.operand(2)}));
}

/// A window over a line is one over an image of a single row.
inline Status window_over_one_row(const Node& node, Builder& b) {
  return if_one_of<ops::Conv, ops::MaxPool, ops::AveragePool>(node, [&](auto op) {
    if (node.input(0).rank() != 3 || node.has_output(1) || op.layout != ops::Layout::channels_first)
      return Status();
    for (Ints* list : {&op.kernel_shape, &op.strides, &op.dilations}) {
      if (!list->empty()) list->insert(0, 1);
    }
    if (!op.pads.empty()) op.pads = {0, op.pads[0], 0, op.pads[1]};
    const Value* row = b.add_ints({2});
    Operands operands(node.inputs);
    for (std::int64_t k = 0; k < std::min<std::int64_t>(operands.size(), 2); ++k)
      operands[k] = b.add(ops::Unsqueeze{}, {operands[k], row});
    return b.replace(b.add(ops::Squeeze{}, {b.add_like(node, std::move(op), operands).front(), row}));
  });
}

inline Status global_pool(const Node& node, Builder& b) {
  return if_one_of<ops::ReduceMean, ops::ReduceMax>(node, [&](auto op) {
    std::optional<Ints> axes = node.ints(1);
    if (!axes || axes->size() != 2 || node.input(0).rank() != 4) return Status();
    for (std::int64_t& axis : *axes) axis = ops::wrap_axis(axis, 4);
    if (!axes->contains(2) || !axes->contains(3)) return Status();
    const Value* pooled = node.as<ops::ReduceMean>() != nullptr
                              ? b.add(ops::GlobalAveragePool{}, {node.operand(0)})
                              : b.add(ops::GlobalMaxPool{}, {node.operand(0)});
    return b.replace(op.keepdims ? pooled : b.add(ops::Flatten{}, {pooled}));
  });
}

inline Status reshape_as_flatten(const Node& node, Builder& b) {
  if (node.as<ops::Reshape>() == nullptr || !node.input(0).has_rank || node.output(0).rank() != 2) return {};
  const Span<Dim> dims = node.input(0).dims;
  for (std::int64_t axis = 0; axis <= dims.size(); ++axis) {
    if (provably_equal(product(dims.first(axis)), node.output(0).dim(0)) &&
        provably_equal(product(dims.from(axis)), node.output(0).dim(1)))
      return b.replace(b.add(ops::Flatten{.axis = axis}, {node.operand(0)}));
  }
  return {};
}

inline Status square_as_product(const Node& node, Builder& b) {
  if (node.as<ops::Pow>() == nullptr || node.real(1) != 2.0 || node.input(1).rank() > node.input(0).rank())
    return {};
  return b.replace(b.add(ops::Mul{}, {node.operand(0), node.operand(0)}));
}

inline constexpr std::array<Respelling, 3> restatements{plain_pool, axis_from_the_front, axes_from_the_front};
inline constexpr std::array<Respelling, 5> substitutions{fully_connected, window_over_one_row, global_pool,
                                                         reshape_as_flatten, square_as_product};

}  // namespace opkit::detail::support
