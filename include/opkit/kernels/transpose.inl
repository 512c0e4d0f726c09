// The loops of kernels/transpose.hpp, once per target.

/// A few rows into consecutive memory, such as the colours of an image: far fewer shuffles than whole tiles
/// take.
template <int Rows>
void interleave_rows(const float* x, std::int64_t x_stride, float* y, std::int64_t columns) {
  for (std::int64_t column = 0; column < columns; column += lanes) {
    const std::int64_t width = lanes_for(columns - column);
    Vectors<Rows> rows;
#pragma GCC unroll 3
    for (int row = 0; row < Rows; ++row) rows[to_size(row)] = load_up_to(x + row * x_stride + column, width);
#pragma GCC unroll 3
    for (int first = 0; first < Rows * lanes; first += lanes) {
      if (first >= width * Rows) break;
      const Ints places = lane_indices() + first;
      Floats mixed = permute(rows[0], places / Rows);
#pragma GCC unroll 3
      for (int row = 1; row < Rows; ++row) {
        const Mask is_from_row = equal(to_floats(places % Rows), to_floats(broadcast_int(row)));
        mixed = select(is_from_row, permute(rows[to_size(row)], places / Rows), mixed);
      }
      store_up_to(y + column * Rows + first, mixed, width * Rows - first);
    }
  }
}

/// `y[column * y_stride + row] = x[row * x_stride + column]`.
inline void transpose_matrix(const float* x, std::int64_t x_stride, float* y, std::int64_t y_stride,
                             std::int64_t rows, std::int64_t columns) {
  if constexpr (lanes > 4) {
    if (y_stride == rows && (rows == 2 || rows == 3)) {
      (rows == 2 ? interleave_rows<2> : interleave_rows<3>)(x, x_stride, y, columns);
      return;
    }
  }
  for (std::int64_t row = 0; row < rows; row += lanes) {
    const std::int64_t height = lanes_for(rows - row);
    for (std::int64_t column = 0; column < columns; column += lanes) {
      const std::int64_t width = lanes_for(columns - column);
      Tile tile;
#pragma GCC unroll 16
      for (std::int64_t i = 0; i < lanes; ++i) {
        tile[to_size(i)] = i < height ? load_up_to(x + (row + i) * x_stride + column, width) : Floats{};
      }
      transpose(tile);
#pragma GCC unroll 16
      for (std::int64_t i = 0; i < lanes; ++i) {
        if (i < width) store_up_to(y + (column + i) * y_stride + row, tile[to_size(i)], height);
      }
    }
  }
}
