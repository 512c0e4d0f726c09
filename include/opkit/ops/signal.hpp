// Fourier transforms, and the windows and filter banks that go with them.
// A signal's last axis holds one real number, or the two parts of a complex one.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/lists.hpp"

namespace opkit::ops {

/// The spectrum of a real signal is symmetric, so this many bins say everything.
inline Dim onesided_bins(Dim length) { return floor_divide(length, 2) + 1; }

inline Status expect_signal_parts(InferContext& ctx, std::int64_t least, std::int64_t most) {
  constexpr std::string_view complaint = "the signal is {}, expected a last axis of {}";
  const std::string_view sizes = least != most ? "1 or 2" : (least == 1 ? "1" : "2");
  const Type& signal = ctx.input(0);
  OPKIT_TRY(ctx.require(at_least(signal.dim(-1), least), complaint, signal, sizes));
  return ctx.require(at_most(signal.dim(-1), most), complaint, signal, sizes);
}

struct DFT final {
  static constexpr std::string_view name = "DFT";
  enum Input : std::uint8_t { input, dft_length, axis };
  static constexpr std::int64_t default_axis = -2;

  bool inverse = false;
  bool onesided = false;  ///< From a real signal to half a spectrum or, with `inverse`, back.

  void describe(Schema& s) {
    s.since(17);
    const TypeVar t = s.type(floats | bf16);
    s.input("input", t);
    s.input("dft_length", indices).optional();
    s.input("axis", i64).optional().attribute_before(20);
    s.output("output", t);
    s.attribute("inverse", inverse);
    s.attribute("onesided", onesided);
  }

  Status upgrade(const SourceNode& written, Builder& b) {
    if (written.opset < 20 && !b.has_input(axis)) b.set_input(axis, b.add_integer(1));
    return {};
  }

  bool gives_real_signal() const { return onesided && inverse; }

  /// Without `dft_length`, for an input axis of this size.
  Dim default_length(Dim size) const { return gives_real_signal() ? 2 * (size - 1) : size; }

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(input);
    OPKIT_TRY(expect_rank_at_least(ctx, input, 2));
    OPKIT_TRY(expect_signal_parts(ctx, gives_real_signal() ? 2 : 1, onesided && !inverse ? 1 : 2));
    OPKIT_TRY(expect_one_element(ctx, dft_length));
    OPKIT_TRY(expect_one_element(ctx, axis));
    Dims result = x.dims;
    result.back() = gives_real_signal() ? 1 : 2;

    const std::optional<std::int64_t> written = ctx.has_input(axis) ? ctx.integer(axis) : default_axis;
    if (!written) {
      if (onesided || ctx.has_input(dft_length)) {
        for (std::int64_t k = 0; k + 1 < x.rank(); ++k) result[k] = Dim::invalid();
      }
      return ctx.set_shape(0, result);
    }
    OPKIT_TRY_ASSIGN(const std::int64_t along, resolve_axis(*written, x.rank()));
    if (along == x.rank() - 1) return invalid("axis {} holds the parts of each number", *written);
    const Dim length = ctx.has_input(dft_length) ? *read_one(ctx, dft_length) : default_length(x.dims[along]);
    OPKIT_TRY(ctx.require(at_least(length, 1), "the transform's length is {}, expected 1 or more", length));
    result[along] = onesided && !inverse ? onesided_bins(length) : length;
    return ctx.set_shape(0, result);
  }
};

/// Gives `[batch, frames, bins, 2]`. PyTorch writes a real signal without its last axis.
struct STFT final {
  static constexpr std::string_view name = "STFT";
  enum Input : std::uint8_t { signal, frame_step, window, frame_length };

  bool onesided = true;

