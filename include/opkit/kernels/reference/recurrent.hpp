// RNN, GRU and LSTM: the specification's equations, one step and one batch entry at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "opkit/core/gate_function.hpp"
#include "opkit/kernels/reference/matmul.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

template <class T>
T apply_gate_function(const GateFunction& function, T x) {
  using enum GateFunction::Kind;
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
  static constexpr std::int64_t rnn_gates = 1;
  static constexpr std::int64_t gru_gates = 3;
  static constexpr std::size_t most_functions = 3;

  std::int64_t gate_count = rnn_gates;
  std::int64_t steps = 1;
  std::int64_t batch = 1;
  std::int64_t input_size = 1;
  std::int64_t hidden = 1;
  std::int64_t directions = 1;
  bool only_reverse = false;
  bool batch_first = false;
  float clip = -1;                                           ///< Negative for none.
  std::array<GateFunction, 2 * most_functions> functions{};  ///< Three for each direction.
  bool linear_before_reset = false;
  bool input_forget = false;

  constexpr std::int64_t scratch_size() const { return (3 * batch + 1) * hidden; }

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

/// Those after `r` may be null. Each length is from 0 to `steps`.
template <class T>
struct LayerInputs {
  const T* x = nullptr;
  const T* w = nullptr;
  const T* r = nullptr;
  const T* bias = nullptr;
  const std::int32_t* lengths = nullptr;
  const T* initial_h = nullptr;
  const T* initial_c = nullptr;
  const T* peepholes = nullptr;
  void (*round_state)(T* state, std::int64_t count) = nullptr;  ///< Before it is multiplied by R, if quantized.
};

/// Each may be null.
template <class T>
struct LayerOutputs {
  T* y = nullptr;
  T* last_h = nullptr;
  T* last_c = nullptr;
};

template <class T>
class LayerDirection {
 public:
  LayerDirection(const PlainLayer& layer, const LayerInputs<T>& in, const LayerOutputs<T>& out, T* scratch,
                 std::int64_t direction)
      : layer_(layer),
        in_(in),
        out_(out),
        direction_(direction),
        hidden_(layer.hidden),
        rows_(layer.gate_count * hidden_),
        functions_(layer.functions.data() + to_size(direction) * PlainLayer::most_functions),
        bias_(in.bias != nullptr ? in.bias + direction * 2 * rows_ : nullptr),
        peepholes_(in.peepholes != nullptr ? in.peepholes + direction * 3 * hidden_ : nullptr),
        h_(scratch),
        c_(h_ + layer.batch * hidden_),
        previous_h_(c_ + layer.batch * hidden_),
        reset_h_(previous_h_ + layer.batch * hidden_) {}

  void run() {
    load(in_.initial_h, h_);
    load(in_.initial_c, c_);
    for (std::int64_t done = 0; done < layer_.steps; ++done) {
      std::copy_n(h_, layer_.batch * hidden_, previous_h_);
      if (in_.round_state != nullptr) in_.round_state(previous_h_, layer_.batch * hidden_);
      for (std::int64_t entry = 0; entry < layer_.batch; ++entry) advance(done, entry);
    }
    store(h_, out_.last_h);
    store(c_, out_.last_c);
  }

 private:
  struct Cell {
    const T* x;
    const T* previous_h;
    T* h;
    T* c;
  };

  std::int64_t length(std::int64_t entry) const {
    return in_.lengths != nullptr ? in_.lengths[entry] : layer_.steps;
  }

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
    T* y = out_.y;
    if (done >= length(entry)) {
      if (y != nullptr) std::fill_n(y + layer_.y_at(done, direction_, entry), hidden_, T{0});
      return;
    }
    const std::int64_t step = layer_.only_reverse || direction_ == 1 ? length(entry) - 1 - done : done;
    const std::int64_t state = entry * hidden_;
    const Cell cell{in_.x + layer_.x_at(step, entry), previous_h_ + state, h_ + state, c_ + state};
    switch (layer_.gate_count) {
      case PlainLayer::rnn_gates: advance_rnn(cell); break;
      case PlainLayer::gru_gates: advance_gru(cell); break;
      default: advance_lstm(cell);
    }
    if (y != nullptr) std::copy_n(cell.h, hidden_, y + layer_.y_at(step, direction_, entry));
  }

  T from_input(const T* x, std::int64_t row) const {
    const T* weights = in_.w + (direction_ * rows_ + row) * layer_.input_size;
    return dot_product(x, 1, weights, layer_.input_size) + (bias_ != nullptr ? bias_[row] : 0);
  }

  T from_state(const T* h, std::int64_t row) const {
    const T* weights = in_.r + (direction_ * rows_ + row) * hidden_;
    return dot_product(h, 1, weights, hidden_) + (bias_ != nullptr ? bias_[rows_ + row] : 0);
  }

  T gate_sum(const Cell& cell, std::int64_t gate, std::int64_t unit) const {
    return from_input(cell.x, gate * hidden_ + unit) + from_state(cell.previous_h, gate * hidden_ + unit);
  }

  T clipped(T sum) const { return layer_.clip >= 0 ? std::clamp<T>(sum, -layer_.clip, layer_.clip) : sum; }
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
  const LayerInputs<T>& in_;
  const LayerOutputs<T>& out_;
  std::int64_t direction_;
  std::int64_t hidden_;
  std::int64_t rows_;
  const GateFunction* functions_;
  const T* bias_;
  const T* peepholes_;
  T* h_;
  T* c_;
  T* previous_h_;
  T* reset_h_;
};

template <class T>
void plain_layer(const PlainLayer& layer, const LayerInputs<T>& in, const LayerOutputs<T>& out, T* scratch) {
  for (std::int64_t direction = 0; direction < layer.directions; ++direction)
    LayerDirection<T>(layer, in, out, scratch, direction).run();
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
