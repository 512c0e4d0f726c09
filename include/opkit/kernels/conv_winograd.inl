// The transforms of conv_winograd.hpp, a channel to a lane. Each is applied down the columns, then along the
// rows.
//
// They are Toom-Cook's: `filter` evaluates the taps at the interpolation points and divides by the Lagrange
// denominators, `input` applies the Lagrange numerators, and `output` is the transposed evaluation.

template <int Side>
struct Winograd;

/// The points are 0, 1, -1 and infinity.
template <>
struct Winograd<2> {
  OPKIT_ALWAYS_INLINE static Vectors<4> filter(Floats g0, Floats g1, Floats g2) {
    return {g0, (g0 + g2 + g1) * 0.5F, (g0 + g2 - g1) * 0.5F, g2};
  }

  OPKIT_ALWAYS_INLINE static Vectors<4> input(const Vectors<4>& d) {
    return {d[0] - d[2], d[2] + d[1], d[2] - d[1], d[3] - d[1]};
  }

  OPKIT_ALWAYS_INLINE static Vectors<2> output(const Vectors<4>& m) {
    return {m[0] + m[1] + m[2], m[1] - m[2] + m[3]};
  }
};

/// The points are 0, a, -a, b, -b and infinity. With a b near 1 no power of a point is large, which keeps
/// rounding errors down.
template <>
struct Winograd<4> {
  static constexpr float a = 0.625F;
  static constexpr float b = 1.5F;
  static constexpr float aa = a * a;
  static constexpr float bb = b * b;

  /// x + factor y
  OPKIT_ALWAYS_INLINE static Floats plus(Floats x, float factor, Floats y) {
    return fma(broadcast(factor), y, x);
  }

  OPKIT_ALWAYS_INLINE static Vectors<6> filter(Floats g0, Floats g1, Floats g2) {
    constexpr float at_a = 1 / (2 * aa * (aa - bb));
    constexpr float at_b = 1 / (2 * bb * (bb - aa));
    const Floats even_a = plus(g0, aa, g2);
    const Floats even_b = plus(g0, bb, g2);
    return {g0 * (1 / (aa * bb)),       plus(even_a, a, g1) * at_a,  plus(even_a, -a, g1) * at_a,
            plus(even_b, b, g1) * at_b, plus(even_b, -b, g1) * at_b, g2};
  }

  OPKIT_ALWAYS_INLINE static Vectors<6> input(const Vectors<6>& d) {
    const Floats even_a = plus(d[4], -bb, d[2]);
    const Floats odd_a = plus(d[3], -bb, d[1]);
    const Floats even_b = plus(d[4], -aa, d[2]);
    const Floats odd_b = plus(d[3], -aa, d[1]);
    return {plus(even_a, -aa, plus(d[2], -bb, d[0])),
            plus(even_a, a, odd_a),
            plus(even_a, -a, odd_a),
            plus(even_b, b, odd_b),
            plus(even_b, -b, odd_b),
            plus(plus(d[5], -bb, d[3]), -aa, odd_a)};
  }

  OPKIT_ALWAYS_INLINE static Vectors<4> output(const Vectors<6>& m) {
    const Floats even_a = m[1] + m[2];
    const Floats odd_a = m[1] - m[2];
    const Floats even_b = m[3] + m[4];
    const Floats odd_b = m[3] - m[4];
    return {m[0] + even_a + even_b, plus(odd_a * a, b, odd_b), plus(even_a * aa, bb, even_b),
            plus(plus(m[5], aa * a, odd_a), bb * b, odd_b)};
  }
};

/// `Rows` by `Columns` vectors, between the two halves of a transform.
template <int Rows, int Columns>
using VectorGrid = std::array<float, std::size_t{Rows} * Columns * lanes>;

template <int Count>
OPKIT_ALWAYS_INLINE Vectors<Count> load_spaced(const float* source, std::int64_t step) {
  Vectors<Count> vectors;
#pragma GCC unroll 6
  for (int i = 0; i < Count; ++i) {
    if (i > 0) source = opaque(source + step);
    vectors[to_size(i)] = in_register(load(source));
  }
  return vectors;
}

template <int Count>
OPKIT_ALWAYS_INLINE void store_spaced(float* destination, std::int64_t step, const Vectors<Count>& vectors) {
#pragma GCC unroll 6
  for (int i = 0; i < Count; ++i) {
    if (i > 0) destination = opaque(destination + step);
    store(destination, vectors[to_size(i)]);
  }
}

/// Transforms nine vectors of taps into points that are `plane` floats apart.
template <int Side>
void transform_filter(const float* taps, float* points, std::int64_t plane) {
  constexpr int n = Side + 2;
  constexpr std::int64_t row = std::int64_t{3} * lanes;
  alignas(Floats) VectorGrid<n, 3> half;
  for (std::int64_t x = 0; x < row; x += lanes) {
    store_spaced<n>(half.data() + x, row,
                    Winograd<Side>::filter(load(taps + x), load(taps + row + x), load(taps + 2 * row + x)));
  }
  for (std::int64_t y = 0; y < n; ++y) {
    const Vectors<3> g = load_spaced<3>(half.data() + y * row, lanes);
    store_spaced<n>(points + y * n * plane, plane, Winograd<Side>::filter(g[0], g[1], g[2]));
  }
}

