// The loop of pool.hpp.

/// Takes the parameters by value, since a store of bytes could otherwise change them.
inline void max_pool_line(BytePoolParams params, const std::uint8_t* image, std::int64_t y,
                          std::uint8_t* output) {
  const std::int64_t channels = params.channels;
  const TapRange rows = params.y.taps_inside(y);
  for (std::int64_t x = 0; x < params.x.output; ++x) {
    const TapRange columns = params.x.taps_inside(x);
    for (std::int64_t c = 0; c < channels; c += vector_bytes) {
      Bytes highest{};
      for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        const std::uint8_t* line = image + params.y.position(y, row) * params.x.input * channels;
        for (std::int64_t column = columns.begin; column < columns.end; ++column) {
          const Bytes tap = load_bytes_up_to(line + params.x.position(x, column) * channels + c, channels - c);
          highest = max_bytes(highest, tap ^ params.flip);
        }
      }
      store_bytes_up_to(output + x * channels + c, highest ^ params.flip, channels - c);
    }
  }
}
