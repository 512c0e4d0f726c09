// The recurrent layers: RNN, GRU and LSTM.
#pragma once

#include <algorithm>
#include <array>

#include "opkit/core/gate_function.hpp"
#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/rules/sizes.hpp"

namespace opkit::ops {

using opkit::GateFunction;

/// ONNX's f, g and h, as many as the cell has: those of the forward direction, then those of the reverse one.
using GateFunctions = SmallVector<GateFunction, 6>;

namespace detail {

struct NamedGateFunction {
  std::string_view name;
  int parameters;
  GateFunction defaults;
};

inline constexpr std::array<NamedGateFunction, 11> gate_functions{{
    {"Relu", 0, {GateFunction::Kind::relu}},
    {"Tanh", 0, {GateFunction::Kind::tanh}},
    {"Sigmoid", 0, {GateFunction::Kind::sigmoid}},
    {"Affine", 2, {GateFunction::Kind::affine, 1, 0}},
    {"LeakyRelu", 1, {GateFunction::Kind::leaky_relu, 0.01F}},
    {"ThresholdedRelu", 1, {GateFunction::Kind::thresholded_relu, 1}},
    {"ScaledTanh", 2, {GateFunction::Kind::scaled_tanh, 1, 1}},
    {"HardSigmoid", 2, {GateFunction::Kind::hard_sigmoid, 0.2F, 0.5F}},
    {"Elu", 1, {GateFunction::Kind::elu, 1}},
    {"Softsign", 0, {GateFunction::Kind::softsign}},
    {"Softplus", 0, {GateFunction::Kind::softplus}},
}};

/// Exporters differ in the case that they write these names in.
inline const NamedGateFunction* find_gate_function(std::string_view name) {
  constexpr auto same_letter = [](char a, char b) { return (a | ' ') == (b | ' '); };
  for (const NamedGateFunction& known : gate_functions) {
    if (std::equal(name.begin(), name.end(), known.name.begin(), known.name.end(), same_letter)) return &known;
  }
  return nullptr;
}

}  // namespace detail

/// With `layout` 0, X is [steps, batch, input], Y is [steps, directions, batch, hidden] and states are
/// [directions, batch, hidden]. With `layout` 1, the batch comes first in each.
struct Recurrent {
  enum Input : std::uint8_t { X, W, R, B, sequence_lens, initial_h, initial_c, P };
  enum Output : std::uint8_t { Y, Y_h, Y_c };
  enum class Direction : std::uint8_t { forward, reverse, bidirectional };
  static constexpr std::array<std::string_view, 3> directions{"forward", "reverse", "bidirectional"};

  std::optional<std::int64_t> hidden_size{};
  Direction direction = Direction::forward;
  std::int64_t layout = 0;
  std::optional<float> clip{};
  Strings activations{};  ///< See `functions()`.
  Floats activation_alpha{};
  Floats activation_beta{};

  std::int64_t direction_count() const { return direction == Direction::bidirectional ? 2 : 1; }

  Dim multiply_adds(const NodeView& node) const {
    const Type& x = node.input(X);
    if (!x.has_rank || !node.input(W).has_rank || !node.input(R).has_rank) return Dim::invalid();
    return x.dim(0) * x.dim(1) * (node.input(W).size() + node.input(R).size());
  }

 protected:
  using Kind = GateFunction::Kind;

  TypeVar describe_layer(Schema& s, int optional_state_opset = 1) {
    const TypeVar t = float_types(s, 22);
    describe_operands(s, t, t, optional_state_opset);
    describe_attributes(s);
    s.attribute("layout", layout).since(14);
    s.legacy_attribute("output_sequence").until(7);
    return t;
  }

  static void describe_operands(Schema& s, TypeVar t, TypeVar weights, int optional_state_opset = 1) {
    s.input("X", t);
    s.input("W", weights);
    s.input("R", weights);
    s.input("B", t).optional();
    s.input("sequence_lens", i32).optional();
    s.input("initial_h", t).optional();
    s.output("Y", t).optional();
    s.output("Y_h", t).optional_since(optional_state_opset);
  }

  void describe_attributes(Schema& s) {
    s.attribute("hidden_size", hidden_size);
    s.choice("direction", direction, directions);
    s.attribute("clip", clip);
    s.attribute("activations", activations);
    s.attribute("activation_alpha", activation_alpha);
    s.attribute("activation_beta", activation_beta);
  }

