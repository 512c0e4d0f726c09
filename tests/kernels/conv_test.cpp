#include "opkit/kernels/conv.hpp"

#include "kernels/product_support.hpp"
#include "opkit/kernels/conv_chain.hpp"

namespace opkit::test {
namespace {

using kernels::ConvAlgorithm;
using kernels::ConvParams;
using kernels::ImageAxis;

/// The input under a tap of an output, or -1.
std::int64_t input_under(const ImageAxis& axis, bool transposed, std::int64_t output, std::int64_t tap) {
  std::int64_t input = output * axis.stride + tap * axis.dilation - axis.pad_before;
  if (transposed) {
    const std::int64_t spread = output + axis.pad_before - tap * axis.dilation;
    input = spread % axis.stride == 0 ? spread / axis.stride : -1;
  }
  return input >= 0 && input < axis.input ? input : -1;
}

double plain_sum(const ConvParams& conv, const std::vector<float>& input, const std::vector<float>& weights,
                 std::int64_t pixel, std::int64_t filter) {
  const bool transposed = conv.algorithm == ConvAlgorithm::transposed;
  const std::int64_t image = pixel / conv.x.output / conv.y.output;
  const std::int64_t inputs = conv.group_inputs();
  const std::int64_t outputs = conv.group_outputs();
  const std::int64_t taps = conv.taps();
  const std::int64_t first_channel = filter / outputs * inputs;
  double sum = 0;
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    const std::int64_t y =
        input_under(conv.y, transposed, pixel / conv.x.output % conv.y.output, tap / conv.x.kernel);
    const std::int64_t x = input_under(conv.x, transposed, pixel % conv.x.output, tap % conv.x.kernel);
    if (y < 0 || x < 0) continue;
    const std::int64_t first =
        ((image * conv.y.input + y) * conv.x.input + x) * conv.input_channels + first_channel;
    for (std::int64_t c = 0; c < inputs; ++c) {
      const std::int64_t pair =
          transposed ? (first_channel + c) * outputs + filter % outputs : filter * inputs + c;
      sum += at(input, first + c) * at(weights, pair * taps + tap);
    }
  }
  return sum;
}

/// Draws the epilogue and the gap between output pixels, which must stay as it is.
void check_conv(Dice& dice, ConvParams conv) {
  conv.activation = dice.activation();
  conv.output_gap = dice.between(0, 1) * 3;
  INFO(simd::to_string(conv.target).data(), ": algorithm ", static_cast<int>(conv.algorithm), ", ",
       conv.y.input, " x ", conv.x.input, " x ", conv.input_channels, " to ", conv.output_channels, ", kernel ",
       conv.y.kernel, " x ", conv.x.kernel);
  const bool has_bias = dice.flip();
  const bool has_residual = dice.flip();
  const std::int64_t depth = conv.group_inputs() * conv.taps();
  const std::int64_t pixels = conv.images * conv.y.input * conv.x.input;
  const auto input = conv.output_channels > 64 ? dice.sparse_pixels(pixels, conv.input_channels)
                                               : dice.floats(pixels * conv.input_channels);
  const auto weights = dice.floats(conv.output_channels * depth);
  const auto bias = dice.floats(conv.output_channels);
  const auto residual = dice.floats(conv.output_pixels() * conv.output_channels);
  const auto before = dice.floats(conv.output_pixels() * conv.output_stride());

  auto expected = before;
  for (std::int64_t i = 0; i < conv.output_pixels() * conv.output_channels; ++i) {
    const std::int64_t pixel = i / conv.output_channels;
    const std::int64_t filter = i % conv.output_channels;
    const double sum = plain_sum(conv, input, weights, pixel, filter) + (has_bias ? at(bias, filter) : 0) +
                       (has_residual ? at(residual, i) : 0);
    expected[to_size(pixel * conv.output_stride() + filter)] =
        static_cast<float>(activated(conv.activation, sum));
  }

  std::vector<float> packed(to_size(packed_conv_weights_size(conv)), NAN);
  pack_conv_weights(conv, Misaligned(weights).data(), packed.data());
  const double error_growth = conv.algorithm == ConvAlgorithm::winograd_6x6 ? 4 : 1;
  check_runs(expected, error_growth * sum_tolerance(depth), [&](Executor& executor) {
    auto output = before;
    std::vector<float> scratch(to_size(conv_scratch_size(conv, executor.workers())), NAN);
    kernels::conv(conv,
                  {input.data(), packed.data(), has_bias ? bias.data() : nullptr,
                   has_residual ? residual.data() : nullptr, output.data(), scratch.data(), true},
                  executor);
    return output;
  });
}

ConvParams any_grouped_conv(Dice& dice, simd::Target target, ConvAlgorithm algorithm) {
  ConvParams conv{target,           algorithm,        dice.between(1, 2),
                  dice.any_axis(5), dice.any_axis(7), dice.between(1, 3)};
  conv.input_channels = conv.groups * dice.between(1, 4);
  conv.output_channels = conv.groups * dice.between(1, 19);
  return conv;
}

/// 3 taps with the padding that keeps the size.
constexpr ImageAxis same(std::int64_t size) { return {size, size, 3, 1, 1, 1, 1}; }

TEST_CASE("direct convolution: any window and groups; pointwise, deep and empty ones") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    constexpr auto direct = ConvAlgorithm::direct;
    for (int round = 0; round < 60; ++round) check_conv(dice, any_grouped_conv(dice, target, direct));
    check_conv(dice, {target, direct, 2, {9, 9}, {11, 11}, 1, 20, 70});
    check_conv(dice, {target, direct, 1, same(4), same(3), 1, 101, 70});
    check_conv(dice, {target, direct, 1, dice.axis(7, 2, 1, 9), dice.axis(7, 1, 2, 9), 2, 2, 6});
    check_conv(dice, {target, direct, 1, {}, {300, 300, 5, 1, 1, 4, 0}, 1, 3, 5});
    check_conv(dice, {target, direct, 0, same(4), same(3), 1, 2, 2});
    check_conv(dice, {target, direct, 1, same(4), same(3), 1, 0, 2});
  }
}

