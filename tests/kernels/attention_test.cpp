#include "opkit/kernels/attention.hpp"

#include <cfloat>

#include "kernels/float_checks.hpp"

namespace opkit::test {
namespace {

using kernels::AttentionParams;

/// Q and Y hold their heads side by side, as projections do; K and V one after another, as a cache does.
AttentionParams problem(std::int64_t queries, std::int64_t keys, std::int64_t key_size,
                        std::int64_t value_size) {
  constexpr std::int64_t heads = 3;
  return {.scale = 0.3F,
          .batch = 2,
          .heads = heads,
          .queries = queries,
          .keys = keys,
          .key_size = key_size,
          .value_size = value_size,
          .q = {queries * heads * key_size, key_size, heads * key_size},
          .k = {heads * keys * key_size, keys * key_size, key_size},
          .v = {heads * keys * value_size, keys * value_size, value_size},
          .mask = {queries * keys, 0, keys},
          .y = {queries * heads * value_size, value_size, heads * value_size}};
}

void add_exact_row(const AttentionParams& p, const kernels::AttentionOperands& in, std::int64_t batch,
                   std::int64_t head, std::int64_t row, std::vector<double>& y) {
  std::vector<double> weights;
  double total = 0;
  for (std::int64_t key = 0; key < p.keys; ++key) {
    double score = 0;
    for (std::int64_t i = 0; i < p.key_size; ++i)
      score += double{in.q[p.q.at(batch, head, row) + i]} * in.k[p.k.at(batch, head, key) + i];
    total += weights.emplace_back(
        std::exp(score * p.scale + (in.mask != nullptr ? in.mask[p.mask.at(batch, head, row) + key] : 0)));
  }
  for (std::int64_t key = 0; key < p.keys; ++key) {
    for (std::int64_t i = 0; i < p.value_size; ++i)
      y[to_size(p.y.at(batch, head, row) + i)] +=
          weights[to_size(key)] / total * in.v[p.v.at(batch, head, key) + i];
  }
}

void check_attention(AttentionParams params, bool masked) {
  const FloatArray q = FloatArray::random(params.q.at(params.batch, 0, 0), 1, 2);
  const FloatArray k = FloatArray::random(params.k.at(params.batch, 0, 0), 2, 2);
  const FloatArray v = FloatArray::random(params.v.at(params.batch, 0, 0), 3, 1);
  FloatArray mask = FloatArray::random(params.mask.at(params.batch, 0, 0), 4);
  for (std::int64_t i = 0; i < mask.size(); i += 3) {
    if (i % params.keys != 0) mask[i] = i % 2 == 0 ? -INFINITY : -FLT_MAX;
  }
  kernels::AttentionOperands operands{q.data(), k.data(), v.data(), masked ? mask.data() : nullptr};
  std::vector<double> expected(to_size(params.y.at(params.batch, 0, 0)));
  for (std::int64_t head = 0; head < params.batch * params.heads; ++head) {
    for (std::int64_t row = 0; row < params.queries; ++row)
      add_exact_row(params, operands, head / params.heads, head % params.heads, row, expected);
  }
  check_kernel(expected, 2e-6, [&](simd::Target target, float* y, Executor& executor) {
    params.target = target;
    operands.y = y;
    FloatArray scratch(executor.workers() * kernels::AttentionWorker::scratch_size(params));
    kernels::attend(params, operands, scratch.data(), executor);
  });
}

TEST_CASE("attention matches its definition, with packed keys and without") {
  for (const bool masked : {false, true}) {
    for (const std::int64_t queries : {1, 2, 3}) {
      for (const std::int64_t keys : awkward_lengths) check_attention(problem(queries, keys, 19, 16), masked);
    }
    check_attention(problem(1, 9, 32, 5), masked);
    check_attention(problem(101, 70, 8, 21), masked);  // several blocks of queries, split among threads
  }
}

}  // namespace
}  // namespace opkit::test
