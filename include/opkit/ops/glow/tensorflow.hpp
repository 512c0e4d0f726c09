// The ops that Glow takes from TensorFlow: audio features, and the selection of boxes.
#pragma once

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "opkit/ops/boxes.hpp"
#include "opkit/ops/glow/common.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/signal.hpp"

namespace opkit::glow {
namespace detail {

/// Tables are computed from attributes, so their size needs a bound of its own.
inline constexpr std::int64_t max_table_size = std::int64_t{1} << 24;

/// A constant of f32 whose elements are `element(row, column)`.
template <class Function>
Term table(Builder& b, std::int64_t rows, std::int64_t columns, const Function& element) {
  Result<Tensor> tensor = Tensor::allocate(f32, {rows, columns}, b.memory());
  for (std::int64_t k = 0; tensor && k < rows * columns; ++k) {
    const std::int64_t row = k / columns;
    tensor->writable<float>()[k] =
        static_cast<float>(element(static_cast<double>(row), static_cast<double>(k % columns)));
  }
  return Term::of(b, b.add_constant(std::move(tensor)));
}

}  // namespace detail

/// The spectra of overlapping frames under a Hann window. The input, of any shape, is one signal.
struct AudioSpectrogram final : GlowOp {
  static constexpr std::string_view name = "AudioSpectrogram";
  using Parts = registry<basic_parts, ops::STFT, ops::Sqrt>;
  std::int64_t window_size = 0;
  std::int64_t stride = 0;
  bool magnitude_squared = true;

  void describe(Schema& s) {
    describe_alike(s, f32, {"X"});
    s.handles_unknown_rank = true;  // the decomposition does, and relies on the checks of the attributes
    s.attribute("window_size", window_size).required();
    s.attribute("stride", stride).required();
    s.attribute("magnitude_squared", magnitude_squared);
  }

  Status infer(InferContext& ctx) const {
    if (window_size < 1 || window_size > detail::max_table_size)
      return invalid("attribute window_size is {}, expected 1 to {}", window_size, detail::max_table_size);
    OPKIT_TRY(ops::expect_at_least("stride", stride, 1));
    if (!ctx.input(0).has_rank) return {};
    const Dim samples = ctx.input(0).size();
    OPKIT_TRY(ctx.require(at_most(window_size, samples), "{} samples do not fill a window of {}", samples,
                          window_size));
    return ctx.set_shape(0, {floor_divide(samples - window_size, stride) + 1, frame_size() / 2 + 1});
  }

  /// Frames are as long as the transform, and the window is zero over their padding.
  Status decompose(Builder& b) const {
    const Term padding = filled(ints(b, {1, frame_size() - window_size, 1}), f32, 0);
    const Term signal = concat(1, {reshape(Term(b, 0), {1, -1, 1}), padding});
    const Term window =
        detail::table(b, 1, frame_size(), [size = static_cast<double>(window_size)](double, double n) {
          return n < size ? 0.5 - 0.5 * std::cos(2 * std::numbers::pi * n / size) : 0;
        });
    const Term spectra = gather(
        signal.then(ops::STFT{}, {scalar(b, i64, static_cast<double>(stride)), reshape(window, {-1})}), 0, 0);
    const Term squares = spectra * spectra;
    const Term power = gather(squares, 2, 0) + gather(squares, 2, 1);
    return replace(b, {magnitude_squared ? power : power.then(ops::Sqrt{})});
  }

 private:
  std::int64_t frame_size() const { return static_cast<std::int64_t>(std::bit_ceil(to_size(window_size))); }
};

/// Mel-frequency cepstral coefficients of a spectrogram of squared magnitudes.
struct MFCC final : GlowOp {
  static constexpr std::string_view name = "MFCC";
  using Parts = registry<basic_parts, ops::MatMul, ops::Sqrt, ops::Log>;
  float sample_rate = 0;
  float lower_frequency_limit = 0;
  float upper_frequency_limit = 0;
  std::int64_t filterbank_channel_count = 0;
  std::int64_t dct_coefficient_count = 0;

  void describe(Schema& s) {
    describe_alike(s, f32, {"Spectrogram"});
    s.attribute("sample_rate", sample_rate).required();
    s.attribute("lower_frequency_limit", lower_frequency_limit).required();
    s.attribute("upper_frequency_limit", upper_frequency_limit).required();
    s.attribute("filterbank_channel_count", filterbank_channel_count).required();
    s.attribute("dct_coefficient_count", dct_coefficient_count).required();
  }

  Status infer(InferContext& ctx) const {
    const bool is_band = 0 < lower_frequency_limit && lower_frequency_limit < upper_frequency_limit &&
                         upper_frequency_limit < sample_rate / 2;
    if (!is_band) {
      return invalid("the limits are {} and {}, expected a band between 0 and half of {}",
                     lower_frequency_limit, upper_frequency_limit, sample_rate);
    }
    if (dct_coefficient_count < 1 || dct_coefficient_count > filterbank_channel_count)
      return invalid("it asks for {} coefficients of {} channels", dct_coefficient_count,
                     filterbank_channel_count);
    OPKIT_TRY(ops::expect_rank(ctx, 0, 2));
    const std::optional<std::int64_t> bins = ctx.input(0).dim(1).known();
    if (bins && (*bins < 2 || !std::has_single_bit(to_size(*bins - 1))))
      return invalid("the spectrogram has {} bins, expected one more than a power of two", *bins);
    return ctx.set_shape(0, {ctx.input(0).dim(0), dct_coefficient_count});
  }

