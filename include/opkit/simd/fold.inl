// Reduces a row of floats to one. `term` maps each vector first; results do not depend on the row's alignment.

struct Unchanged {
  OPKIT_ALWAYS_INLINE Floats operator()(Floats x) const { return x; }
};

template <Floats (*Combine)(Floats, Floats), class Term = Unchanged>
OPKIT_ALWAYS_INLINE float fold_row(const float* x, std::int64_t count, float identity, Term term = {}) {
  constexpr std::int64_t step = lanes;
  const Floats neutral = broadcast(identity);
  Vectors<4> chains{neutral, neutral, neutral, neutral};  // independent, to hide the latency of `Combine`
  std::int64_t i = 0;
  for (; i + 4 * step <= count; i += 4 * step) {
    chains[0] = Combine(chains[0], term(load(x + i)));
    chains[1] = Combine(chains[1], term(load(x + i + step)));
    chains[2] = Combine(chains[2], term(load(x + i + 2 * step)));
    chains[3] = Combine(chains[3], term(load(x + i + 3 * step)));
  }
  Floats total = Combine(Combine(chains[0], chains[1]), Combine(chains[2], chains[3]));
  for (; i + step <= count; i += step) total = Combine(total, term(load(x + i)));
  if (i < count)
    total = Combine(total, select(first_lanes(count - i), term(load_first(x + i, count - i)), neutral));
  return reduce_lanes<Combine>(total);
}

/// Sums block by block, so that the rounding error of a long row stays near that of a short one.
template <class Term = Unchanged>
float sum_row(const float* x, std::int64_t count, Term term = {}) {
  constexpr std::int64_t block = std::int64_t{256} * lanes;
  float total = 0;
  for (std::int64_t i = 0; i < count; i += block) {
    total += fold_row<add>(x + i, count - i < block ? count - i : block, 0, term);
  }
  return total;
}
