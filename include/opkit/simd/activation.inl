// Applies an `Activation`. An epilogue typically does `clamp` in registers, and leaves the other kinds to
// `activate_rows` while its tile is still in the cache.

/// The activation of a kind that is known at compile time, with its `alpha` and `beta` broadcast.
template <Activation::Kind Kind>
OPKIT_ALWAYS_INLINE Floats activate(Floats x, [[maybe_unused]] Floats alpha, [[maybe_unused]] Floats beta) {
  using K = Activation::Kind;
  if constexpr (Kind == K::clamp) return clamp(x, alpha, beta);
  if constexpr (Kind == K::leaky_relu) return select(less(x, Floats{}), alpha * x, x);
  if constexpr (Kind == K::elu) return select(less(x, Floats{}), alpha * (exp_of_negative(-abs(x)) - 1.0F), x);
  if constexpr (Kind == K::sigmoid) return sigmoid(x);
  if constexpr (Kind == K::tanh) return tanh(x);
  if constexpr (Kind == K::silu) return silu(x, alpha);
  if constexpr (Kind == K::hard_sigmoid) return clamp(fma(x, alpha, beta), Floats{}, broadcast(1.0F));
  if constexpr (Kind == K::hard_swish) return x * activate<K::hard_sigmoid>(x, alpha, beta);
  if constexpr (Kind == K::gelu) return gelu(x);
  if constexpr (Kind == K::gelu_tanh) return gelu_tanh(x);
  return x;
}

template <Activation::Kind Kind>
void activate_row_as(const Activation& activation, const float* x, float* y, std::int64_t count) {
  const Floats alpha = broadcast(activation.alpha);
  const Floats beta = broadcast(activation.beta);
  for (std::int64_t i = 0; i < count; i += lanes) {
    store_up_to(y + i, activate<Kind>(load_up_to(x + i, count - i), alpha, beta), count - i);
  }
}

using RowActivator = void (*)(const Activation& activation, const float* x, float* y, std::int64_t count);

inline RowActivator row_activator(Activation::Kind kind) {
  using K = Activation::Kind;
  switch (kind) {
    case K::none: break;
    case K::clamp: return activate_row_as<K::clamp>;
    case K::leaky_relu: return activate_row_as<K::leaky_relu>;
    case K::elu: return activate_row_as<K::elu>;
    case K::sigmoid: return activate_row_as<K::sigmoid>;
    case K::tanh: return activate_row_as<K::tanh>;
    case K::silu: return activate_row_as<K::silu>;
    case K::hard_sigmoid: return activate_row_as<K::hard_sigmoid>;
    case K::hard_swish: return activate_row_as<K::hard_swish>;
    case K::gelu: return activate_row_as<K::gelu>;
    case K::gelu_tanh: return activate_row_as<K::gelu_tanh>;
  }
  return activate_row_as<K::none>;
}

/// y = activation(x) for `count` floats. `y` may be `x`.
inline void activate_row(const Activation& activation, const float* x, float* y, std::int64_t count) {
  row_activator(activation.kind)(activation, x, y, count);
}

/// In place, on `rows` rows of `columns` floats that start `stride` floats apart.
inline void activate_rows(const Activation& activation, float* data, std::int64_t rows, std::int64_t columns,
                          std::int64_t stride) {
  if (activation.kind == Activation::Kind::none) return;
  const RowActivator apply = row_activator(activation.kind);
  for (std::int64_t row = 0; row < rows; ++row)
    apply(activation, data + row * stride, data + row * stride, columns);
}