  void describe(Schema& s) {
    s.since(17);
    const TypeVar t = s.type(floats | bf16);
    const TypeVar count = s.type(indices);
    s.input("signal", t);
    s.input("frame_step", count);
    s.input("window", t).optional();
    s.input("frame_length", count).optional();
    s.output("output", t);
    s.attribute("onesided", onesided);
  }

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(signal);
    if (x.rank() != 2) {
      OPKIT_TRY(expect_rank(ctx, signal, 3));
      OPKIT_TRY(expect_signal_parts(ctx, 1, 2));
    }
    OPKIT_TRY_ASSIGN(const Dim step, read_one(ctx, frame_step));
    OPKIT_TRY(ctx.require(at_least(step, 1), "frame_step is {}, expected 1 or more", step));
    OPKIT_TRY_ASSIGN(const Dim length, length_of_frame(ctx));
    OPKIT_TRY(ctx.require(at_least(length, 1), "a frame has {} samples, expected 1 or more", length));
    OPKIT_TRY(ctx.require(at_most(length, x.dim(1)), "the signal {} is shorter than a frame of {}", x, length));
    return ctx.set_shape(
        0, {x.dim(0), floor_divide(x.dim(1) - length, step) + 1, onesided ? onesided_bins(length) : length, 2});
  }

 private:
  static Result<Dim> length_of_frame(InferContext& ctx) {
    if (!ctx.has_input(window))
      return ctx.has_input(frame_length) ? read_one(ctx, frame_length) : ctx.input(signal).dim(1);
    OPKIT_TRY(expect_rank(ctx, window, 1));
    const Dim weights = ctx.input(window).dim(0);
    if (!ctx.has_input(frame_length)) return weights;
    OPKIT_TRY_ASSIGN(const Dim stated, read_one(ctx, frame_length));
    return ctx.match(weights, stated, "the window's length");
  }
};

/// Element n is `c0 - c1 cos(x) + c2 cos(2x)` with `x = 2 pi n / size`, or `/ (size - 1)` if not periodic.
struct CosineWindow {
  DType output_datatype = f32;
  bool periodic = true;

  void describe(Schema& s) {
    s.since(17);
    s.handles_unknown_rank = true;
    s.input("size", indices);
    s.output("output", numbers | bf16);
    s.attribute("output_datatype", output_datatype);
    s.attribute("periodic", periodic);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(set_named_dtype(ctx, "output_datatype", output_datatype));
    OPKIT_TRY_ASSIGN(const Dim size, read_one(ctx, 0));
    return ctx.set_shape(0, {size});
  }
};

struct HannWindow final : CosineWindow {
  static constexpr std::string_view name = "HannWindow";
  static constexpr std::array<double, 3> coefficients{0.5, 0.5, 0};
};

struct HammingWindow final : CosineWindow {
  static constexpr std::string_view name = "HammingWindow";
  static constexpr std::array<double, 3> coefficients{25.0 / 46, 21.0 / 46, 0};
};

struct BlackmanWindow final : CosineWindow {
  static constexpr std::string_view name = "BlackmanWindow";
  static constexpr std::array<double, 3> coefficients{0.42, 0.5, 0.08};
};

/// Triangular filters, evenly spaced on the mel scale: one row per bin of a one-sided DFT, one column per band.
struct MelWeightMatrix final {
  static constexpr std::string_view name = "MelWeightMatrix";
  enum Input : std::uint8_t { num_mel_bins, dft_length, sample_rate, lower_edge_hertz, upper_edge_hertz };

  DType output_datatype = f32;

  void describe(Schema& s) {
    s.since(17);
    s.handles_unknown_rank = true;
    const TypeVar count = s.type(indices);
    const TypeVar hertz = s.type(floats | bf16);
    s.input("num_mel_bins", count);
    s.input("dft_length", count);
    s.input("sample_rate", count);
    s.input("lower_edge_hertz", hertz);
    s.input("upper_edge_hertz", hertz);
    s.output("output", numbers | bf16);
    s.attribute("output_datatype", output_datatype);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(set_named_dtype(ctx, "output_datatype", output_datatype));
    for (const Input k : {sample_rate, lower_edge_hertz, upper_edge_hertz})
      OPKIT_TRY(expect_one_element(ctx, k));
    OPKIT_TRY_ASSIGN(const Dim bands, read_one(ctx, num_mel_bins));
    OPKIT_TRY_ASSIGN(const Dim length, read_one(ctx, dft_length));
    return ctx.set_shape(0, {onesided_bins(length), bands});
  }
};

using cosine_windows = registry<HannWindow, HammingWindow, BlackmanWindow>;
using signal_ops = registry<DFT, STFT, cosine_windows, MelWeightMatrix>;

}  // namespace opkit::ops
