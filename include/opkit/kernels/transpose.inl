// The loops of kernels/transpose.hpp, once per target.

/// `y[column * y_stride + row] = x[row * x_stride + column]`.
inline void transpose_matrix(const float* x, std::int64_t x_stride, float* y, std::int64_t y_stride,
                             std::int64_t rows, std::int64_t columns) {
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
