// Convolutions and poolings that feed each other, run a band of lines at a time, so that the images between
// them exist only as a few lines in the level-2 cache. The results are those of running the stages one by one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/kernels/conv.hpp"
#include "opkit/kernels/pool.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct ChainStage {
  /// Direct or depthwise: Winograd's rounding would depend on where bands start. Of a max pooling, only the
  /// sizes.
  ConvParams conv{};
  bool is_max_pool = false;
  std::int64_t weights_offset = 0;  ///< in the chain's packed weights
  std::int64_t bias_offset = 0;     ///< likewise; every convolution has a bias
};

struct ChainParams {
  static constexpr std::size_t max_stages = 6;

  std::array<ChainStage, max_stages> stages{};
  std::int64_t count = 0;

  constexpr const ConvParams& conv(std::int64_t stage) const { return stages[to_size(stage)].conv; }
  constexpr const ConvParams& last() const { return conv(count - 1); }
};

/// The height of a band of the last stage, and where a worker keeps the lines of the others.
class ChainPlan {
 public:
  explicit constexpr ChainPlan(const ChainParams& chain) {
    // In floats. It leaves the rest of a 1 MiB cache to the weights, the input and the output.
    constexpr std::int64_t budget = 144 * 1024;
    std::int64_t band = 1;
    while (band < chain.last().y.output && ChainPlan(chain, band + 1).worker_floats() <= budget) ++band;
    *this = ChainPlan(chain, band);
  }

  constexpr std::int64_t band() const { return band_; }
  constexpr std::int64_t buffer_offset(std::int64_t stage) const { return offsets_[to_size(stage)]; }
  constexpr std::int64_t scratch_offset() const { return scratch_offset_; }
  constexpr std::int64_t worker_floats() const { return scratch_offset_ + scratch_floats_; }

 private:
  constexpr ChainPlan(const ChainParams& chain, std::int64_t band) : band_(band) {
    constexpr std::int64_t cache_line = 16;
    std::int64_t lines = band;
    for (std::int64_t stage = chain.count - 1; stage >= 0; --stage) {
      ConvParams conv = chain.conv(stage);
      if (stage < chain.count - 1) {
        offsets_[to_size(stage)] = scratch_offset_;
        scratch_offset_ += round_up(lines * conv.x.output * conv.output_channels, cache_line);
      }
      // No band needs a larger border than one that lies wholly in the padding.
      const std::int64_t reach = (lines - 1) * conv.y.stride + (conv.y.kernel - 1) * conv.y.dilation + 1;
      const bool is_padded =
          conv.y.pad_before > 0 || conv.y.position(conv.y.output - 1, conv.y.kernel - 1) >= conv.y.input;
      conv.images = 1;
      conv.y = {.input = is_padded ? 0 : reach, .output = reach};
      if (!chain.stages[to_size(stage)].is_max_pool) {
        scratch_floats_ = std::max(scratch_floats_, round_up(conv_scratch_size(conv, 1), cache_line));
      }
      lines = std::min(reach, chain.conv(stage).y.input);
    }
  }

  std::int64_t band_ = 0;
  std::array<std::int64_t, ChainParams::max_stages> offsets_{};
  std::int64_t scratch_offset_ = 0;
  std::int64_t scratch_floats_ = 0;
};

/// Takes one image through a chain from top to bottom.
class ChainPass {
 public:
  /// `operands` are those of the one image, with the scratch of one worker.
  ChainPass(const ChainParams& chain, const ChainPlan& plan, const ConvOperands& operands)
      : chain_(chain), plan_(plan), operands_(operands) {}

  /// Computes lines of the output. Calls must move down the image.
  void compute_band(std::int64_t begin, std::int64_t end) {
    const std::int64_t last = chain_.count - 1;
    std::array<Lines, ChainParams::max_stages> wanted{};
    wanted[to_size(last)] = {begin, end};
    for (std::int64_t stage = last; stage > 0; --stage) {
      wanted[to_size(stage - 1)] = lines_under(chain_.conv(stage).y, wanted[to_size(stage)]);
    }
    for (std::int64_t stage = 0; stage < last; ++stage) advance(stage, wanted[to_size(stage)]);
    const ConvParams& conv = chain_.last();
    const std::int64_t pixel = begin * conv.x.output;
    compute(last, {begin, end},
            operands_.residual != nullptr ? operands_.residual + pixel * conv.output_channels : nullptr,
            operands_.output + pixel * conv.output_stride());
  }

