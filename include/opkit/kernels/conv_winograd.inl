// The transforms of conv_winograd.hpp, a channel to a lane. Each is applied down the columns, then along the
// rows.
//
// They are Toom-Cook's: `filter` evaluates the taps at the interpolation points and divides by the Lagrange
// denominators, `input` applies the Lagrange numerators, and `output` is the transposed evaluation.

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

/// With N points.
template <int N>
struct Winograd;

/// The points are 0, 1, -1 and infinity. For three taps only.
template <>
struct Winograd<4> {
  OPKIT_ALWAYS_INLINE static Vectors<4> filter(const float* taps, std::int64_t /*count*/, std::int64_t step) {
    const auto [g0, g1, g2] = load_spaced<3>(taps, step);
    return {g0, (g0 + g2 + g1) * 0.5F, (g0 + g2 - g1) * 0.5F, g2};
  }

  OPKIT_ALWAYS_INLINE static Vectors<4> input(const Vectors<4>& d) {
    return {d[0] - d[2], d[2] + d[1], d[2] - d[1], d[3] - d[1]};
  }

  template <int Side>
  OPKIT_ALWAYS_INLINE static Vectors<Side> output(const Vectors<4>& m) {
    return {m[0] + m[1] + m[2], m[1] - m[2] + m[3]};
  }
};

/// The points are 0, a, -a, b, -b and infinity. With a b near 1 no power of a point is large, which keeps
/// rounding errors down.
template <>
struct Winograd<6> {
  static constexpr float a = 0.625F;
  static constexpr float b = 1.5F;
  static constexpr float aa = a * a;
  static constexpr float bb = b * b;

  /// x + factor y
  OPKIT_ALWAYS_INLINE static Floats plus(Floats x, float factor, Floats y) {
    return fma(broadcast(factor), y, x);
  }

