// The recurrence of linear attention, token by token.
#pragma once

#include <algorithm>
#include <cmath>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/linear_attention.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct LinearAttentionKernel {
  using Attention = ops::LinearAttention;
  using Ops = registry<Attention>;
  static constexpr std::string_view name = "linear_attention";
  static constexpr InputTypes types{f32, f32, f32, f32};

  struct Params {
    std::int64_t heads;  ///< Of the state.
    std::int64_t group;  ///< Query heads for each of those.
    std::int64_t key_size;
    std::int64_t value_size;
    float scale;
  };

  static Result<Params> prepare(const Attention& op, PrepareContext& ctx) {
    const Ints& state = ctx.output(1).shape;
    ctx.request_scratch<float>(state[3]);
    const float scale =
        op.scale != 0 ? op.scale : 1 / std::sqrt(static_cast<float>(std::max<std::int64_t>(state[2], 1)));
    return Params{state[1], op.q_num_heads / op.kv_num_heads, state[2], state[3], scale};
  }

  static void run(const Params& params, RunContext& ctx) {
    float* states = ctx.out<float>(1);
    if (ctx.has_input(Attention::past_state)) {
      std::copy_n(ctx.in<float>(Attention::past_state), ctx.output(1).size(), states);
    } else {
      std::fill_n(states, ctx.output(1).size(), 0.0F);
    }
    const Ints& shape = ctx.input(Attention::query).shape;
    for (std::int64_t token = 0; token < shape[0] * shape[1]; ++token) {
      for (std::int64_t head = 0; head < params.heads; ++head) {
        float* state = states + (token / shape[1] * params.heads + head) * params.key_size * params.value_size;
        step(params, ctx, token, head, state);
      }
    }
  }

 private:
  /// `result = scale * row * state`.
  static void read(const Params& params, const float* state, const float* row, float scale, float* result) {
    std::fill_n(result, params.value_size, 0.0F);
    for (std::int64_t i = 0; i < params.key_size; ++i) {
      for (std::int64_t j = 0; j < params.value_size; ++j)
        result[j] += row[i] * state[i * params.value_size + j];
    }
    for (std::int64_t j = 0; j < params.value_size; ++j) result[j] *= scale;
  }

  static void step(const Params& params, RunContext& ctx, std::int64_t token, std::int64_t head, float* state) {
    const auto [heads, group, key_size, value_size, scale] = params;
    const std::int64_t slot = token * heads + head;
    const float* key = ctx.in<float>(Attention::key) + slot * key_size;
    const float* value = ctx.in<float>(Attention::value) + slot * value_size;

    if (const auto* decay = ctx.in<float>(Attention::decay)) {
      const bool is_per_head = ctx.input(Attention::decay).shape[2] == heads;
      for (std::int64_t i = 0; i < key_size; ++i) {
        const float kept = std::exp(decay[is_per_head ? slot : slot * key_size + i]);
        for (std::int64_t j = 0; j < value_size; ++j) state[i * value_size + j] *= kept;
      }
    }
    if (const auto* beta = ctx.in<float>(Attention::beta)) {
      const float rate = beta[ctx.input(Attention::beta).shape[2] == heads ? slot : token];
      auto* correction = ctx.scratch<float>();
      read(params, state, key, 1, correction);
      for (std::int64_t j = 0; j < value_size; ++j) correction[j] = rate * (value[j] - correction[j]);
      value = correction;
    }
    for (std::int64_t i = 0; i < key_size; ++i) {
      for (std::int64_t j = 0; j < value_size; ++j) state[i * value_size + j] += key[i] * value[j];
    }
    for (std::int64_t reader = slot * group; reader < (slot + 1) * group; ++reader) {
      read(params, state, ctx.in<float>(Attention::query) + reader * key_size, scale,
           ctx.out<float>(0) + reader * value_size);
    }
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
