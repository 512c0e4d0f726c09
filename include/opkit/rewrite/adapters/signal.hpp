// Adapters for Fourier transforms and their windows, which came with opset 17.
#pragma once

#include <array>
#include <cstdint>
#include <numbers>
#include <optional>

#include "opkit/ops/matmul.hpp"
#include "opkit/ops/signal.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

inline constexpr int signals_since = 17;
inline constexpr double full_turn = 2 * std::numbers::pi;

template <class Window>
Status window_by_formula(const Window& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(signals_since)) return {};
  const DType real = op.output_datatype == f64 ? f64 : f32;
  const Term size = cast(as_scalar(Term(b, 0)), i64);
  const Term angles = cast(iota(size), real) * full_turn / cast(op.periodic ? size : size - 1, real);
  const auto [c0, c1, c2] = Window::coefficients;
  const Term window = angles.then(Cos{}) * -c1 + c0;
  return replace(b, cast(c2 == 0 ? window : window + (angles * 2).then(Cos{}) * c2, op.output_datatype));
}

/// As products with the Fourier basis, which a runtime folds if the length is constant.
inline Status transform_by_products(const DFT& op, Builder& b, std::int64_t axis) {
  const Term signal(b, DFT::input);
  const std::optional<std::int64_t> part_count = signal.dim(-1).known();
  if (!part_count) return unsupported("it is not known whether the signal is real");
  const DType real = signal.dtype() == f64 ? f64 : f32;
  const Term given = b.has_input(DFT::dft_length) ? cast(as_scalar(Term(b, DFT::dft_length)), i64) : Term();
  const Term size = size_along(signal, axis);
  const Term length = given ? given : op.gives_real_signal() ? (size - 1) * 2 : size;
  const Term half = length / 2 + 1;
  const Term x = cast(given ? slice(signal, axis, 0, op.gives_real_signal() ? half : length) : signal, real);

  const Term rows = unsqueeze(iota(size_along(x, axis)), {1});
  const Term turns = (rows * iota(op.onesided && !op.inverse ? half : length)).then(Mod{}, {length});
  const Term angles = cast(turns, real) * (op.inverse ? full_turn : -full_turn) / cast(length, real);
  // Each bin of half a spectrum stands for its mirror image too, unless it is its own.
  const Term copies =
      op.gives_real_signal() ? cast((rows * 2).then(Mod{}, {length}) > 0, real) + 1 : scalar(b, real, 1);
  const auto weighted = [&](Term basis) { return op.inverse ? basis * (copies / cast(length, real)) : basis; };
  const Term cosines = weighted(angles.then(Cos{}));
  const Term sines = weighted(angles.then(Sin{}));

  const std::int64_t rank = signal.rank() - 1;
  const Ints order = swap_with_last(axis, rank);
  const auto reordered = [&](Term y) { return axis == rank - 1 ? y : transpose(y, order); };
  const auto times = [&](std::int64_t part, Term basis) {
    return reordered(gather(x, rank, part)).then(MatMul{}, {basis});
  };
  const auto as_part = [&](Term y) { return cast(unsqueeze(reordered(y), {rank}), signal.dtype()); };
  const Term first = as_part(*part_count == 1 ? times(0, cosines) : times(0, cosines) - times(1, sines));
  if (op.gives_real_signal()) return replace(b, first);
  return replace(
      b,
      concat(rank, {first, as_part(*part_count == 1 ? times(0, sines) : times(0, sines) + times(1, cosines))}));
}

/// For an axis that is known only at run time: those on either side of it are merged.
inline Status transform_middle_axis(const DFT& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(20) || !b.has_input(DFT::axis) || b.integer(DFT::axis)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, DFT::input);
  const Term axis = wrapped(as_scalar(Term(b, DFT::axis)), x.rank());
  const Term shape = x.then(Shape{.end = -1});
  const Term merged = reshaped(x, concat(0, {sizes_around(shape, axis), list_of(b, {size_along(x, -1)})}));
  const Term y = merged.then(op, {Term(b, DFT::dft_length), scalar(b, i64, 1)});
  const Term sizes = where(is_equal(ints(b, leading_axes(x.rank() - 1)), axis), size_along(y, 1), shape);
  return replace(b, reshaped(y, concat(0, {sizes, list_of(b, {size_along(y, -1)})})));
}

