#include "opkit/kernels/recurrent.hpp"

#include "kernels/float_checks.hpp"

namespace opkit::test {
namespace {

using kernels::CellKind;
using kernels::RecurrentParams;
using Kind = simd::Activation::Kind;
using Row = std::vector<double>;

/// A layer with random data, and the equations of the ONNX specification.
struct Layer {
  RecurrentParams p;
  std::int64_t size = p.hidden_size;
  std::int64_t gates = kernels::RecurrentLayout(p).gates;
  FloatArray x = FloatArray::random(p.steps * p.batch * p.input_size, 1, 1);
  FloatArray w = FloatArray::random(gates * p.input_size, 2, 0.5F);
  FloatArray r = FloatArray::random(gates * size, 3, 0.2F);
  FloatArray b = FloatArray::random(2 * gates, 4, 0.5F);
  FloatArray initial = FloatArray::random(2 * p.batch * size, 5, 1);

  double from_input(const float* input, std::int64_t gate, std::int64_t i) const {
    double sum = b[gate * size + i];
    for (std::int64_t k = 0; k < p.input_size; ++k) sum += input[k] * w[(gate * size + i) * p.input_size + k];
    return sum;
  }

  double from_state(const Row& state, std::int64_t gate, std::int64_t i) const {
    double sum = b[gates + gate * size + i];
    for (std::int64_t k = 0; k < size; ++k) sum += state[to_size(k)] * r[(gate * size + i) * size + k];
    return sum;
  }

  void step(const float* input, Row& h, Row& c) const {
    const Row old = h;
    const auto gate = [&](std::int64_t index, std::int64_t i) {
      return from_input(input, index, i) + from_state(old, index, i);
    };
    Row reset = old;
    for (std::int64_t i = 0; p.cell == CellKind::gru && i < size; ++i) reset[to_size(i)] *= sigmoid(gate(1, i));
    for (std::int64_t i = 0; i < size; ++i) {
      const std::size_t at = to_size(i);
      if (p.cell == CellKind::rnn) {
        h[at] = sigmoid(gate(0, i));
      } else if (p.cell == CellKind::lstm) {
        c[at] = sigmoid(gate(2, i)) * c[at] + sigmoid(gate(0, i)) * std::tanh(gate(3, i));
        h[at] = sigmoid(gate(1, i)) * std::tanh(c[at]);
      } else {
        const double recalled = from_state(reset, 2, i) * (p.cell == CellKind::gru ? 1 : sigmoid(gate(1, i)));
        const double update = sigmoid(gate(0, i));
        h[at] = (1 - update) * std::tanh(from_input(input, 2, i) + recalled) + update * old[at];
      }
    }
  }

  /// Y, and after it the final state.
  Row exact(const std::vector<std::int32_t>& lengths) const {
    Row y(to_size((p.steps + 1) * p.y.step));
    for (std::int64_t entry = 0; entry < p.batch; ++entry) {
      const float* first = initial.data() + entry * size;
      Row h(first, first + size);
      Row c(first + p.batch * size, first + (p.batch + 1) * size);
      const std::int64_t length = lengths[to_size(entry)];
      for (std::int64_t done = 0; done < length; ++done) {
        const std::int64_t t = p.reverse ? length - 1 - done : done;
        step(x.data() + t * p.x.step + entry * p.x.batch, h, c);
        std::copy(h.begin(), h.end(), y.begin() + t * p.y.step + entry * size);
      }
      std::copy(h.begin(), h.end(), y.begin() + p.steps * p.y.step + entry * size);
    }
    return y;
  }
};

void check_layer(CellKind cell, bool reverse, std::int64_t steps, std::int64_t batch, std::int64_t hidden) {
  constexpr std::int64_t inputs = 5;
  const Layer layer{{.cell = cell,
                     .reverse = reverse,
                     .activations = {{{Kind::sigmoid}, {Kind::tanh}, {Kind::tanh}}},
                     .steps = steps,
                     .batch = batch,
                     .input_size = inputs,
                     .hidden_size = hidden,
                     .x = {inputs, steps * inputs},
                     .y = {batch * hidden, hidden},
                     .state_stride = hidden}};
  std::vector<std::int32_t> lengths(to_size(batch), static_cast<std::int32_t>(steps));
  if (batch > 1) lengths[1] /= 2;
  check_kernel(layer.exact(lengths), 2e-6, [&](simd::Target target, float* y, Executor& executor) {
    RecurrentParams params = layer.p;
    params.target = target;
    const kernels::RecurrentLayout layout(params);
    FloatArray packed(layout.packed_size);
    FloatArray scratch(layout.scratch_size);
    kernels::pack_recurrent(params, layer.w.data(), layer.r.data(), layer.b.data(), packed.data());
    kernels::run_recurrent(params,
                           {.x = layer.x.data(),
                            .packed = packed.data(),
                            .lengths = batch > 1 ? lengths.data() : nullptr,
                            .initial_h = layer.initial.data(),
                            .initial_c = layer.initial.data() + batch * hidden,
                            .y = y,
                            .final_h = y + steps * params.y.step},
                           scratch.data(), executor);
  });
}

TEST_CASE("recurrent cells follow the specification's equations in both directions") {
  for (const CellKind cell :
       {CellKind::rnn, CellKind::gru, CellKind::gru_linear_before_reset, CellKind::lstm}) {
    for (const bool reverse : {false, true}) {
      CAPTURE(static_cast<int>(cell));
      check_layer(cell, reverse, 1, 1, 1);
      check_layer(cell, reverse, 4, 1, 32);
      check_layer(cell, reverse, 5, 3, 19);
      check_layer(cell, reverse, 40, 9, 3);  // several chunks of steps
    }
  }
}

}  // namespace
}  // namespace opkit::test
