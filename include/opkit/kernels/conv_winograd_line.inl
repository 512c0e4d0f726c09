// The transforms of conv_winograd_line.hpp, a channel to a lane.

using Line = Winograd<LinePlan::points>;

/// `window` has a vector for each tap of one channel, and `packed` is that channel's row of the first piece.
inline void transform_window(const ConvParams& conv, const LinePlan& plan, const float* window, float* packed,
                             std::int64_t row_floats) {
  const std::int64_t taps = plan.y.taps * plan.x.taps;
  for (std::int64_t y = 0; y < conv.y.kernel; y += plan.y.taps) {
    for (std::int64_t x = 0; x < conv.x.kernel; x += plan.x.taps, packed += conv.input_channels * row_floats) {
      const std::int64_t present = plan.is_across ? conv.x.kernel - x : conv.y.kernel - y;
      const std::int64_t step = plan.is_across ? 1 : conv.x.kernel;
      alignas(Floats) VectorGrid<1, LinePlan::points> piece;
      for (std::int64_t tap = 0; tap < taps; ++tap)
        store(piece.data() + tap * lanes,
              tap < present ? load(window + (y * conv.x.kernel + x + tap * step) * lanes) : Floats{});
      store_spaced<LinePlan::points>(packed, plan.depth * row_floats, Line::filter(piece.data(), taps, lanes));
    }
  }
}

inline void pack_line_winograd(const ConvParams& conv, const LinePlan& plan, const float* weights,
                               float* packed) {
  const std::int64_t taps = conv.taps();
  const std::int64_t channels = conv.input_channels;
  const std::int64_t batch = LinePlan::most_taps / taps;
  const Panels panels(this_target, conv.output_channels);
  for (std::int64_t index = 0; index < panels.count(); ++index) {
    const Panel panel = panels[index];
    float* rows = packed + panel.first_column * LinePlan::points * plan.depth;
    for (std::int64_t channel = 0; channel < channels; channel += batch) {
      const std::int64_t count = std::min(batch, channels - channel);
      for (std::int64_t column = 0; column < panel.columns; column += lanes) {
        alignas(Floats) VectorGrid<1, LinePlan::most_taps> windows;
        pack_column_vector({.depth = count * taps, .stride = channels * taps},
                           weights + ((panel.first_column + column) * channels + channel) * taps,
                           lanes_for(panel.columns - column), windows.data(), lanes);
        for (std::int64_t i = 0; i < count; ++i)
          transform_window(conv, plan, windows.data() + i * taps * lanes,
                           rows + (channel + i) * panel.padded_columns + column, panel.padded_columns);
      }
    }
  }
}

/// The inputs of one piece: those of `present` exist, from `first` on and `step` floats apart.
struct LineInputs {
  const float* first;
  std::int64_t step;
  TapRange present;
};

/// The last vector spills over into the next piece, which is written later.
OPKIT_ALWAYS_INLINE void transform_piece(LineInputs inputs, std::int64_t channels, float* points,
                                         std::int64_t plane) {
  std::int64_t channel = 0;
  if (inputs.present.count() == LinePlan::points) {
    for (; channel + lanes <= channels; channel += lanes)
      store_spaced<LinePlan::points>(
          points + channel, plane,
          Line::input(load_spaced<LinePlan::points>(inputs.first + channel, inputs.step)));
  }
  for (; channel < channels; channel += lanes) {
    Vectors<LinePlan::points> pixels{};
#pragma GCC unroll 6
    for (int i = 0; i < LinePlan::points; ++i) {
      if (i >= inputs.present.begin && i < inputs.present.end)
        pixels[to_size(i)] = load_first(inputs.first + (i - inputs.present.begin) * inputs.step + channel,
                                        lanes_for(channels - channel));
    }
    store_spaced<LinePlan::points>(points + channel, plane, Line::input(pixels));
  }
}

inline void transform_line_input(const ConvParams& conv, const LinePlan& plan, const float* input,
                                 const PatchOrigin& origin, float* points) {
  const std::int64_t channels = conv.input_channels;
  const std::int64_t line = conv.x.input * channels;
  const ImageAxis& along = plan.is_across ? conv.x : conv.y;
  const ImageAxis window{.input = along.input, .kernel = LinePlan::points, .dilation = along.dilation};
  const std::int64_t step = along.dilation * (plan.is_across ? channels : line);
  for (std::int64_t down = 0; down < plan.y.pieces; ++down) {
    const std::int64_t y = conv.y.position(origin.y, down * plan.y.taps);
    for (std::int64_t across = 0; across < plan.x.pieces; ++across, points += channels) {
      const std::int64_t x = conv.x.position(origin.x, across * plan.x.taps);
      const bool meets_image = plan.is_across ? y >= 0 && y < conv.y.input : x >= 0 && x < conv.x.input;
      const TapRange present = meets_image ? window.taps_inside(plan.is_across ? x : y) : TapRange{0, 0};
      const std::int64_t start = (origin.image * conv.y.input + y) * line + x * channels + present.begin * step;
      transform_piece({present.count() > 0 ? input + start : input, step, present}, channels, points,
                      plan.input_plane);
    }
  }
}

template <int Side>
void transform_line_output(const ConvParams& conv, const LinePlan& plan, const ConvOperands& operands,
                           const PatchOrigin& origin, const Panel& panel, const float* points) {
  const std::int64_t step = plan.is_across ? conv.x.dilation : conv.y.dilation * conv.x.output;
  const std::int64_t pixels =
      plan.is_across ? outputs_from(conv.x, origin.x, Side) : outputs_from(conv.y, origin.y, Side);
  const std::int64_t first_pixel = (origin.image * conv.y.output + origin.y) * conv.x.output + origin.x;
  const PixelWriter writer(conv, operands.residual, operands.output, step);
  for (std::int64_t column = 0; column < panel.columns; column += lanes) {
    const std::int64_t channel = panel.first_column + column;
    const std::int64_t count = panel.columns - column;
    const Floats bias = operands.bias != nullptr ? load_up_to(operands.bias + channel, count) : Floats{};
    Vectors<Side> sums = Line::output<Side>(load_spaced<LinePlan::points>(points + column, plan.product_plane));
#pragma GCC unroll 4
    for (Floats& sum : sums) sum += bias;
    writer.write<Side>(first_pixel, pixels, channel, count, sums.data());
  }
  finish_activation(this_target, conv.activation,
                    operands.output + first_pixel * conv.output_stride() + panel.first_column, pixels,
                    panel.columns, step * conv.output_stride());
}

inline auto line_output_transform(const LinePlan& plan) {
  return plan.y.side * plan.x.side == 4 ? transform_line_output<4> : transform_line_output<3>;
}