 private:
  struct Lines {
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  static Lines lines_under(const ImageAxis& axis, Lines lines) {
    const std::int64_t begin = std::clamp<std::int64_t>(axis.position(lines.begin), 0, axis.input);
    if (lines.begin == lines.end) return {begin, begin};
    return {begin, std::clamp(axis.position(lines.end - 1, axis.kernel - 1) + 1, begin, axis.input)};
  }

  float* buffer(std::int64_t stage) const { return operands_.scratch + plan_.buffer_offset(stage); }

  /// Makes a stage's buffer hold the wanted lines, keeping those that it has.
  void advance(std::int64_t stage, Lines wanted) {
    const ConvParams& conv = chain_.conv(stage);
    const std::int64_t line = conv.x.output * conv.output_channels;
    Lines& held = held_[to_size(stage)];
    const std::int64_t kept = std::clamp<std::int64_t>(held.end - wanted.begin, 0, wanted.end - wanted.begin);
    float* lines = buffer(stage);
    if (kept > 0 && wanted.begin > held.begin) {
      const float* from = lines + (wanted.begin - held.begin) * line;
      std::copy(from, from + kept * line, lines);
    }
    held = wanted;
    if (wanted.begin + kept < wanted.end)
      compute(stage, {wanted.begin + kept, wanted.end}, nullptr, lines + kept * line);
  }

  /// Runs a stage as a convolution or pooling of its own, whose input is just the lines that it reads.
  void compute(std::int64_t index, Lines lines, const float* residual, float* output) const {
    const ChainStage& stage = chain_.stages[to_size(index)];
    ConvParams part = stage.conv;
    const Lines read = lines_under(part.y, lines);
    const std::int64_t line = part.x.input * part.input_channels;
    const float* input = index == 0 ? operands_.input + read.begin * line
                                    : buffer(index - 1) + (read.begin - held_[to_size(index - 1)].begin) * line;
    part.images = 1;
    part.y.pad_before = read.end > read.begin ? read.begin - part.y.position(lines.begin) : 0;
    part.y.input = read.end - read.begin;
    part.y.output = lines.end - lines.begin;
    SerialExecutor serial;
    if (stage.is_max_pool) {
      pool({part.target, PoolParams::Kind::max, 1, part.y, part.x, part.input_channels}, input, output, serial);
    } else {
      conv(
          part,
          {input, operands_.packed_weights + stage.weights_offset, operands_.packed_weights + stage.bias_offset,
           residual, output, operands_.scratch + plan_.scratch_offset(), operands_.has_finite_weights},
          serial);
    }
  }

  const ChainParams& chain_;
  const ChainPlan& plan_;
  ConvOperands operands_;
  std::array<Lines, ChainParams::max_stages> held_{};
};

/// In floats, for an executor with that many workers.
constexpr std::int64_t chain_scratch_size(const ChainParams& chain, int workers) {
  return workers * ChainPlan(chain).worker_floats();
}

/// The residual goes to the last stage. `operands.bias` is not used.
inline void conv_chain(const ChainParams& chain, const ConvOperands& operands, Executor& executor) {
  const ChainPlan plan(chain);
  const ConvParams& first = chain.conv(0);
  const ConvParams& last = chain.last();
  const std::int64_t line_cost = plan.worker_floats() / plan.band();
  // A task repeats the few lines that it shares with its neighbours.
  for_blocks(executor, last.images, last.y.output, line_cost,
             [&](std::int64_t image, std::int64_t begin, std::int64_t end, int worker) {
               const std::int64_t pixel = image * last.y.output * last.x.output;
               ConvOperands own = operands;
               own.input += image * first.y.input * first.x.input * first.input_channels;
               own.output += pixel * last.output_stride();
               if (own.residual != nullptr) own.residual += pixel * last.output_channels;
               own.scratch += worker * plan.worker_floats();
               ChainPass pass(chain, plan, own);
               const std::int64_t band = ceil_divide(end - begin, ceil_divide(end - begin, plan.band()));
               for (std::int64_t line = begin; line < end; line += band)
                 pass.compute_band(line, std::min(line + band, end));
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
