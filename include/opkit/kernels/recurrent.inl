// The cells of kernels/recurrent.hpp, for one batch entry, once per target. They overwrite their gates.

/// Gates: input, output, forget, candidate.
inline void update_lstm(const RecurrentParams& params, float* gates, float* h, float* c) {
  const std::int64_t size = params.hidden_size;
  const float* output = gates + size;
  const float* forget = gates + 2 * size;
  float* candidate = gates + 3 * size;
  activate_row(params.activations[0], gates, gates, 3 * size);
  activate_row(params.activations[1], candidate, candidate, size);
  for (std::int64_t i = 0; i < size; i += lanes) {
    const std::int64_t left = size - i;
    const Floats kept = load_up_to(forget + i, left) * load_up_to(c + i, left);
    store_up_to(c + i, fma(load_up_to(gates + i, left), load_up_to(candidate + i, left), kept), left);
  }
  activate_row(params.activations[2], c, h, size);
  for (std::int64_t i = 0; i < size; i += lanes)
    store_up_to(h + i, load_up_to(h + i, size - i) * load_up_to(output + i, size - i), size - i);
}

/// Gates: update, reset, candidate. Activates the first two and applies the reset gate: to `work`, which holds
/// the state's projection, on its way into the candidate; or else to the state, on its way into `work`.
inline void open_gru_gates(const RecurrentParams& params, float* gates, const float* h, float* work) {
  const std::int64_t size = params.hidden_size;
  float* candidate = gates + 2 * size;
  activate_row(params.activations[0], gates, gates, 2 * size);
  for (std::int64_t i = 0; i < size; i += lanes) {
    const std::int64_t left = size - i;
    const Floats reset = load_up_to(gates + size + i, left);
    if (params.cell == CellKind::gru) {
      store_up_to(work + i, reset * load_up_to(h + i, left), left);
    } else {
      store_up_to(candidate + i, fma(reset, load_up_to(work + i, left), load_up_to(candidate + i, left)), left);
    }
  }
}

inline void update_gru(const RecurrentParams& params, float* gates, float* h) {
  const std::int64_t size = params.hidden_size;
  float* candidate = gates + 2 * size;
  activate_row(params.activations[1], candidate, candidate, size);
  for (std::int64_t i = 0; i < size; i += lanes) {
    const std::int64_t left = size - i;
    const Floats update = load_up_to(gates + i, left);
    store_up_to(h + i, fma(update, load_up_to(h + i, left), (1.0F - update) * load_up_to(candidate + i, left)),
                left);
  }
}

inline void update_cell(const RecurrentParams& params, float* gates, float* h, float* c) {
  switch (params.cell) {
    case CellKind::rnn: activate_row(params.activations[0], gates, h, params.hidden_size); break;
    case CellKind::gru:
    case CellKind::gru_linear_before_reset: update_gru(params, gates, h); break;
    case CellKind::lstm: update_lstm(params, gates, h, c); break;
  }
}
