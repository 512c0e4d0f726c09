// The loops of kernels/elementwise_chain.hpp, once per target.

/// A term's elements in one block. With a stride of 0 they are all the first.
struct BlockTerm {
  const float* first;
  std::int64_t stride;
};

/// Writes what an input holds for `count` results from number `begin` on. It stores whole vectors, since
/// partial ones are slow and each run overwrites the excess of the last.
inline void spell_out(const FormulaInput& input, const float* x, std::int64_t begin, std::int64_t count,
                      float* y) {
  const std::int64_t length = input.run.size;
  const bool is_spread = input.run.first_stride == 0;
  LoopCursor run(input.runs, begin / length);
  for (std::int64_t column = begin % length; count > 0; column = 0, run.advance()) {
    const std::int64_t part = std::min(length - column, count);
    const float* source = x + run.first();
    for (std::int64_t i = 0; i < part; i += lanes)
      store(y + i, is_spread ? broadcast(*source) : load_up_to(source + column + i, part - i));
    y += part;
    count -= part;
  }
}

/// `buffered` says where in the input's period `buffer` starts, and is negative unless that holds a whole
/// block.
inline BlockTerm read_block(const FormulaParams& params, const FormulaInput& input, const float* x,
                            std::int64_t begin, std::int64_t count, float* buffer, std::int64_t& buffered) {
  const std::int64_t length = input.run.size;
  const std::int64_t stride = input.run.first_stride;
  if (begin + count <= length) return {x + begin * stride, stride};
  if (const std::int64_t column = begin % length; column + count <= length)
    return {x + LoopCursor(input.runs, begin / length).first() + column * stride, stride};
  const std::int64_t phase = begin % input.period;
  if (phase != buffered) {
    spell_out(input, x, begin, count, buffer);
    buffered = count == params.block ? phase : -1;
  }
  return {buffer, 1};
}

OPKIT_ALWAYS_INLINE BlockTerm take_formula_step(const FormulaStep& step, const BlockTerm* terms,
                                                std::int64_t count, float* y) {
  const BlockTerm a = terms[step.terms[0].slot];
  const BlockTerm b = terms[step.terms[to_size(step.arity() - 1)].slot];
  const std::int64_t stride = a.stride | b.stride;
  if (stride == 0) count = 1;
  switch (step.kind) {
    case FormulaStep::Kind::activation: activate_row(step.activation, a.first, y, count); break;
    case FormulaStep::Kind::math: math_row_of(step.math)(a.first, y, count); break;
    case FormulaStep::Kind::binary:
      binary_row_of(step.binary)({count, a.stride, b.stride}, a.first, b.first, y);
      break;
  }
  return {y, stride};
}

/// The results from number `begin` up to `end`.
inline void compute_formula(const FormulaParams& params, const float* const* inputs, float* y, float* scratch,
                            std::int64_t begin, std::int64_t end) {
  std::array<BlockTerm, FormulaTerm::max_inputs + FormulaTerm::max_steps> terms;
  std::array<std::int64_t, FormulaTerm::max_inputs> buffered;
  buffered.fill(-1);
  while (begin < end) {
    const std::int64_t count = std::min({params.block, end - begin, params.row - begin % params.row});
    float* buffer = scratch;
    for (std::size_t k = 0; k < to_size(params.input_count); ++k, buffer += FormulaParams::buffer_size)
      terms[k] = read_block(params, params.inputs[k], inputs[k], begin, count, buffer, buffered[k]);
    const std::int64_t last = params.step_count - 1;
    for (std::int64_t k = 0; k <= last; ++k) {
      float* results = k < last ? buffer + k * FormulaParams::buffer_size : y + begin;
      terms[FormulaTerm::result(k).slot] =
          take_formula_step(params.steps[to_size(k)], terms.data(), count, results);
    }
    begin += count;
  }
}