TEST_CASE("depthwise convolution: the unrolled windows and any other") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    for (int round = 0; round < 60; ++round) {
      const std::int64_t channels = dice.between(1, 2 * simd::lanes_of(target) + 3);
      const ImageAxis x =
          round < 36 ? dice.axis(3 + round % 3 * 2, 1 + round % 2, 1 + round / 24, 37) : dice.any_axis(20);
      check_conv(dice, {target, ConvAlgorithm::depthwise, dice.between(1, 2), dice.any_axis(4), x, channels,
                        channels, channels});
    }
    for (int round = 0; round < 24; ++round) {
      const ImageAxis x =
          dice.axis(round < 19 ? 3 + round : 237 + round, 1 + round / 20, 1 + round % 3 * 3, 60);
      check_conv(dice, {target, ConvAlgorithm::depthwise, 1, dice.any_axis(2), x, 19, 19, 19});
    }
    check_conv(dice, {target, ConvAlgorithm::depthwise, 1, same(28), same(28), 32, 32, 32});
  }
}

TEST_CASE("depthwise convolution: small groups") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    for (int round = 0; round < 40; ++round) {
      const ImageAxis x = round < 20 ? dice.axis(3, 1 + round % 2, 1, 19) : dice.any_axis(12);
      const std::int64_t groups = dice.between(2, 9);
      const std::int64_t outputs = 2 << dice.between(0, 2);
      const ConvParams conv{target,
                            ConvAlgorithm::depthwise,
                            1,
                            dice.any_axis(3),
                            x,
                            groups,
                            groups * dice.between(1, outputs),
                            groups * outputs};
      if (suits_depthwise(conv)) check_conv(dice, conv);
    }
  }
}

