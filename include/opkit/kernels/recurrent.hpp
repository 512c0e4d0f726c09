// One direction of an RNN, GRU or LSTM layer, with ONNX's order of gates.
//
// The inputs of many steps are projected in one matrix product. Each step then adds the product of the state
// with weights that stay in the cache, and applies the cell to gates that are still in the nearest one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/kernels/gemm.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

enum class CellKind : std::uint8_t {
  rnn,
  gru,                      ///< the reset gate acts on the state
  gru_linear_before_reset,  ///< the reset gate acts on the state's projection
  lstm,
};

/// Strides of a [step, batch, column] operand, in floats.
struct StepStrides {
  std::int64_t step = 0;
  std::int64_t batch = 0;
};

/// Only `steps` may be zero.
struct RecurrentParams {
  simd::Target target = simd::Target::portable;
  CellKind cell = CellKind::lstm;
  bool reverse = false;
  std::array<simd::Activation, 3> activations{};  ///< ONNX's f, g and h, as many as the cell has
  std::int64_t steps = 1;
  std::int64_t batch = 1;
  std::int64_t input_size = 1;
  std::int64_t hidden_size = 1;
  StepStrides x{}, y{};
  std::int64_t state_stride = 0;  ///< between batch entries of the initial and final states
};

/// In place of the float products of an LSTM, for weights of another kind. Gates are [step, batch, column].
class GateProducts {
 public:
  /// Sets the gates of `count` steps to their inputs' share, with the biases.
  virtual void project_inputs(std::int64_t first, std::int64_t count, float* gates) const = 0;
  /// Adds the share of a [batch, hidden] state to the gates of one step.
  virtual void add_state(const float* state, float* gates) const = 0;

 protected:
  ~GateProducts() = default;
};

/// It has either the first two or `products`. The others are optional.
struct RecurrentOperands {
  const float* x = nullptr;
  const float* packed = nullptr;          ///< from `pack_recurrent`
  const std::int32_t* lengths = nullptr;  ///< past its length, an entry keeps its state and yields zeros
  const float* initial_h = nullptr;
  const float* initial_c = nullptr;
  float* y = nullptr;
  float* final_h = nullptr;
  float* final_c = nullptr;
  const GateProducts* products = nullptr;
};

/// Where things lie in the packed weights and in scratch, in floats.
struct RecurrentLayout {
  explicit constexpr RecurrentLayout(const RecurrentParams& params)
      : is_gru(params.cell == CellKind::gru || params.cell == CellKind::gru_linear_before_reset),
        gates((is_gru                          ? 3
               : params.cell == CellKind::lstm ? 4
                                               : 1) *
              params.hidden_size),
        direct_gates(is_gru ? gates - params.hidden_size : gates),
        state_weights(packed_matrix_size(params.target, params.input_size, gates)),
        candidate_weights(state_weights + packed_matrix_size(params.target, params.hidden_size, direct_gates)),
        bias(candidate_weights + packed_matrix_size(params.target, params.hidden_size, gates - direct_gates)),
        candidate_bias(bias + gates),
        packed_size(round_up(candidate_bias + params.hidden_size, simd::floats_per_line)),
        chunk_steps(std::min(params.steps, ceil_divide(RowBlock::max_rows, params.batch))),
        state_size(round_up(params.batch * params.hidden_size, simd::floats_per_line)),
        scratch_size(2 * state_size + chunk_steps * params.batch * gates) {}

  bool is_gru;
  std::int64_t gates;         ///< columns of all gates
  std::int64_t direct_gates;  ///< those that simply add the state's projection: all but a GRU's candidate
  std::int64_t state_weights;
  std::int64_t candidate_weights;
  std::int64_t bias;
  std::int64_t candidate_bias;
  std::int64_t packed_size;
  std::int64_t chunk_steps;  ///< how many steps' inputs are projected at a time
  std::int64_t state_size;
  std::int64_t scratch_size;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/recurrent.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Packs one direction of ONNX's W, R and optional B. The result depends on neither the steps nor the batch.
inline void pack_recurrent(const RecurrentParams& params, const float* w, const float* r, const float* b,
                           float* packed) {
  const RecurrentLayout layout(params);
  const std::int64_t hidden = params.hidden_size;
  pack_matrix(params.target, {params.input_size, layout.gates, params.input_size, true}, w, packed);
  pack_matrix(params.target, {hidden, layout.direct_gates, hidden, true}, r, packed + layout.state_weights);
  if (layout.is_gru) {
    pack_matrix(params.target, {hidden, hidden, hidden, true}, r + layout.direct_gates * hidden,
                packed + layout.candidate_weights);
  }
  std::fill(packed + layout.bias, packed + layout.packed_size, 0.0F);
  if (b == nullptr) return;
  std::copy_n(b, layout.gates, packed + layout.bias);
  const float* state_bias = b + layout.gates;
  for (std::int64_t i = 0; i < layout.direct_gates; ++i) packed[layout.bias + i] += state_bias[i];
  std::copy(state_bias + layout.direct_gates, state_bias + layout.gates, packed + layout.candidate_bias);
}

class RecurrentRun {
 public:
  RecurrentRun(const RecurrentParams& params, const RecurrentOperands& operands, float* scratch,
               Executor& executor)
      : params_(params),
        operands_(operands),
        layout_(params),
        executor_(executor),
        h_(scratch),
        c_(h_ + layout_.state_size),
        projections_(c_ + layout_.state_size) {}

