// The packers of gemm_pack.hpp.

inline void pack_rows(const MatrixSource& matrix, const float* source, float* packed) {
  // A few rows at a time through all panels, so that both matrices are walked in long runs.
  constexpr std::int64_t band = 16;
  const Panels panels(this_target, matrix.columns);
  for (std::int64_t first = 0; first < matrix.depth; first += band) {
    const std::int64_t last = std::min(first + band, matrix.depth);
    for (std::int64_t index = 0; index < panels.count(); ++index) {
      const Panel panel = panels[index];
      for (std::int64_t k = first; k < last; ++k) {
        const float* from = source + k * matrix.stride + panel.first_column;
        float* to = packed + panel.first_column * matrix.depth + k * panel.padded_columns;
        for (std::int64_t i = 0; i < panel.columns; i += lanes)
          store(to + i, load_up_to(from + i, panel.columns - i));
      }
    }
  }
}

/// The transpose of a block of at most `lanes` by `lanes` floats, padded with zeros.
OPKIT_NOINLINE inline void load_transposed(const float* source, std::int64_t stride, std::int64_t rows,
                                           std::int64_t columns, Tile& square) {
  for (int row = 0; row < lanes; ++row) {
    square[to_size(row)] = row < rows ? load_first(source + row * stride, columns) : Floats{};
  }
  transpose(square);
}

/// Packs one vector's worth of columns into rows that are `packed_stride` apart.
inline void pack_column_vector(const MatrixSource& matrix, const float* source, std::int64_t columns,
                               float* packed, std::int64_t packed_stride) {
  const std::int64_t taps = matrix.taps;
  const std::int64_t tap_stride = matrix.depth / taps * packed_stride;
  std::int64_t tap = 0;
  for (std::int64_t k = 0; k < matrix.depth; k += lanes) {
    const std::int64_t count = lanes_for(matrix.depth - k);
    Tile square;
    load_transposed(source + k, matrix.stride, columns, count, square);
    for (std::int64_t i = 0; i < count; ++i) {
      store(packed + tap * tap_stride, square[to_size(i)]);
      if (++tap == taps) {
        tap = 0;
        packed += packed_stride;
      }
    }
  }
}

inline void pack_columns(const MatrixSource& matrix, const float* source, float* packed) {
  const Panels panels(this_target, matrix.columns);
  for (std::int64_t index = 0; index < panels.count(); ++index) {
    const Panel panel = panels[index];
    for (std::int64_t i = 0; i < panel.columns; i += lanes) {
      pack_column_vector(matrix, source + (panel.first_column + i) * matrix.stride,
                         lanes_for(panel.columns - i), packed + panel.first_column * matrix.depth + i,
                         panel.padded_columns);
    }
  }
}
