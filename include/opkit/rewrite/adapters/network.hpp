// Adapters for products, recurrent layers and attention.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "opkit/ops/attention.hpp"
#include "opkit/ops/linear_attention.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/recurrent.hpp"
#include "opkit/rewrite/adapters/subgraphs.hpp"

namespace opkit::adapters {

inline Status add_zero_bias(const Gemm& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11) || b.has_input(Gemm::C)) return {};
  Gemm biased = op;
  biased.beta = 1;
  return rebuild(b, biased, with_input(b, Gemm::C, unsqueeze(scalar(b, b.input(0).dtype, 0), {0})));
}

/// Before opset 14, the steps come before the batch.
template <class Layer>
Status put_steps_first(const Layer& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(14) || op.layout == 0) return {};
  const auto swapped = [&](const Value* x) { return b.add(Transpose{.perm = {1, 0, 2}}, {x}); };
  Operands operands(b.inputs);
  for (const std::int64_t k : {Layer::X, Layer::initial_h, Layer::initial_c}) {
    if (b.has_input(k)) operands[k] = swapped(operands[k]);
  }
  Layer plain = op;
  plain.layout = 0;
  Operands results = b.add(plain, operands, std::max<std::int64_t>(b.outputs.size(), 1));
  results[Layer::Y] = b.add(Transpose{.perm = {2, 0, 1, 3}}, {results[Layer::Y]});
  for (std::int64_t k = Layer::Y_h; k < results.size(); ++k) results[k] = swapped(results[k]);
  return b.replace(results);
}

/// At opset 23 a mask of one column is broadcast. Later, a mask that is shorter than the keys is padded.
inline Status fit_mask(const Attention& op, Builder& b, OpsetChange opsets) {
  const Term mask(b, Attention::attn_mask);
  const bool goes_up = opsets.from == 23 && !opsets.lacks(24);
  if (!mask || (!goes_up && !(opsets.to == 23 && opsets.loses(24)))) return {};
  const Term key(b, Attention::K);
  const Term past(b, Attention::past_key);
  const bool fits = provably_equal(mask.dim(-1), key.dim(-2) + (past ? past.dim(-2) : 0));
  if (!goes_up) return fits ? Status() : op.decompose(b);
  if (fits || mask.dim(-1).is_known()) return {};
  const Term total = sum_of(size_along(key, -2), past ? size_along(past, -2) : Term());
  return rebuild(b, op, with_input(b, Attention::attn_mask, mask.then(Expand{}, {list_of(b, {total})})));
}

/// Token by token: in a Loop, unless there are only a few. Operands are [batch, heads, size] for each.
inline Status attend_token_by_token(const LinearAttention& op, Builder& b, OpsetChange opsets) {
  using Layer = LinearAttention;
  constexpr std::int64_t most_unrolled = 256;
  if (!opsets.lacks(27)) return {};
  const auto operand = [&](Layer::Input k) { return cast(Term(b, k), f32); };
  const auto columns = [&](Layer::Input k) {
    if (!b.has_input(k)) return Term();
    return reshape(operand(k), {0, 0, k == Layer::beta ? -1 : op.kv_num_heads, k == Layer::beta ? 1 : -1, 1});
  };
  const auto as_rows = [](Term column) { return transpose(column, {0, 1, 3, 2}); };
  const Term keys = columns(Layer::key);
  const Term values = columns(Layer::value);
  const Term decays = b.has_input(Layer::decay) ? columns(Layer::decay).then(Exp{}) : Term();
  const Term rates = columns(Layer::beta);
  const Term queries =
      reshape(operand(Layer::query), {0, 0, op.kv_num_heads, op.q_num_heads / op.kv_num_heads, -1});

  Term state = operand(Layer::past_state);
  if (!state)
    state = filled(
        list_of(b, {size_along(keys, 0), op.kv_num_heads, size_along(keys, 3), size_along(values, 3)}), f32, 0);
  const auto step = [&](Term token, Span<Term> carried) -> Terms {
    const Term key = gather(keys, 1, token);
    const Term kept = decays ? carried[0] * gather(decays, 1, token) : carried[0];
    Term value = as_rows(gather(values, 1, token));
    if (rates) value = (value - as_rows(key).then(MatMul{}, {kept})) * gather(rates, 1, token);
    const Term next = kept + key * value;
    return {next, gather(queries, 1, token).then(MatMul{}, {next}).then(Flatten{})};
  };
  Term joined;
  if (const std::int64_t count = queries.dim(1).known().value_or(0); count >= 1 && count <= most_unrolled) {
    Terms rows;
    for (std::int64_t token = 0; token < count; ++token) {
      const Terms results = step(integer(b, token), {state});
      state = results[0];
      rows.push_back(unsqueeze(results[1], {1}));
    }
    joined = concat(1, rows);
  } else {
    const Terms results = repeat(size_along(keys, 1), {state}, 1, step);
    state = results[0];
    joined = transpose(results[1], {1, 0, 2});
  }
  const Term result = op.scale != 0 ? joined * op.scale : joined / cast(size_along(keys, 3), f32).then(Sqrt{});
  return terms::replace(
      b, {cast(result, b.input(Layer::query).dtype), b.has_output(1) ? cast(state, b.output(1).dtype) : state});
}

inline constexpr std::array network{adapter<add_zero_bias>,
                                    adapter<put_steps_first<RNN>>,
                                    adapter<put_steps_first<GRU>>,
                                    adapter<put_steps_first<LSTM>>,
                                    adapter<fit_mask>,
                                    adapter<attend_token_by_token>};

}  // namespace opkit::adapters
