// The kernel of RNN, GRU and LSTM: the specification's equations, one step and one batch entry at a time.
#pragma once

#include <algorithm>
#include <cmath>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/matmul.hpp"
#include "opkit/ops/recurrent.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

template <class T>
T apply_gate_function(const ops::GateFunction& function, T x) {
  using enum ops::GateFunction::Kind;
  const T alpha = function.alpha;
  const T beta = function.beta;
  switch (function.kind) {
    case relu: return std::max<T>(x, 0);
    case sigmoid: return 1 / (1 + std::exp(-x));
    case affine: return alpha * x + beta;
    case leaky_relu: return x >= 0 ? x : alpha * x;
    case thresholded_relu: return x > alpha ? x : 0;
    case scaled_tanh: return alpha * std::tanh(beta * x);
    case hard_sigmoid: return std::clamp<T>(alpha * x + beta, 0, 1);
    case elu: return x >= 0 ? x : alpha * std::expm1(x);
    case softsign: return x / (1 + std::abs(x));
    case softplus: return std::max<T>(x, 0) + std::log1p(std::exp(-std::abs(x)));
    default: return std::tanh(x);
  }
}

struct PlainLayer {
  std::int64_t gate_count;
  std::int64_t steps;
  std::int64_t batch;
  std::int64_t input_size;
  std::int64_t hidden;
  std::int64_t directions;
  bool only_reverse;
  bool batch_first;
  std::optional<float> clip;
  ops::GateFunctions functions;
  bool linear_before_reset = false;
  bool input_forget = false;
  std::int64_t scratch = 0;

  /// Asks for scratch too.
  template <class Op>
  static Result<PlainLayer> of(const Op& op, std::int64_t hidden, PrepareContext& ctx) {
    const Ints& x = ctx.input(Op::X).shape;
    PlainLayer layer{Op::gate_count,
                     x[op.layout],
                     x[1 - op.layout],
                     x[2],
                     hidden,
                     op.direction_count(),
                     op.direction == Op::Direction::reverse,
                     op.layout == 1,
                     op.clip,
                     *op.functions()};
    if constexpr (requires { op.linear_before_reset; }) layer.linear_before_reset = op.linear_before_reset;
    if constexpr (requires { op.input_forget; }) layer.input_forget = op.input_forget;
    layer.scratch = ctx.request_scratch<double>((3 * layer.batch + 1) * hidden);
    return layer;
  }

  // Where the vector of one batch entry starts.

  std::int64_t x_at(std::int64_t step, std::int64_t entry) const {
    return (batch_first ? entry * steps + step : step * batch + entry) * input_size;
  }

  std::int64_t y_at(std::int64_t step, std::int64_t direction, std::int64_t entry) const {
    if (batch_first) return ((entry * steps + step) * directions + direction) * hidden;
    return ((step * directions + direction) * batch + entry) * hidden;
  }

  std::int64_t state_at(std::int64_t direction, std::int64_t entry) const {
    return (batch_first ? entry * directions + direction : direction * batch + entry) * hidden;
  }
};

/// What a quantized layer supplies in its own way.
template <class T>
struct LayerFactors {
  const T* x;
  const T* w;
  const T* r;
  void (*round_state)(T* state, std::int64_t count) = nullptr;  ///< Before it is multiplied by R.
};

template <class T>
class LayerDirection {
 public:
  LayerDirection(const PlainLayer& layer, const LayerFactors<T>& factors, RunContext& ctx,
                 std::int64_t direction)
      : layer_(layer),
        factors_(factors),
        ctx_(ctx),
        direction_(direction),
        hidden_(layer.hidden),
        rows_(layer.gate_count * hidden_),
        functions_(layer.functions.data() + direction * layer.functions.size() / layer.directions),
        lengths_(ctx.in<std::int32_t>(Layer::sequence_lens)),
        bias_(ctx.has_input(Layer::B) ? ctx.in<T>(Layer::B) + direction * 2 * rows_ : nullptr),
        peepholes_(ctx.has_input(Layer::P) ? ctx.in<T>(Layer::P) + direction * 3 * hidden_ : nullptr),
        h_(ctx.scratch<T>(layer.scratch)),
        c_(h_ + layer.batch * hidden_),
        previous_h_(c_ + layer.batch * hidden_),
        reset_h_(previous_h_ + layer.batch * hidden_) {}