  OPKIT_ALWAYS_INLINE static Vectors<6> filter(const float* taps, std::int64_t count, std::int64_t step) {
    constexpr float at_a = 1 / (2 * aa * (aa - bb));
    constexpr float at_b = 1 / (2 * bb * (bb - aa));
    const Floats last = load(taps + (count - 1) * step);
    Vectors<4> at{last, last, last, last};
    for (std::int64_t i = count - 2; i >= 0; --i) {  // Horner's rule
      const Floats tap = load(taps + i * step);
      at = {plus(tap, a, at[0]), plus(tap, -a, at[1]), plus(tap, b, at[2]), plus(tap, -b, at[3])};
    }
    return {load(taps) * (1 / (aa * bb)), at[0] * at_a, at[1] * at_a, at[2] * at_b, at[3] * at_b, last};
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

  template <int Side>
  OPKIT_ALWAYS_INLINE static Vectors<Side> output(const Vectors<6>& m) {
    const Floats even_a = m[1] + m[2];
    const Floats odd_a = m[1] - m[2];
    const Floats even_b = m[3] + m[4];
    const Floats odd_b = m[3] - m[4];
    Vectors<Side> y{m[0] + even_a + even_b, plus(odd_a * a, b, odd_b)};
    if constexpr (Side > 2) y[2] = plus(even_a * aa, bb, even_b);
    if constexpr (Side > 3) y[3] = plus(odd_a * (aa * a), bb * b, odd_b);
    y[Side - 1] += m[5];
    return y;
  }
};

/// Transforms `side` by `side` vectors of taps into points that are `plane` floats apart.
template <int N>
void transform_filter(const float* taps, std::int64_t side, float* points, std::int64_t plane) {
  const std::int64_t row = side * lanes;
  alignas(Floats) VectorGrid<N, most_winograd_taps> half;
  for (std::int64_t x = 0; x < row; x += lanes) {
    store_spaced<N>(half.data() + x, row, Winograd<N>::filter(taps + x, side, row));
  }
  for (std::int64_t y = 0; y < N; ++y) {
    store_spaced<N>(points + y * N * plane, plane, Winograd<N>::filter(half.data() + y * row, side, lanes));
  }
}

inline void pack_winograd(const ConvParams& original, const float* weights, float* packed) {
  const ConvParams conv = without_stride(original);
  const std::int64_t n = winograd_patch_side(conv.algorithm);
  const auto transform = n == 4 ? transform_filter<4> : transform_filter<6>;
  const std::int64_t taps = conv.taps();
  const std::int64_t channels = conv.input_channels;
  const Panels panels(this_target, conv.output_channels);
  for (std::int64_t index = 0; index < panels.count(); ++index) {
    const Panel panel = panels[index];
    for (std::int64_t channel = 0; channel < channels; channel += lanes) {
      const std::int64_t count = lanes_for(channels - channel);
      for (std::int64_t column = 0; column < panel.columns; column += lanes) {
        const FilterBlock block{panel.first_column + column, lanes_for(panel.columns - column), channel, count};
        alignas(Floats) VectorGrid<lanes, most_winograd_taps * most_winograd_taps> filters;
        if (original.x.stride == 1) {
          pack_column_vector({.depth = count * taps, .stride = channels * taps},
                             weights + (block.first_filter * channels + channel) * taps, block.filters,
                             filters.data(), lanes);
        } else {
          fold_filters(original, weights, block, lanes, filters.data());
        }
        float* to = packed + panel.first_column * n * n * channels + channel * panel.padded_columns + column;
        for (std::int64_t i = 0; i < count; ++i) {
          transform(filters.data() + i * taps * lanes, conv.x.kernel, to + i * panel.padded_columns,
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
  const std::int64_t down = conv.y.dilation;
  const std::int64_t across = conv.x.dilation;
  const std::int64_t left = conv.x.position(origin.x);
  for (std::int64_t y = conv.y.position(origin.y), end = y + n * down; y < end; y += down) {
    const std::int64_t line_width = y >= 0 && y < conv.y.input ? width : 0;
    for (std::int64_t x = left; x < left + n * across; x += across, patch += lanes) {
      const bool inside = x >= 0 && x < line_width;
      store(patch,
            inside ? load_up_to(image + (y * width + x) * channels + channel, channels - channel) : Floats{});
    }
  }
}

template <int N>
void transform_input(const ConvParams& conv, const float* input, const PatchOrigin& origin, float* points,
                     std::int64_t plane) {
  constexpr std::int64_t row = std::int64_t{N} * lanes;
  const std::int64_t channels = conv.input_channels;
  const std::int64_t line = conv.x.input * channels;
  const float* image = input + origin.image * conv.y.input * line;
  const std::int64_t top = conv.y.position(origin.y);
  const std::int64_t left = conv.x.position(origin.x);
  const std::int64_t bottom = conv.y.position(origin.y, N - 1);
  const bool inside =
      top >= 0 && bottom < conv.y.input && left >= 0 && conv.x.position(origin.x, N - 1) < conv.x.input;
  // Lanes past the last channel are never multiplied, so they may hold whatever follows in the image.
  const std::int64_t readable = channels + (bottom + 1 < conv.y.input ? line : 0);
  for (std::int64_t channel = 0; channel < channels; channel += lanes) {
    alignas(Floats) VectorGrid<N, N> half;
    const bool in_place = inside && channel + lanes <= readable;
    if (!in_place) gather_patch(conv, image, origin, channel, N, half.data());
    const float* patch = in_place ? image + top * line + left * channels + channel : half.data();
    const std::int64_t x_step = in_place ? conv.x.dilation * channels : lanes;
    const std::int64_t y_step = in_place ? conv.y.dilation * line : row;
    for (std::int64_t x = 0; x < N; ++x) {
      store_spaced<N>(half.data() + x * lanes, row,
                      Winograd<N>::input(load_spaced<N>(patch + x * x_step, y_step)));
    }
    for (std::int64_t y = 0; y < N; ++y) {
      store_spaced<N>(points + y * N * plane + channel, plane,
                      Winograd<N>::input(load_spaced<N>(half.data() + y * row, lanes)));
    }
  }
}

/// How many of a patch's `side` outputs exist.
constexpr std::int64_t outputs_from(const ImageAxis& axis, std::int64_t first, std::int64_t side) {
  return first + (side - 1) * axis.dilation < axis.output ? side
                                                          : ceil_divide(axis.output - first, axis.dilation);
}

template <int N, int Side>
void transform_output(const ConvParams& conv, const ConvOperands& operands, const PatchOrigin& origin,
                      const Panel& panel, const float* points, std::int64_t plane) {
  constexpr std::int64_t row = std::int64_t{N} * lanes;
  const PixelWriter writer(conv, operands.residual, operands.output, conv.x.dilation);
  const std::int64_t line = conv.y.dilation * conv.x.output;
  const std::int64_t first_pixel = (origin.image * conv.y.output + origin.y) * conv.x.output + origin.x;
  const std::int64_t height = outputs_from(conv.y, origin.y, Side);
  const std::int64_t width = outputs_from(conv.x, origin.x, Side);
  for (std::int64_t column = 0; column < panel.columns; column += lanes) {
    const std::int64_t channel = panel.first_column + column;
    const std::int64_t count = panel.columns - column;
    const Floats bias = operands.bias != nullptr ? load_up_to(operands.bias + channel, count) : Floats{};
    alignas(Floats) VectorGrid<Side, N> half;
    for (std::int64_t x = 0; x < N; ++x) {
      store_spaced<Side>(
          half.data() + x * lanes, row,
          Winograd<N>::template output<Side>(load_spaced<N>(points + x * plane + column, N * plane)));
    }
    for (std::int64_t y = 0; y < height; ++y) {
      Vectors<Side> sums = Winograd<N>::template output<Side>(load_spaced<N>(half.data() + y * row, lanes));
#pragma GCC unroll 4
      for (Floats& sum : sums) sum += bias;
      writer.write<Side>(first_pixel + y * line, width, channel, count, sums.data());
    }
  }
  for (std::int64_t y = 0; y < height; ++y) {
    float* output = operands.output + (first_pixel + y * line) * conv.output_stride() + panel.first_column;
    finish_activation(this_target, conv.activation, output, width, panel.columns,
                      conv.x.dilation * conv.output_stride());
  }
}

/// `conv` has no stride.
inline WinogradTransforms winograd_transforms(const ConvParams& conv) {
  if (conv.algorithm == ConvAlgorithm::winograd_4x4) return {transform_input<4>, transform_output<4, 2>};
  if (conv.x.kernel == 3) return {transform_input<6>, transform_output<6, 4>};
  return {transform_input<6>, conv.x.kernel == 4 ? transform_output<6, 3> : transform_output<6, 2>};
}
