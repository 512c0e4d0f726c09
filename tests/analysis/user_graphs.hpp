// Two graph types that are unlike the ready-made one and unlike each other, with their adapters.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "opkit/graph/traits.hpp"
#include "opkit/ops/all.hpp"

namespace opkit::test {

/// A channels-last network: indices for handles, its own op names, and weights inside the layers.
struct Net {
  enum class Kind : std::uint8_t { conv_relu, max_pool, add };

  struct Layer {
    Kind kind;
    std::vector<int> inputs;
    int output = 0;
    std::vector<float> weights{};  // [channels, channels, 3, 3]
  };

  int channels = 0;
  std::vector<Layer> layers;
};

/// The least that a graph can offer: pointers for handles, no names, no opsets. Each term is its own value.
struct Term {
  std::string op;
  std::vector<const Term*> operands{};
  std::map<std::string, int> options{};
  std::optional<float> number{};
};

struct Formula {
  const Term* variable;
  std::vector<const Term*> terms;
};

}  // namespace opkit::test

template <>
struct opkit::graph_traits<opkit::test::Net> {
  using Net = test::Net;
  using Node = std::size_t;
  using Value = int;

  static std::vector<Node> nodes(const Net& net) {
    std::vector<Node> all;
    while (all.size() < net.layers.size()) all.push_back(all.size());
    return all;
  }

  static std::array<int, 1> inputs(const Net&) { return {0}; }
  static std::array<int, 1> outputs(const Net& net) { return {net.layers.back().output}; }
  static const auto& node_inputs(const Net& net, Node node) { return net.layers[node].inputs; }
  static std::array<int, 1> node_outputs(const Net& net, Node node) { return {net.layers[node].output}; }
  static std::string node_name(const Net&, Node node) { return "layer " + std::to_string(node); }
  static DeclaredType type(const Net& net, Value) { return {DType::f32, {1, "height", "width", net.channels}}; }
  static std::optional<TensorView> constant(const Net&, Value) { return std::nullopt; }

  static Status emit(const Net& net, Node node, Builder& b) {
    const Net::Layer& layer = net.layers[node];
    if (layer.kind == Net::Kind::add) return b.replace(b.add(ops::Add{}, b.inputs));
    if (layer.kind == Net::Kind::max_pool) {
      ops::MaxPool pool;
      pool.layout = ops::Layout::channels_last;
      pool.kernel_shape = pool.strides = {2, 2};
      return b.replace(b.add(pool, b.inputs));
    }
    ops::Conv conv;
    conv.layout = ops::Layout::channels_last;
    conv.pads = {1, 1, 1, 1};
    const auto* weights = b.add_constant(TensorView(layer.weights.data(), {net.channels, net.channels, 3, 3}));
    return b.replace(b.add(ops::Relu{}, {b.add(conv, {b.operand(0), weights})}));
  }
};

template <>
struct opkit::graph_traits<opkit::test::Formula> {
  using Formula = test::Formula;
  using Node = const test::Term*;
  using Value = const test::Term*;

  static const auto& nodes(const Formula& formula) { return formula.terms; }
  static std::array<Value, 1> inputs(const Formula& formula) { return {formula.variable}; }
  static std::array<Value, 1> outputs(const Formula& formula) { return {formula.terms.front()}; }
  static const auto& node_inputs(const Formula&, Node term) { return term->operands; }
  static std::array<Value, 1> node_outputs(const Formula&, Node term) { return {term}; }
  static DeclaredType type(const Formula&, Value) { return {DType::f32, {"n"}}; }
  static std::string_view op_name(const Formula&, Node term) { return term->op; }

  static std::optional<TensorView> constant(const Formula&, Value term) {
    if (!term->number) return std::nullopt;
    return TensorView(&*term->number, {});
  }

  static void attributes(const Formula&, Node term, auto& out) {
    for (const auto& [name, number] : term->options) out.add(name, number);
  }
};
