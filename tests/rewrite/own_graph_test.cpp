// Conversion of a graph type with plain indices for handles and no names, by an adapter of the user's.
#include <doctest/doctest.h>

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiled/compiled.hpp"
#include "opkit/rewrite/convert.hpp"

namespace opkit::test {

struct Tape {
  struct Step {
    std::string op;
    std::vector<int> inputs;
    int output = 0;
    std::map<std::string, std::vector<std::int64_t>> lists{};
  };

  int opset = 0;
  int value_count = 0;
  std::vector<Step> steps;
  std::map<int, Tensor> constants{};
};

}  // namespace opkit::test

template <>
struct opkit::graph_traits<opkit::test::Tape> {
  using Tape = test::Tape;
  using Node = const Tape::Step*;
  using Value = int;

  static std::vector<Node> nodes(const Tape& tape) {
    std::vector<Node> all;
    all.reserve(tape.steps.size());
    for (const Tape::Step& step : tape.steps) all.push_back(&step);
    return all;
  }

  static std::array<int, 1> inputs(const Tape&) { return {0}; }
  static std::array<int, 1> outputs(const Tape& tape) { return {tape.steps.back().output}; }
  static const auto& node_inputs(const Tape&, Node step) { return step->inputs; }
  static std::array<int, 1> node_outputs(const Tape&, Node step) { return {step->output}; }
  static DeclaredType type(const Tape&, Value) { return {DType::f32, {"n"}}; }
  static std::string_view op_name(const Tape&, Node step) { return step->op; }
  static int opset(const Tape& tape, std::string_view) { return tape.opset; }

  static const Tensor* constant(const Tape& tape, Value value) {
    return tape.constants.contains(value) ? &tape.constants.at(value) : nullptr;
  }

  static void attributes(const Tape&, Node step, auto& out) {
    for (const auto& [name, list] : step->lists) out.add(name, list);
  }
};

template <>
struct opkit::rewrite_traits<opkit::test::Tape> {
  using Tape = test::Tape;

  static int add_value(Tape& tape, std::string_view) { return tape.value_count++; }
  static void set_constant(Tape& tape, int value, Tensor tensor) { tape.constants[value] = std::move(tensor); }
  static void remove_value(Tape& tape, int value) { tape.constants.erase(value); }
  static void set_opset(Tape& tape, int opset) { tape.opset = opset; }

  static void set_nodes(Tape& tape, Span<NewNode<Tape>> nodes) {
    std::vector<Tape::Step> steps;
    for (const NewNode<Tape>& node : nodes) {
      Tape::Step& step = steps.emplace_back(*node.origin);
      if (node.role == NodeRole::kept) continue;
      step = {std::string(node.op), {}, node.outputs[0].value_or(-1)};
      for (const std::optional<int>& input : node.inputs) step.inputs.push_back(input.value_or(-1));
      for (const Attribute& list : node.attributes)
        step.lists[std::string(list.name)].assign(list.integers.begin(), list.integers.end());
    }
    tape.steps = std::move(steps);
  }
};

namespace opkit::test::own_graph {

TEST_CASE("A graph of the user's goes down and up again") {
  Tape tape{13, 4, {{"Neg", {0}, 2}, {"Unsqueeze", {2, 1}, 3}}, {{1, Tensor::vector<std::int64_t>({-1})}}};
  REQUIRE(convert(compiled::all_ops(), tape, 10)->is_done());
  CHECK(tape.opset == 10);
  CHECK(tape.constants.empty());
  CHECK(tape.steps.at(1).inputs == std::vector{2});
  CHECK(tape.steps.at(1).lists.at("axes") == std::vector<std::int64_t>{1});

  REQUIRE(convert(compiled::all_ops(), tape, 18)->is_done());
  CHECK(tape.steps.at(1).inputs == std::vector{2, 4});
  CHECK(tape.steps.at(1).lists.empty());
  CHECK(read_integer(tape.constants.at(4), 0) == 1);
}

TEST_CASE("A replacement that is a loop needs a graph that can make subgraphs") {
  Tape tape{26, 3, {{"CumProd", {0, 1}, 2}}, {{1, Tensor::scalar(std::int64_t{0})}}};
  CHECK(convert(compiled::all_ops(), tape, 21).status().message() == "rewrite_traits needs new_subgraph");
  CHECK(tape.steps.at(0).op == "CumProd");
}

inline Status skip_negation(const ops::Abs& op, Builder& b, OpsetChange) {
  if (made_by<ops::Neg>(b.operand(0)) == nullptr) return {};
  return b.replace(b.add(op, b.operand(0)->producer->inputs));
}

TEST_CASE("An adapter of the user's matches through producers, which go if they lose their reader") {
  Tape tape{13, 3, {{"Neg", {0}, 1}, {"Abs", {1}, 2}}};
  REQUIRE(convert(compiled::all_ops(), tape, 11, {.adapters = {adapter<skip_negation>}})->is_done());
  REQUIRE(tape.steps.size() == 1);
  CHECK(tape.steps[0].inputs == std::vector{0});
  CHECK(tape.steps[0].output == 2);
}

}  // namespace opkit::test::own_graph