  void run() {
    load(ctx_.in<T>(Layer::initial_h), h_);
    load(ctx_.in<T>(Layer::initial_c), c_);
    for (std::int64_t done = 0; done < layer_.steps; ++done) {
      std::copy_n(h_, layer_.batch * hidden_, previous_h_);
      if (factors_.round_state != nullptr) factors_.round_state(previous_h_, layer_.batch * hidden_);
      for (std::int64_t entry = 0; entry < layer_.batch; ++entry) advance(done, entry);
    }
    store(h_, ctx_.out<T>(Layer::Y_h));
    store(c_, ctx_.out<T>(Layer::Y_c));
  }

 private:
  using Layer = ops::Recurrent;

  struct Cell {
    const T* x;
    const T* previous_h;
    T* h;
    T* c;
  };

  std::int64_t length(std::int64_t entry) const { return lengths_ != nullptr ? lengths_[entry] : layer_.steps; }

  /// An empty sequence ends in zeros, whatever its initial state.
  void load(const T* initial, T* state) const {
    std::fill_n(state, layer_.batch * hidden_, T{0});
    for (std::int64_t entry = 0; initial != nullptr && entry < layer_.batch; ++entry) {
      if (length(entry) > 0)
        std::copy_n(initial + layer_.state_at(direction_, entry), hidden_, state + entry * hidden_);
    }
  }

  void store(const T* state, T* last) const {
    for (std::int64_t entry = 0; last != nullptr && entry < layer_.batch; ++entry)
      std::copy_n(state + entry * hidden_, hidden_, last + layer_.state_at(direction_, entry));
  }

  void advance(std::int64_t done, std::int64_t entry) {
    T* y = ctx_.out<T>(Layer::Y);
    if (done >= length(entry)) {
      if (y != nullptr) std::fill_n(y + layer_.y_at(done, direction_, entry), hidden_, T{0});
      return;
    }
    const std::int64_t step = layer_.only_reverse || direction_ == 1 ? length(entry) - 1 - done : done;
    const std::int64_t state = entry * hidden_;
    const Cell cell{factors_.x + layer_.x_at(step, entry), previous_h_ + state, h_ + state, c_ + state};
    switch (layer_.gate_count) {
      case ops::RNN::gate_count: advance_rnn(cell); break;
      case ops::GRU::gate_count: advance_gru(cell); break;
      default: advance_lstm(cell);
    }
    if (y != nullptr) std::copy_n(cell.h, hidden_, y + layer_.y_at(step, direction_, entry));
  }

  T from_input(const T* x, std::int64_t row) const {
    const T* weights = factors_.w + (direction_ * rows_ + row) * layer_.input_size;
    return kernels::dot_product(x, 1, weights, layer_.input_size) + (bias_ != nullptr ? bias_[row] : 0);
  }

  T from_state(const T* h, std::int64_t row) const {
    const T* weights = factors_.r + (direction_ * rows_ + row) * hidden_;
    return kernels::dot_product(h, 1, weights, hidden_) + (bias_ != nullptr ? bias_[rows_ + row] : 0);
  }

  T gate_sum(const Cell& cell, std::int64_t gate, std::int64_t unit) const {
    return from_input(cell.x, gate * hidden_ + unit) + from_state(cell.previous_h, gate * hidden_ + unit);
  }

  T clipped(T sum) const { return layer_.clip ? std::clamp<T>(sum, -*layer_.clip, *layer_.clip) : sum; }
  T f(T sum) const { return apply_gate_function(functions_[0], clipped(sum)); }
  T g(T sum) const { return apply_gate_function(functions_[1], clipped(sum)); }