  /// The lists of parameters have entries only for the functions that take them.
  Result<GateFunctions> read_functions(Span<Kind> defaults) const {
    const std::int64_t count = direction_count() * defaults.size();
    GateFunctions functions;
    if (activations.empty()) {
      for (std::int64_t k = 0; k < count; ++k) functions.push_back({defaults[k % defaults.size()]});
      return functions;
    }
    // RNN's own default names two functions, whatever the direction.
    if (std::ssize(activations) != count && (count != 1 || activations.size() != 2))
      return invalid("attribute activations has {} entries, expected {}", activations.size(), count);

    std::int64_t alphas = 0;
    std::int64_t betas = 0;
    for (const std::string& name : Span<std::string>(activations).first(count)) {
      const detail::NamedGateFunction* known = detail::find_gate_function(name);
      if (known == nullptr) return invalid("attribute activations names the unknown function \"{}\"", name);
      GateFunction function = known->defaults;
      if (known->parameters > 0 && alphas < activation_alpha.size())
        function.alpha = activation_alpha[alphas++];
      if (known->parameters > 1 && betas < activation_beta.size()) function.beta = activation_beta[betas++];
      functions.push_back(function);
    }
    return functions;
  }

  /// W and R are [directions, gates * hidden, columns]. With `transposed`, their last two axes change places.
  Status infer_layer(InferContext& ctx, std::int64_t gates, bool transposed = false) const {
    if (layout != 0 && layout != 1) return invalid("attribute layout is {}, expected 0 or 1", layout);
    if (clip && !(*clip > 0)) return invalid("attribute clip is {}, expected a positive number", *clip);
    OPKIT_TRY(expect_rank(ctx, X, 3));
    OPKIT_TRY(expect_rank(ctx, R, 3));
    const Type& x = ctx.input(X);
    const Dim steps = x.dim(layout);
    const Dim batch = x.dim(1 - layout);
    const Dim count = direction_count();
    const Dim hidden = hidden_size ? *hidden_size : ctx.input(R).dim(transposed ? 1 : 2);
    const Dim rows = hidden * gates;

    OPKIT_TRY(expect_shape(ctx, W, transposed ? Dims{count, x.dim(2), rows} : Dims{count, rows, x.dim(2)}));
    OPKIT_TRY(expect_shape(ctx, R, transposed ? Dims{count, hidden, rows} : Dims{count, rows, hidden}));
    OPKIT_TRY(expect_shape(ctx, B, {count, 2 * rows}));
    OPKIT_TRY(expect_shape(ctx, sequence_lens, {batch}));
    OPKIT_TRY(expect_shape(ctx, P, {count, 3 * hidden}));
    const Dims state = layout == 0 ? Dims{count, batch, hidden} : Dims{batch, count, hidden};
    OPKIT_TRY(expect_shape(ctx, initial_h, state));
    OPKIT_TRY(expect_shape(ctx, initial_c, state));

    Dims sequence = state;
    sequence.insert(layout, steps);
    OPKIT_TRY(ctx.set_shape(Y, sequence));
    OPKIT_TRY(ctx.set_shape(Y_h, state));
    return ctx.set_shape(Y_c, state);
  }
};

struct RNN final : Recurrent {
  static constexpr std::string_view name = "RNN";
  static constexpr std::int64_t gate_count = 1;

  void describe(Schema& s) { describe_layer(s); }
  Result<GateFunctions> functions() const { return read_functions({Kind::tanh}); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(functions().status());
    return infer_layer(ctx, gate_count);
  }
};

/// The gates are, in order: update, reset, candidate.
struct GRU final : Recurrent {
  static constexpr std::string_view name = "GRU";
  static constexpr std::int64_t gate_count = 3;

  bool linear_before_reset = false;

  void describe(Schema& s) {
    describe_layer(s, 3);
    s.attribute("linear_before_reset", linear_before_reset).since(3);
  }

  Result<GateFunctions> functions() const { return read_functions({Kind::sigmoid, Kind::tanh}); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(functions().status());
    return infer_layer(ctx, gate_count);
  }
};

/// The gates are, in order: input, output, forget, cell.
struct LongShortTermMemory : Recurrent {
  static constexpr std::int64_t gate_count = 4;

  bool input_forget = false;  ///< If set, the forget gate is 1 minus the input gate.

  Result<GateFunctions> functions() const { return read_functions({Kind::sigmoid, Kind::tanh, Kind::tanh}); }

 protected:
  void describe_memory(Schema& s, TypeVar t) {
    s.input("initial_c", t).optional();
    s.input("P", t).optional();
    s.output("Y_c", t).optional();
    s.attribute("input_forget", input_forget);
  }
};

struct LSTM final : LongShortTermMemory {
  static constexpr std::string_view name = "LSTM";

  void describe(Schema& s) { describe_memory(s, describe_layer(s)); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(functions().status());
    return infer_layer(ctx, gate_count);
  }
};

using recurrent_layers = registry<RNN, GRU, LSTM>;

}  // namespace opkit::ops