TEST_CASE("Winograd convolution: edges, ragged channels, several blocks and panels") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    for (const ConvAlgorithm algorithm : {ConvAlgorithm::winograd_4x4, ConvAlgorithm::winograd_6x6}) {
      for (int round = 0; round < 8; ++round) {
        check_conv(dice, {target, algorithm, dice.between(1, 2), dice.axis(3, 1, 1, 9), dice.axis(3, 1, 1, 9),
                          1, dice.between(1, 19), dice.between(1, 19)});
      }
      for (int round = 0; round < 8; ++round) {
        const std::int64_t groups = dice.between(1, 3);
        check_conv(
            dice, {target, algorithm, 1, dice.axis(3, 1, 1 + round % 3, 22), dice.axis(3, 1, 1 + round % 2, 22),
                   groups, groups * dice.between(1, 5), groups * dice.between(1, 19)});
      }
      check_conv(dice, {target, algorithm, 1, same(22), same(23), 1, 17, 9});
      check_conv(dice, {target, algorithm, 1, same(7), same(7), 1, 40, 83});
    }
  }
}

TEST_CASE("Winograd convolution: larger windows, and a stride of 2") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    for (std::int64_t stride = 1; stride <= 2; ++stride) {
      for (std::int64_t kernel = 2 * stride + 1; kernel <= 5 * stride; ++kernel) {
        for (const ConvAlgorithm algorithm : {ConvAlgorithm::winograd_4x4, ConvAlgorithm::winograd_6x6}) {
          const ConvParams conv{target,
                                algorithm,
                                dice.between(1, 2),
                                dice.axis(kernel, stride, 1, 15),
                                dice.axis(kernel, stride, 1, 15),
                                1,
                                dice.between(1, 6),
                                dice.between(1, 18)};
          if (suits_winograd(conv, algorithm)) check_conv(dice, conv);
        }
      }
    }
  }
}

TEST_CASE("Winograd convolution along a line: either axis, any length and dilation") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    constexpr auto line = ConvAlgorithm::winograd_line;
    for (int round = 0; round < 48; ++round) {
      ConvParams conv{target,
                      line,
                      dice.between(1, 2),
                      dice.any_axis(3),
                      dice.axis(3 + round % 11, 1, 1 + round % 3, 30),
                      1,
                      dice.between(1, 19),
                      dice.between(1, 19)};
      if (round % 4 == 0) std::swap(conv.y, conv.x);
      if (suits_line_winograd(conv)) check_conv(dice, conv);
    }
    check_conv(dice, {target, line, 1, {}, {230, 230, 7, 1, 3, 9, 9}, 1, 48, 70});
    check_conv(dice, {target, line, 1, {}, {1, 1, 11, 1, 1, 5, 5}, 1, 90, 3});
  }
}

TEST_CASE("convolutions that are wide enough to pass over zeros") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    using enum ConvAlgorithm;
    for (const ConvAlgorithm algorithm : {direct, winograd_4x4, winograd_6x6, winograd_line}) {
      for (int round = 0; round < 4; ++round)
        check_conv(dice, {target, algorithm, 1, same(3 + round * 2), same(9), 1, dice.between(16, 80), 65});
    }
  }
}

TEST_CASE("convolution by dot products: any window, and long signals") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    constexpr auto dot = ConvAlgorithm::dot;
    for (int round = 0; round < 40; ++round)
      check_conv(dice, {target, dot, dice.between(1, 2), dice.any_axis(4), dice.any_axis(19), 1,
                        dice.between(0, 20), dice.between(1, 3)});
    check_conv(dice, {target, dot, 1, {}, {640, 300, 41, 2, 1, 0, 0}, 1, 1, 1});
  }
}

TEST_CASE("transposed convolution: any window and groups, cropped or extended") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    for (int round = 0; round < 40; ++round) {
      ConvParams conv = any_grouped_conv(dice, target, ConvAlgorithm::transposed);
      for (ImageAxis* axis : {&conv.y, &conv.x}) {
        std::swap(axis->input, axis->output);
        axis->pad_before -= dice.between(0, 1);
        axis->output += dice.between(0, 2);
      }
      check_conv(dice, conv);
    }
  }
}