  void advance_rnn(const Cell& cell) const {
    for (std::int64_t unit = 0; unit < hidden_; ++unit) cell.h[unit] = f(gate_sum(cell, 0, unit));
  }

  void advance_gru(const Cell& cell) const {
    constexpr std::int64_t update = 0, reset = 1, candidate = 2;
    for (std::int64_t unit = 0; !layer_.linear_before_reset && unit < hidden_; ++unit)
      reset_h_[unit] = f(gate_sum(cell, reset, unit)) * cell.previous_h[unit];
    for (std::int64_t unit = 0; unit < hidden_; ++unit) {
      const std::int64_t row = candidate * hidden_ + unit;
      const T recalled = layer_.linear_before_reset
                             ? f(gate_sum(cell, reset, unit)) * from_state(cell.previous_h, row)
                             : from_state(reset_h_, row);
      const T kept = f(gate_sum(cell, update, unit));
      cell.h[unit] = (1 - kept) * g(from_input(cell.x, row) + recalled) + kept * cell.h[unit];
    }
  }

  void advance_lstm(const Cell& cell) const {
    constexpr std::int64_t input = 0, output = 1, forget = 2, candidate = 3;
    for (std::int64_t unit = 0; unit < hidden_; ++unit) {
      T& c = cell.c[unit];
      const auto opening = [&](std::int64_t gate) {
        return f(gate_sum(cell, gate, unit) +
                 (peepholes_ != nullptr ? peepholes_[gate * hidden_ + unit] * c : 0));
      };
      const T admitted = opening(input);
      const T kept = layer_.input_forget ? 1 - admitted : opening(forget);
      c = kept * c + admitted * g(gate_sum(cell, candidate, unit));
      cell.h[unit] = opening(output) * apply_gate_function(functions_[2], c);
    }
  }

  const PlainLayer& layer_;
  const LayerFactors<T>& factors_;
  RunContext& ctx_;
  std::int64_t direction_;
  std::int64_t hidden_;
  std::int64_t rows_;
  const ops::GateFunction* functions_;
  const std::int32_t* lengths_;
  const T* bias_;
  const T* peepholes_;
  T* h_;
  T* c_;
  T* previous_h_;
  T* reset_h_;
};

inline Status check_sequence_lengths(const RunContext& ctx, std::int64_t steps) {
  constexpr std::int64_t k = ops::Recurrent::sequence_lens;
  if (!ctx.has_input(k)) return {};
  for (const std::int32_t length : Span<std::int32_t>::of(ctx.in<std::int32_t>(k), ctx.input(k).size())) {
    if (length < 0 || length > steps)
      return invalid("a sequence has the length {}, expected 0 to {}", length, steps);
  }
  return {};
}

template <class T>
Status run_layer(const PlainLayer& layer, const LayerFactors<T>& factors, RunContext& ctx) {
  OPKIT_TRY(check_sequence_lengths(ctx, layer.steps));
  for (std::int64_t direction = 0; direction < layer.directions; ++direction)
    LayerDirection<T>(layer, factors, ctx, direction).run();
  return {};
}

struct RecurrentKernel {
  using Ops = ops::recurrent_layers;
  static constexpr std::string_view name = "recurrent";
  static constexpr InputTypes types{f32 | f64};

  static Result<PlainLayer> prepare(const auto& op, PrepareContext& ctx) {
    return PlainLayer::of(op, ctx.input(ops::Recurrent::R).shape[2], ctx);
  }

  static Status run(const PlainLayer& layer, RunContext& ctx) {
    return Elements<float, double>::select(ctx.input(0).dtype, [&]<class T>() {
      return run_layer<T>(layer, {ctx.in<T>(0), ctx.in<T>(1), ctx.in<T>(2)}, ctx);
    });
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