/// Before opset 20 the axis is an attribute, and 1 by default.
inline Status transform_along_stated_axis(const DFT& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(20)) return {};
  const std::optional<std::int64_t> axis = b.has_input(DFT::axis) ? b.integer(DFT::axis) : DFT::default_axis;
  if (!axis) return {};
  if (!opsets.lacks(signals_since))
    return b.has_input(DFT::axis) ? Status()
                                  : rebuild(b, op, with_input(b, DFT::axis, scalar(b, i64, DFT::default_axis)));
  OPKIT_TRY(expect_known_ranks(b));
  return transform_by_products(op, b, wrap_axis(*axis, b.input(0).rank()));
}

inline Status transform_frames(const STFT& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(signals_since)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term signal = b.input(0).rank() == 2 ? unsqueeze(Term(b, 0), {2}) : Term(b, 0);
  const Term window(b, STFT::window);
  const Term step = cast(as_scalar(Term(b, STFT::frame_step)), i64);
  const Term length = window                            ? size_along(window, 0)
                      : b.has_input(STFT::frame_length) ? cast(as_scalar(Term(b, STFT::frame_length)), i64)
                                                        : size_along(signal, 1);
  const Term starts = iota((size_along(signal, 1) - length) / step + 1) * step;
  const Term frames = gather(signal, 1, unsqueeze(starts, {1}) + iota(length));
  return replace(b, (window ? frames * unsqueeze(window, {1}) : frames).then(DFT{.onesided = op.onesided}));
}

/// ONNX spaces the corners by the number of corners and not of gaps, and rounds each down to a bin.
inline Status mel_by_formula(const MelWeightMatrix& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(signals_since)) return {};
  constexpr double knee_hertz = 700;
  const auto operand = [&](MelWeightMatrix::Input k, DType dtype) {
    return cast(as_scalar(Term(b, k)), dtype);
  };
  const auto pitch = [&](MelWeightMatrix::Input k) { return (operand(k, f64) / knee_hertz + 1).then(Log{}); };
  const Term bands = operand(MelWeightMatrix::num_mel_bins, i64);
  const Term length = operand(MelWeightMatrix::dft_length, i64);
  const Term low = pitch(MelWeightMatrix::lower_edge_hertz);
  const Term step = (pitch(MelWeightMatrix::upper_edge_hertz) - low) / cast(bands + 2, f64);
  const Term hertz = ((cast(iota(bands + 2), f64) * step + low).then(Exp{}) - 1) * knee_hertz;
  const Term corners =
      cast(cast(hertz * cast(length + 1, f64) / operand(MelWeightMatrix::sample_rate, f64), i64), f64);

  const Term bins = unsqueeze(cast(iota(length / 2 + 1), f64), {1});
  const Term peaks = slice(corners, 0, 1, bands + 1);
  const Term starts = slice(corners, 0, 0, bands);
  const Term ends = slice(corners, 0, 2, bands + 2);
  const Term rising = where(bins < peaks, (bins - starts) / (peaks - starts), 1);
  const Term weights = where(bins > peaks, (ends - bins) / (ends - peaks), rising);
  return replace(b, cast(larger(weights, 0), op.output_datatype));
}

inline constexpr std::array signals{adapter<mel_by_formula>,
                                    adapter<window_by_formula<HannWindow>>,
                                    adapter<window_by_formula<HammingWindow>>,
                                    adapter<window_by_formula<BlackmanWindow>>,
                                    adapter<transform_middle_axis>,
                                    adapter<transform_along_stated_axis>,
                                    adapter<transform_frames>};

}  // namespace opkit::adapters