template <int Side>
void pack_winograd(const ConvParams& conv, const float* weights, float* packed) {
  constexpr int taps = 9;
  constexpr std::int64_t points = std::int64_t{Side + 2} * (Side + 2);
  const std::int64_t channels = conv.input_channels;
  const Panels panels(this_target, conv.output_channels);
  for (std::int64_t index = 0; index < panels.count(); ++index) {
    const Panel panel = panels[index];
    for (std::int64_t channel = 0; channel < channels; channel += lanes) {
      const std::int64_t count = lanes_for(channels - channel);
      for (std::int64_t column = 0; column < panel.columns; column += lanes) {
        alignas(Floats) VectorGrid<lanes, taps> filters;
        pack_column_vector({.depth = count * taps, .stride = channels * taps},
                           weights + ((panel.first_column + column) * channels + channel) * taps,
                           lanes_for(panel.columns - column), filters.data(), lanes);
        float* to = packed + panel.first_column * points * channels + channel * panel.padded_columns + column;
        for (std::int64_t i = 0; i < count; ++i) {
          transform_filter<Side>(filters.data() + i * taps * lanes, to + i * panel.padded_columns,
                                 channels * panel.padded_columns);
        }
      }
    }
  }
}

/// Copies a vector of channels of a patch that has `n` pixels a side, with zeros for what does not exist.
OPKIT_NOINLINE inline void gather_patch(const ConvParams& conv, const float* image, const PatchOrigin& origin,
                                        std::int64_t channel, int n, float* patch) {
  const std::int64_t channels = conv.input_channels;
  const std::int64_t width = conv.x.input;
  const std::int64_t left = conv.x.position(origin.x);
  for (std::int64_t y = conv.y.position(origin.y), end = y + n; y < end; ++y) {
    const std::int64_t line_width = y >= 0 && y < conv.y.input ? width : 0;
    for (std::int64_t x = left; x < left + n; ++x, patch += lanes) {
      const bool inside = x >= 0 && x < line_width;
      store(patch,
            inside ? load_up_to(image + (y * width + x) * channels + channel, channels - channel) : Floats{});
    }
  }
}

template <int Side>
void transform_input(const ConvParams& conv, const float* input, const PatchOrigin& origin, float* points,
                     std::int64_t plane) {
  constexpr int n = Side + 2;
  constexpr std::int64_t row = std::int64_t{n} * lanes;
  const std::int64_t channels = conv.input_channels;
  const std::int64_t line = conv.x.input * channels;
  const float* image = input + origin.image * conv.y.input * line;
  const std::int64_t top = conv.y.position(origin.y);
  const std::int64_t left = conv.x.position(origin.x);
  const bool inside = top >= 0 && top + n <= conv.y.input && left >= 0 && left + n <= conv.x.input;
  for (std::int64_t channel = 0; channel < channels; channel += lanes) {
    alignas(Floats) VectorGrid<n, n> half;
    const bool in_place = inside && channel + lanes <= channels;
    if (!in_place) gather_patch(conv, image, origin, channel, n, half.data());
    const float* patch = in_place ? image + top * line + left * channels + channel : half.data();
    const std::int64_t x_step = in_place ? channels : lanes;
    const std::int64_t y_step = in_place ? line : row;
    for (std::int64_t x = 0; x < n; ++x) {
      store_spaced<n>(half.data() + x * lanes, row,
                      Winograd<Side>::input(load_spaced<n>(patch + x * x_step, y_step)));
    }
    for (std::int64_t y = 0; y < n; ++y) {
      store_spaced<n>(points + y * n * plane + channel, plane,
                      Winograd<Side>::input(load_spaced<n>(half.data() + y * row, lanes)));
    }
  }
}

template <int Side>
void transform_output(const ConvParams& conv, const ConvOperands& operands, const PatchOrigin& origin,
                      const Panel& panel, const float* points, std::int64_t plane) {
  constexpr int n = Side + 2;
  constexpr std::int64_t row = std::int64_t{n} * lanes;
  const PixelWriter writer(conv, operands.residual, operands.output);
  const std::int64_t line = conv.x.output;
  const std::int64_t first_pixel = (origin.image * conv.y.output + origin.y) * line + origin.x;
  const std::int64_t height = std::min<std::int64_t>(Side, conv.y.output - origin.y);
  const std::int64_t width = std::min<std::int64_t>(Side, line - origin.x);
  for (std::int64_t column = 0; column < panel.columns; column += lanes) {
    const std::int64_t channel = panel.first_column + column;
    const std::int64_t count = panel.columns - column;
    const Floats bias = operands.bias != nullptr ? load_up_to(operands.bias + channel, count) : Floats{};
    alignas(Floats) VectorGrid<Side, n> half;
    for (std::int64_t x = 0; x < n; ++x) {
      store_spaced<Side>(half.data() + x * lanes, row,
                         Winograd<Side>::output(load_spaced<n>(points + x * plane + column, n * plane)));
    }
    for (std::int64_t y = 0; y < height; ++y) {
      Vectors<Side> sums = Winograd<Side>::output(load_spaced<n>(half.data() + y * row, lanes));
#pragma GCC unroll 4
      for (Floats& sum : sums) sum += bias;
      writer.write<Side>(first_pixel + y * line, width, channel, count, sums.data());
    }
  }
  for (std::int64_t y = 0; y < height; ++y) {
    float* output = operands.output + (first_pixel + y * line) * conv.output_stride() + panel.first_column;
    finish_activation(this_target, conv.activation, output, width, panel.columns, conv.output_stride());
  }
}

inline WinogradFunctions winograd_functions(ConvAlgorithm algorithm) {
  if (algorithm == ConvAlgorithm::winograd_4)
    return {pack_winograd<4>, transform_input<4>, transform_output<4>};
  return {pack_winograd<2>, transform_input<2>, transform_output<2>};
}