  Status decompose(Builder& b) const {
    const std::optional<std::int64_t> bins = Term(b, 0).dim(1).known();
    if (!bins) return unsupported("the number of bins is not known");
    if (std::max(*bins, dct_coefficient_count) > detail::max_table_size / filterbank_channel_count)
      return error(ErrorCode::limit, "a filter bank of {} channels is too large", filterbank_channel_count);

    const Term energy = Term(b, 0).then(ops::Sqrt{}).then(ops::MatMul{}, {filter_bank(b, *bins)});
    const Term positive = where(is_equal(energy, 0), scalar(b, f32, std::numeric_limits<float>::min()), energy);
    const auto channels = static_cast<double>(filterbank_channel_count);
    const Term cosines =
        detail::table(b, filterbank_channel_count, dct_coefficient_count, [&](double m, double j) {
          return std::sqrt(2 / channels) * std::cos(std::numbers::pi * j * (m + 0.5) / channels);
        });
    return replace(b, {positive.then(ops::Log{}).then(ops::MatMul{}, {cosines})});
  }

 private:
  static double mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

  /// Triangles that are evenly spaced in mel.
  Term filter_bank(Builder& b, std::int64_t bins) const {
    const double bin_width = sample_rate / (2 * static_cast<double>(bins - 1));
    const double first_bin = std::floor(1.5 + lower_frequency_limit / bin_width);
    const double last_bin = std::floor(upper_frequency_limit / bin_width);
    const double lowest = mel(lower_frequency_limit);
    const double spacing =
        (mel(upper_frequency_limit) - lowest) / static_cast<double>(filterbank_channel_count + 1);
    return detail::table(b, bins, filterbank_channel_count, [&](double bin, double channel) {
      if (bin < first_bin || bin > last_bin) return 0.0;
      return std::max(0.0, 1 - std::abs((mel(bin * bin_width) - lowest) / spacing - (channel + 1)));
    });
  }
};

/// Both outputs have one element for each box that may be kept: the indices, padded; and their number,
/// repeated.
struct NonMaxSuppressionV4 final : GlowOp {
  static constexpr std::string_view name = "NonMaxSuppressionV4";
  enum Input : std::uint8_t { Boxes, Scores, Max, IouThreshold, ScoreThreshold };
  using Parts = registry<basic_parts, ops::NonMaxSuppression>;
  bool center_point_box = false;
  bool pad_to_max_output_size = true;

  void describe(Schema& s) {
    describe_unlike(s, f32, {"Boxes", "Scores"}, i64);
    s.input("Max", indices).optional();
    for (const char* operand : {"IouThreshold", "ScoreThreshold"}) s.input(operand, f32).optional();
    s.output("Count", i64);
    s.attribute("center_point_box", center_point_box);
    s.attribute("pad_to_max_output_size", pad_to_max_output_size).required();
  }

  Status infer(InferContext& ctx) const {
    if (!pad_to_max_output_size) return invalid("attribute pad_to_max_output_size must be 1");
    OPKIT_TRY(ops::expect_rank(ctx, Scores, 1));
    const Dim count = ctx.input(Scores).dim(0);
    OPKIT_TRY(ops::expect_shape(ctx, Boxes, {count, 4}));
    for (const Input k : {Max, IouThreshold, ScoreThreshold}) OPKIT_TRY(ops::expect_one_element(ctx, k));
    const std::optional<std::int64_t> most = ctx.has_input(Max) ? ctx.integer(Max) : 0;
    const Dim length = !most ? ctx.fresh_dim() : *most == 0 ? count : *most;
    OPKIT_TRY(ctx.set_shape(1, {length}));
    return ctx.set_shape(0, {length});
  }

  Status decompose(Builder& b) const {
    const auto or_zero = [&](Input k, DType dtype) {
      return b.has_input(k) ? reshape(cast(Term(b, k), dtype), {1}) : filled(ints(b, {1}), dtype, 0);
    };
    const Term scores(b, Scores);
    const Term stated = or_zero(Max, i64);
    const Term length = where(is_equal(stated, 0), scores.then(ops::Shape{}), stated);
    const Term rows = unsqueeze(Term(b, Boxes), {0})
                          .then(ops::NonMaxSuppression{.center_point_box = center_point_box},
                                {unsqueeze(scores, {0, 1}), length, or_zero(IouThreshold, f32),
                                 or_zero(ScoreThreshold, f32)});
    const Term kept = gather(rows, 1, 2);
    const Term count = kept.then(ops::Shape{});
    const Term padding = filler(kept, scores).then(ops::Expand{}, {length - count});
    return replace(b, {concat(0, {kept, padding}), count.then(ops::Expand{}, {length})});
  }

 private:
  /// The last kept index if its score is below the first box's, and otherwise 0. Either list may be empty.
  static Term filler(Term kept, Term scores) {
    Builder& b = kept.builder();
    const Term last = gather(concat(0, {ints(b, {0}), kept}), 0, -1);
    const Term rated = concat(0, {scores, filled(ints(b, {1}), f32, 0)});
    return where(gather(rated, 0, last) < gather(rated, 0, 0), last, 0);
  }
};

using tensorflow_ops = registry<AudioSpectrogram, MFCC, NonMaxSuppressionV4>;

}  // namespace opkit::glow
