// Shows the delegate's graph to opkit. Weights are viewed where they lie, inside each node's attributes.
#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include "gpu_graph.hpp"
#include "opkit/graph/traits.hpp"
#include "opkit/ops/activation.hpp"
#include "opkit/ops/cast.hpp"
#include "opkit/ops/concat.hpp"
#include "opkit/ops/conv.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/pool.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/transpose.hpp"
#include "opkit/ops/variadic.hpp"

template <>
struct opkit::graph_traits<gpu::Graph> {
  using Node = const gpu::Node*;
  using Value = int;

  static std::vector<Node> nodes(const gpu::Graph& graph) {
    std::vector<Node> all(graph.nodes.size());
    std::iota(all.begin(), all.end(), graph.nodes.data());
    return all;
  }

  static std::vector<int> inputs(const gpu::Graph& graph) {
    std::vector<int> ids(graph.input_shapes.size());
    std::iota(ids.begin(), ids.end(), 0);
    return ids;
  }

  static const auto& outputs(const gpu::Graph& graph) { return graph.outputs; }
  static const auto& node_inputs(const gpu::Graph&, Node node) { return node->inputs; }
  static const auto& node_outputs(const gpu::Graph&, Node node) { return node->outputs; }
  static std::string_view op_name(const gpu::Graph&, Node node) { return node->type; }
  static std::optional<TensorView> constant(const gpu::Graph&, Value) { return std::nullopt; }

  static DeclaredType type(const gpu::Graph& graph, Value id) {
    if (id >= std::ssize(graph.input_shapes)) return DType::f32;
    const auto [b, h, w, c] = graph.input_shapes[to_size(id)];
    return {DType::f32, {b, h, w, c}};
  }

  static Status emit(const gpu::Graph&, Node node, Builder& b) {
    const auto with = [&]<class Attributes>(const opkit::Value* (*add)(const Attributes&, Builder&)) {
      const auto* attributes = std::any_cast<Attributes>(&node->attributes);
      return attributes != nullptr ? b.replace(add(*attributes, b)) : invalid("it has another op's attributes");
    };
    if (node->type == "add") return with(sum);
    if (node->type == "concat") return with(concat);
    if (node->type == "convolution_2d") return with(convolution);
    if (node->type == "convolution_transposed") return with(transposed);
    if (node->type == "depthwise_convolution") return with(depthwise);
    if (node->type == "fully_connected") return with(fully_connected);
    if (node->type == "hard_swish") return b.replace(b.add(ops::HardSwish{}, b.inputs));
    if (node->type == "max_unpooling") return with(unpooling);
    return {};  // an unknown op, which stays in the model
  }

 private:
  static const opkit::Value* optional_vector(Builder& b, const std::vector<float>& numbers) {
    return numbers.empty() ? nullptr : b.add_constant(TensorView(numbers.data(), {std::ssize(numbers)}));
  }

  /// With their axes in the order that ONNX has for the op.
  static const opkit::Value* weights(Builder& b, const gpu::Weights& w, const Ints& order) {
    return b.add(ops::Transpose{order}, {b.add_constant(TensorView(w.data.data(), {w.o, w.h, w.w, w.i}))});
  }

  template <class Op>
  static Op window(gpu::HW strides, const gpu::Padding& padding) {
    Op op;
    op.layout = ops::Layout::channels_last;
    op.strides = {strides.h, strides.w};
    op.pads = {padding.prepended.h, padding.prepended.w, padding.appended.h, padding.appended.w};
    return op;
  }

  static const opkit::Value* sum(const gpu::AddAttributes& a, Builder& b) {
    Operands terms(b.inputs);
    if (!a.param.empty()) terms.push_back(optional_vector(b, a.param));
    return b.add(ops::Sum{}, terms);
  }

  static const opkit::Value* concat(const gpu::ConcatAttributes& a, Builder& b) {
    return b.add(ops::Concat{a.axis}, b.inputs);
  }

  static const opkit::Value* grouped(const gpu::ConvolutionAttributes& a, Builder& b, std::int64_t groups,
                                     const opkit::Value* filters) {
    auto conv = window<ops::Conv>(a.strides, a.padding);
    conv.dilations = {a.dilations.h, a.dilations.w};
    conv.group = groups;
    return b.add(conv, {b.operand(0), filters, optional_vector(b, a.bias)});
  }

  static const opkit::Value* convolution(const gpu::ConvolutionAttributes& a, Builder& b) {
    return grouped(a, b, 1, weights(b, a.weights, {0, 3, 1, 2}));
  }

  static const opkit::Value* depthwise(const gpu::ConvolutionAttributes& a, Builder& b) {
    const opkit::Value* shape = b.add_ints({-1, 1, a.weights.h, a.weights.w});
    return grouped(a, b, a.weights.i, b.add(ops::Reshape{}, {weights(b, a.weights, {3, 0, 1, 2}), shape}));
  }

  static const opkit::Value* transposed(const gpu::TransposedAttributes& a, Builder& b) {
    auto conv = window<ops::ConvTranspose>(a.stride, a.padding);
    conv.output_padding = {a.adjacent.h, a.adjacent.w};
    return b.add(conv, {b.operand(0), weights(b, a.weights, {3, 0, 1, 2}), optional_vector(b, a.bias)});
  }

  static const opkit::Value* fully_connected(const gpu::FullyConnectedAttributes& a, Builder& b) {
    const gpu::Weights& w = a.weights;
    const opkit::Value* matrix = b.add_constant(TensorView(w.data.data(), {w.o, w.h * w.w * w.i}));
    const opkit::Value* rows = b.add(ops::Flatten{}, b.inputs);
    const opkit::Value* product = b.add(ops::Gemm{.transB = true}, {rows, matrix, optional_vector(b, a.bias)});
    return b.add(ops::Reshape{}, {product, b.add_ints({-1, 1, 1, w.o})});
  }

  static const opkit::Value* unpooling(const gpu::UnpoolingAttributes& a, Builder& b) {
    auto unpool = window<ops::MaxUnpool>(a.strides, a.padding);
    unpool.kernel_shape = {a.kernel.h, a.kernel.w};
    return b.add(unpool, {b.operand(0), b.add(ops::Cast{.to = DType::i64}, {b.operand(1)})});
  }
};