/// A stage of a drawn kind that takes the output of `previous`.
kernels::ChainStage next_stage(Dice& dice, const ConvParams& previous) {
  const auto window = [&](std::int64_t input) {
    ImageAxis axis{input, 0, dice.between(1, 3), dice.between(1, 2), dice.between(1, 2), dice.between(0, 3)};
    axis.output = (input + axis.pad_before - 1) / axis.stride + dice.between(1, 2);
    return axis;
  };
  const std::int64_t channels = previous.output_channels;
  kernels::ChainStage stage{{previous.target, ConvAlgorithm::depthwise, previous.images,
                             window(previous.y.output), window(previous.x.output), channels, channels, channels,
                             0, dice.activation()}};
  if (dice.flip()) {
    stage.conv.algorithm = ConvAlgorithm::direct;
    stage.conv.groups = 1;
    stage.conv.output_channels = dice.between(1, 20);
  }
  return stage;
}

TEST_CASE("a chain gives exactly what its stages give one by one") {
  Dice dice;
  SerialExecutor serial;
  for (int round = 0; round < 12; ++round) {
    // Wide images, so that there are several bands.
    const ConvParams source{
        simd::best_target(), {}, dice.between(1, 2), same(dice.between(9, 20)), same(700), 1, 0, 9};
    const auto input = dice.floats(source.output_pixels() * source.output_channels);
    kernels::ChainParams chain;
    std::vector<float> packed;
    std::vector<float> residual;
    std::vector<float> expected = input;
    for (const std::int64_t count = dice.between(2, 4); chain.count < count; ++chain.count) {
      kernels::ChainStage stage = next_stage(dice, chain.count > 0 ? chain.last() : source);
      const ConvParams& conv = stage.conv;
      const bool is_last = chain.count + 1 == count;
      std::vector<float> output(to_size(conv.output_pixels() * conv.output_channels));
      if (conv.algorithm == ConvAlgorithm::depthwise && chain.count == 1 && !is_last) {
        stage.is_max_pool = true;
        stage.conv.y = same(conv.y.input);
        stage.conv.x = same(conv.x.input);
        output.resize(expected.size());
        kernels::pool({conv.target, {}, conv.images, conv.y, conv.x, conv.groups}, expected.data(),
                      output.data(), serial);
      } else {
        stage.bias_offset = std::ssize(packed);
        stage.weights_offset = stage.bias_offset + conv.output_channels;
        const auto constants = dice.floats(conv.output_channels + packed_conv_weights_size(conv));
        packed.insert(packed.end(), constants.begin(), constants.end());
        if (is_last) residual = dice.floats(std::ssize(output));
        std::vector<float> scratch(to_size(conv_scratch_size(conv, 1)));
        kernels::conv(conv,
                      {expected.data(), packed.data() + stage.weights_offset, packed.data() + stage.bias_offset,
                       is_last ? residual.data() : nullptr, output.data(), scratch.data()},
                      serial);
      }
      expected = output;
      chain.stages[to_size(chain.count)] = stage;
    }
    check_runs(expected, 0, [&](Executor& executor) {
      std::vector<float> output(expected.size());
      std::vector<float> scratch(to_size(chain_scratch_size(chain, executor.workers())), NAN);
      conv_chain(chain, {input.data(), packed.data(), nullptr, residual.data(), output.data(), scratch.data()},
                 executor);
      return output;
    });
  }
}

TEST_CASE("the cost model weighs saved multiplications against transforms and larger weights") {
  const auto choice = [](std::int64_t size, std::int64_t groups, std::int64_t inputs, std::int64_t outputs) {
    return kernels::choose_conv_algorithm(
        {simd::Target::avx512, {}, 1, same(size), same(size), groups, inputs, outputs});
  };
  CHECK(choice(64, 1, 64, 64) == ConvAlgorithm::winograd_6x6);
  CHECK(choice(6, 1, 512, 512) == ConvAlgorithm::winograd_4x4);
  CHECK(choice(2, 1, 512, 512) == ConvAlgorithm::direct);
  CHECK(choice(64, 1, 3, 32) == ConvAlgorithm::direct);
  CHECK(choice(64, 16, 64, 64) == ConvAlgorithm::depthwise);
  CHECK(choice(64, 64, 64, 64) == ConvAlgorithm::depthwise);
}

}  // namespace
}  // namespace opkit::test