  void run() {
    load_state(operands_.initial_h, h_);
    load_state(operands_.initial_c, c_);
    for (std::int64_t done = 0; done < params_.steps; done += layout_.chunk_steps) {
      const std::int64_t count = std::min(layout_.chunk_steps, params_.steps - done);
      const std::int64_t first = params_.reverse ? params_.steps - done - count : done;
      project_inputs(first, count);
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t index = params_.reverse ? count - 1 - i : i;
        take_step(first + index, projections_ + index * params_.batch * layout_.gates);
      }
    }
    store_state(h_, operands_.final_h);
    store_state(c_, operands_.final_c);
  }

 private:
  std::int64_t length(std::int64_t entry) const {
    return operands_.lengths != nullptr ? operands_.lengths[entry] : params_.steps;
  }

  void load_state(const float* source, float* state) const {
    const std::int64_t hidden = params_.hidden_size;
    std::fill_n(state, params_.batch * hidden, 0.0F);
    for (std::int64_t entry = 0; source != nullptr && entry < params_.batch; ++entry) {
      // As in ONNX Runtime, an empty sequence ends in zeros whatever its initial state.
      if (length(entry) > 0) std::copy_n(source + entry * params_.state_stride, hidden, state + entry * hidden);
    }
  }

  void store_state(const float* state, float* destination) const {
    if (destination == nullptr) return;
    const std::int64_t hidden = params_.hidden_size;
    for (std::int64_t entry = 0; entry < params_.batch; ++entry)
      std::copy_n(state + entry * hidden, hidden, destination + entry * params_.state_stride);
  }

  void project_inputs(std::int64_t first, std::int64_t count) {
    if (operands_.products != nullptr) return operands_.products->project_inputs(first, count, projections_);
    multiply_pixels({.target = params_.target,
                     .height = count,
                     .width = params_.batch,
                     .a_steps = {.x = params_.x.batch, .y = params_.x.step},
                     .c_steps = {.x = layout_.gates, .y = params_.batch * layout_.gates},
                     .pattern = {.run = params_.input_size},
                     .columns = layout_.gates},
                    {.a = operands_.x + first * params_.x.step,
                     .packed_b = operands_.packed,
                     .bias = operands_.packed + layout_.bias,
                     .c = projections_},
                    executor_);
  }

  /// The product of a [batch, hidden] state with some of the weights.
  void project_state(const GemmOperands& operands, std::int64_t columns, std::int64_t stride) {
    // In multiply-adds: a shorter step is over before help comes.
    constexpr std::int64_t least_shared_work = 1 << 19;
    const std::int64_t hidden = params_.hidden_size;
    SerialExecutor serial;
    gemm({params_.target, params_.batch, columns, hidden, hidden, stride, stride}, operands,
         params_.batch * columns * hidden >= least_shared_work ? executor_ : serial);
  }

  /// Adds the state's share to each candidate of a GRU, which has no other use for `c_`.
  void prepare_candidates(float* gates) {
    const std::int64_t hidden = params_.hidden_size;
    const auto open = OPKIT_DISPATCH(params_.target, open_gru_gates);
    GemmOperands product{.a = h_,
                         .packed_b = operands_.packed + layout_.candidate_weights,
                         .bias = operands_.packed + layout_.candidate_bias,
                         .c = c_};
    if (params_.cell == CellKind::gru_linear_before_reset) project_state(product, hidden, hidden);
    for (std::int64_t entry = 0; entry < params_.batch; ++entry)
      open(params_, gates + entry * layout_.gates, h_ + entry * hidden, c_ + entry * hidden);
    if (params_.cell == CellKind::gru) {
      product.a = c_;
      product.residual = product.c = gates + layout_.direct_gates;
      project_state(product, hidden, layout_.gates);
    }
  }

  void add_state(float* gates) {
    if (operands_.products != nullptr) return operands_.products->add_state(h_, gates);
    project_state(
        {.a = h_, .packed_b = operands_.packed + layout_.state_weights, .residual = gates, .c = gates},
        layout_.direct_gates, layout_.gates);
  }

  void take_step(std::int64_t step, float* gates) {
    const std::int64_t hidden = params_.hidden_size;
    add_state(gates);
    if (layout_.is_gru) prepare_candidates(gates);
    const auto update = OPKIT_DISPATCH(params_.target, update_cell);
    for (std::int64_t entry = 0; entry < params_.batch; ++entry) {
      const bool is_live = step < length(entry);
      float* h = h_ + entry * hidden;
      if (is_live) update(params_, gates + entry * layout_.gates, h, c_ + entry * hidden);
      if (operands_.y == nullptr) continue;
      float* y = operands_.y + step * params_.y.step + entry * params_.y.batch;
      if (is_live) {
        std::copy_n(h, hidden, y);
      } else {
        std::fill_n(y, hidden, 0.0F);
      }
    }
  }

  const RecurrentParams& params_;
  const RecurrentOperands& operands_;
  RecurrentLayout layout_;
  Executor& executor_;
  float* h_;
  float* c_;
  float* projections_;
};

/// `scratch` has `RecurrentLayout(params).scratch_size` floats.
inline void run_recurrent(const RecurrentParams& params, const RecurrentOperands& operands, float* scratch,
                          Executor& executor) {
  RecurrentRun(params, operands, scratch, executor).run();
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
