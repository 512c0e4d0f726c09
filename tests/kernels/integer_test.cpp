// The kernels on bytes, on every target, against plain loops.
#include <limits>

#include "opkit/kernels/integer/block_product.hpp"
#include "opkit/kernels/integer/lookup.hpp"
#include "opkit/kernels/integer/pool.hpp"
#include "opkit/kernels/integer/product.hpp"
#include "opkit/kernels/integer/quantize.hpp"
#include "product_support.hpp"

namespace opkit::test {
namespace {

using namespace kernels;
using ByteList = std::vector<std::uint8_t>;
using Output = IntegerEpilogue::Result;

Flip any_flip(Dice& dice) { return dice.flip() ? signed_flip : unsigned_flip; }
std::uint8_t any_byte(Dice& dice) { return static_cast<std::uint8_t>(dice.between(0, 255)); }

/// Half of the lists hold only the ends of both ranges, where 16-bit sums would saturate.
ByteList any_bytes(Dice& dice, std::int64_t count) {
  constexpr std::array<std::uint8_t, 4> ends{0, 127, 128, 255};
  const bool is_extreme = dice.flip();
  ByteList bytes(to_size(count));
  for (std::uint8_t& byte : bytes) byte = is_extreme ? ends[to_size(dice.between(0, 3))] : any_byte(dice);
  return bytes;
}

/// As activations are: most lie near the zero point, and a few far from it.
ByteList bytes_around(Dice& dice, std::uint8_t zero_point, Flip flip, std::int64_t count) {
  const std::int64_t spread = dice.between(1, 120);
  ByteList bytes(to_size(count));
  for (std::uint8_t& byte : bytes) {
    const std::int64_t level = (zero_point ^ flip) + dice.between(-spread, spread);
    byte = dice.between(0, 30) == 0 ? any_byte(dice)
                                    : static_cast<std::uint8_t>(std::clamp<std::int64_t>(level, 0, 255) ^ flip);
  }
  return bytes;
}

Levels any_levels(Dice& dice) {
  const auto low = static_cast<std::uint8_t>(dice.flip() ? 0 : dice.between(0, 100));
  const auto high = static_cast<std::uint8_t>(dice.flip() ? 255 : dice.between(100, 255));
  return {any_byte(dice), low, high, any_flip(dice)};
}

int level_of(float steps, const Levels& levels) {
  return std::clamp<int>(round_to_level(steps, levels.zero_point, 0, 255), levels.low, levels.high);
}

/// Calls `visit(tap, input pixel)` for the taps of an output pixel that lie inside the image.
void for_each_tap(const ImageAxis& y, const ImageAxis& x, std::int64_t pixel,
                  FunctionRef<void(std::int64_t, std::int64_t)> visit) {
  for (std::int64_t tap = 0; tap < y.kernel * x.kernel; ++tap) {
    const std::int64_t row = y.position(pixel / x.output % y.output, tap / x.kernel);
    const std::int64_t column = x.position(pixel % x.output, tap % x.kernel);
    if (row >= 0 && row < y.input && column >= 0 && column < x.input)
      visit(tap, (pixel / (y.output * x.output) * y.input + row) * x.input + column);
  }
}

/// A convolution of a given geometry, with everything else drawn.
class ProductTrial {
 public:
  ProductTrial(Dice& dice, const IntegerProductParams& geometry)
      : params_(geometry), weight_flip_(any_flip(dice)) {
    params_.input_flip = any_flip(dice);
    params_.has_wide_weights = dice.between(0, 2) == 0;
    params_.epilogue.result = static_cast<Output>(std::min<std::int64_t>(dice.between(0, 3), 2));
    if (params_.epilogue.result == Output::floats) params_.epilogue.activation = dice.activation();
    params_.epilogue.levels = any_levels(dice);
    params_.epilogue.sum = {LevelSum::weight(0.7F), LevelSum::weight(1.3F), any_levels(dice), any_levels(dice)};
    zero_point_ = dice.flip() ? params_.input_flip : any_byte(dice);
    const std::int64_t inputs = params_.images * params_.y.input * params_.x.input * params_.input_channels;
    input_ =
        dice.flip() ? any_bytes(dice, inputs) : bytes_around(dice, zero_point_, params_.input_flip, inputs);
    weights_ = any_bytes(dice, params_.output_channels * depth());
    for (std::int64_t k = 0; k < params_.output_channels; ++k) {
      const auto centre = static_cast<std::uint8_t>(signed_flip ^ weight_flip_);
      const float multiplier = static_cast<float>(dice.between(-8, 24)) / 2048;
      filters_.push_back({params_.has_wide_weights ? any_byte(dice) : centre,
                          static_cast<std::int32_t>(dice.between(-9000, 9000)), multiplier,
                          static_cast<float>(dice.between(-3, 3))});
    }
    has_residual_ = params_.epilogue.result != Output::sums && dice.flip();
    byte_residual_ = any_bytes(dice, size());
    float_residual_ = dice.floats(size());
  }

  void check() {
    std::vector<std::int32_t> sums(to_size(size()));
    for (std::int64_t k = 0; k < size(); ++k) sums[to_size(k)] = plain_sum(k);
    SerialExecutor serial;
    BackwardExecutor backward;
    for (const simd::Target target : available_targets()) {
      INFO(to_string(target));
      params_.target = simd::integer_target(target);
      params_.uses_optional_dot = false;
      CHECK(count_wrong(sums, serial) == 0);
      params_.uses_optional_dot = simd::has_optional_dot(params_.target);
      CHECK(count_wrong(sums, backward) == 0);
    }
  }

 private:
  static constexpr float input_scale = 0.5F;

  std::int64_t depth() const { return params_.group_inputs() * params_.taps(); }
  std::int64_t size() const { return params_.output_pixels() * params_.output_channels; }
  const FilterConstants& filter_at(std::size_t k) const { return filters_[k % filters_.size()]; }

  std::int32_t plain_sum(std::int64_t k) const {
    const std::int64_t filter = k % params_.output_channels;
    const FilterConstants& constants = filters_[to_size(filter)];
    const std::int64_t channels = params_.group_inputs();
    std::int32_t sum = constants.bias;
    for_each_tap(params_.y, params_.x, k / params_.output_channels, [&](std::int64_t tap, std::int64_t pixel) {
      const std::int64_t first = pixel * params_.input_channels + filter / params_.group_outputs() * channels;
      for (std::int64_t c = 0; c < channels; ++c) {
        const int x = (input_[to_size(first + c)] ^ params_.input_flip) - (zero_point_ ^ params_.input_flip);
        const std::uint8_t w = weights_[to_size((filter * channels + c) * params_.taps() + tap)];
        sum += x * ((w ^ weight_flip_) - (constants.zero_point ^ weight_flip_));
      }
    });
    return sum;
  }

  std::uint8_t plain_byte(std::int32_t sum, std::size_t k) const {
    const auto& [result, activation, levels, add] = params_.epilogue;
    const int own = level_of(static_cast<float>(sum) * filter_at(k).multiplier, levels);
    if (!has_residual_) return static_cast<std::uint8_t>(own ^ levels.flip);
    const int other = (byte_residual_[k] ^ add.residual.flip) - add.residual.zero_point;
    const float steps = static_cast<float>(own - levels.zero_point) * add.own_weight +
                        static_cast<float>(other) * add.residual_weight;
    return static_cast<std::uint8_t>(level_of(steps, add.result) ^ add.result.flip);
  }

  bool is_close(float actual, std::int32_t sum, std::size_t k) const {
    const double linear = static_cast<double>(sum) * filter_at(k).multiplier * input_scale + filter_at(k).shift;
    const double expected =
        activated(params_.epilogue.activation, linear + (has_residual_ ? float_residual_[k] : 0));
    return std::abs(actual - expected) <= 3e-7 * (std::abs(linear) + 4);
  }

  /// The residual, if there is one, is what `output` holds.
  template <class T>
  std::vector<T> run(std::vector<T> output, Executor& executor) const {
    std::vector<std::byte> packed(to_size(packed_integer_weights_size(params_)));
    std::vector<std::byte> scratch(to_size(integer_scratch_size(params_, executor.workers())));
    const auto constants = [&](std::int64_t filter) { return filters_[to_size(filter)]; };
    pack_integer_weights(params_, {weights_.data(), weight_flip_, depth(), params_.taps(), constants},
                         packed.data());
    integer_product(params_,
                    {input_.data(), packed.data(), zero_point_, input_scale,
                     has_residual_ ? output.data() : nullptr, output.data(), scratch.data()},
                    executor);
    return output;
  }

  std::int64_t count_wrong(const std::vector<std::int32_t>& sums, Executor& executor) const {
    std::int64_t wrong = 0;
    if (params_.epilogue.result == Output::levels) {
      const ByteList bytes = run(byte_residual_, executor);
      for (std::size_t k = 0; k < sums.size(); ++k) wrong += bytes[k] == plain_byte(sums[k], k) ? 0 : 1;
    } else if (params_.epilogue.result == Output::floats) {
      const std::vector<float> floats = run(float_residual_, executor);
      for (std::size_t k = 0; k < sums.size(); ++k) wrong += is_close(floats[k], sums[k], k) ? 0 : 1;
    } else {
      wrong = run(std::vector<std::int32_t>(sums.size()), executor) == sums ? 0 : 1;
    }
    return wrong;
  }

  IntegerProductParams params_;
  Flip weight_flip_;
  std::uint8_t zero_point_ = 0;
  bool has_residual_ = false;
  ByteList input_;
  ByteList weights_;
  ByteList byte_residual_;
  std::vector<float> float_residual_;
  std::vector<FilterConstants> filters_;
};

TEST_CASE("integer matrix products agree with plain loops") {
  Dice dice;
  const auto check = [&](std::int64_t rows, std::int64_t depth, std::int64_t columns) {
    INFO(rows << " x " << depth << " x " << columns);
    ProductTrial(dice,
                 {.x = {.input = rows, .output = rows}, .input_channels = depth, .output_channels = columns})
        .check();
  };
  for (std::int64_t trial = 0; trial < 150; ++trial) check(1 + trial % 31, 1 + trial * 7 % 71, 1 + trial);
  for (int trial = 0; trial < 3; ++trial) check(250, 1028, 130);  // long chunks, and several for each thread
}

TEST_CASE("integer products are exact where inputs and weights line up, at every size of both") {
  constexpr std::int64_t rows = 256;
  constexpr std::int64_t depth = 8;
  ByteList input;
  for (std::int64_t k = 0; k < rows * depth; ++k) input.push_back(static_cast<std::uint8_t>(k / depth));
  const auto plain_filter = [](std::int64_t /*filter*/) { return FilterConstants{}; };
  SerialExecutor serial;
  for (const simd::Target target : available_targets()) {
    const IntegerProductParams params{.target = simd::integer_target(target),
                                      .x = {.input = rows, .output = rows},
                                      .input_channels = depth,
                                      .output_channels = 1};
    std::vector<std::byte> packed(to_size(packed_integer_weights_size(params)));
    std::vector<std::byte> scratch(to_size(integer_scratch_size(params, 1)));
    std::int64_t wrong = 0;
    for (int weight = -128; weight < 128; ++weight) {
      const ByteList weights(depth, static_cast<std::uint8_t>(weight));
      pack_integer_weights(params, {weights.data(), signed_flip, depth, 1, plain_filter}, packed.data());
      for (const int zero_point : {0, 128, 255}) {
        std::vector<std::int32_t> sums(rows);
        integer_product(params,
                        {.input = input.data(),
                         .packed_weights = packed.data(),
                         .input_zero_point = static_cast<std::uint8_t>(zero_point),
                         .output = sums.data(),
                         .scratch = scratch.data()},
                        serial);
        for (int row = 0; row < rows; ++row)
          wrong += sums[to_size(row)] == depth * (row - zero_point) * weight ? 0 : 1;
      }
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("integer convolutions agree with plain loops") {
  Dice dice;
  for (int trial = 0; trial < 150; ++trial) {
    INFO(trial);
    IntegerProductParams geometry{.images = dice.between(1, 2),
                                  .y = dice.any_axis(9),
                                  .x = dice.any_axis(14),
                                  .groups = dice.flip() ? 1 : dice.between(2, 3)};
    geometry.input_channels = geometry.groups * dice.between(1, trial % 5 == 0 ? 40 : 9);
    geometry.output_channels = geometry.groups * dice.between(1, 40);
    ProductTrial(dice, geometry).check();
  }
}

TEST_CASE("integer depthwise convolutions agree with plain loops") {
  Dice dice;
  for (std::int64_t channels = 2; channels < 150; ++channels) {
    INFO(channels);
    const bool slides = dice.flip();
    const ImageAxis y = dice.any_axis(6);
    const ImageAxis x = slides ? dice.axis(3, 1 + channels % 2, 1, 60) : dice.any_axis(40);
    ProductTrial(dice, {.images = dice.between(1, 2),
                        .y = y,
                        .x = x,
                        .groups = channels,
                        .input_channels = channels,
                        .output_channels = channels})
        .check();
  }
}

TEST_CASE("max pooling of bytes agrees with plain loops") {
  Dice dice;
  BackwardExecutor executor;
  for (std::int64_t channels = 1; channels < 140; channels += 3) {
    BytePoolParams params{.images = 2,
                          .y = dice.any_axis(7),
                          .x = dice.any_axis(7),
                          .channels = channels,
                          .flip = any_flip(dice)};
    const ByteList input = any_bytes(dice, 2 * params.y.input * params.x.input * channels);
    ByteList expected;
    for (std::int64_t k = 0; k < 2 * params.y.output * params.x.output * channels; ++k) {
      int highest = 0;
      for_each_tap(params.y, params.x, k / channels, [&](std::int64_t /*tap*/, std::int64_t pixel) {
        highest = std::max(highest, input[to_size(pixel * channels + k % channels)] ^ params.flip);
      });
      expected.push_back(static_cast<std::uint8_t>(highest ^ params.flip));
    }
    for (const simd::Target target : available_targets()) {
      params.target = target;
      ByteList actual(expected.size());
      max_pool_bytes(params, input.data(), actual.data(), executor);
      CHECK((actual == expected));
    }
  }
}

TEST_CASE("a look-up finds every entry of its table") {
  Dice dice;
  SerialExecutor executor;
  ByteList table(256);
  ByteList x(256 + 37);
  for (std::uint8_t& entry : table) entry = any_byte(dice);
  ByteList expected;
  for (std::size_t k = 0; k < x.size(); ++k) {
    x[k] = static_cast<std::uint8_t>(k * 5 + k / 256);
    expected.push_back(table[x[k]]);
  }
  for (const simd::Target target : available_targets()) {
    ByteList y = x;
    look_up_bytes({target, std::ssize(y)}, table.data(), y.data(), y.data(), executor);
    CHECK((y == expected));
  }
}

void check_block_product(Dice& dice, BlockProductParams params) {
  const std::int64_t column_bytes = params.depth * params.bits / 8;
  const int top = (1 << params.bits) - 1;
  const ByteList levels = any_bytes(dice, params.columns * column_bytes);
  const std::vector<float> a = dice.floats(params.rows * params.depth);
  const std::vector<float> bias = dice.floats(params.columns);
  const std::vector<float> scales = dice.floats(params.columns * params.blocks());
  const auto scale_of = [&](std::int64_t column, std::int64_t block) {
    const std::int64_t zero_point = params.has_zero_points ? (column * 7 + block) & top : (top + 1) / 2;
    return BlockScale{at(scales, column * params.blocks() + block) / static_cast<float>(top),
                      static_cast<std::uint8_t>(zero_point)};
  };
  std::vector<float> expected;
  for (std::int64_t cell = 0; cell < params.rows * params.columns; ++cell) {
    const std::int64_t column = cell % params.columns;
    double sum = at(bias, column);
    for (std::int64_t k = 0; k < params.depth; ++k) {
      const int level =
          levels[to_size(column * column_bytes + k * params.bits / 8)] >> (k * params.bits % 8) & top;
      const BlockScale block = scale_of(column, k / params.block_size);
      sum += double{at(a, cell / params.columns * params.depth + k)} * (level - block.zero_point) * block.scale;
    }
    expected.push_back(static_cast<float>(sum));
  }
  for (const simd::Target target : available_targets()) {
    params.target = target;
    std::vector<float> packed(to_size(params.packed_size()));
    for (std::int64_t column = 0; column < params.columns; ++column) {
      pack_block_column(
          params, column, reinterpret_cast<const std::byte*>(levels.data()) + column * column_bytes,
          [&](std::int64_t block) { return scale_of(column, block); }, packed.data());
    }
    check_runs(expected, sum_tolerance(params.depth), [&](Executor& executor) {
      std::vector<float> c(expected.size());
      std::vector<float> scratch(to_size(executor.workers() * block_product_scratch_size(params)));
      block_product(params, {a.data(), packed.data(), bias.data(), c.data(), scratch.data()}, executor);
      return c;
    });
  }
}

TEST_CASE("products with weights in blocks agree with plain loops") {
  Dice dice;
  for (std::int64_t trial = 0; trial < 33; ++trial) {
    INFO(trial);
    check_block_product(dice, {.rows = 1 + trial % 11,
                               .columns = dice.between(1, 140),
                               .depth = 16 * dice.between(1, 24),
                               .bits = 2 << (trial % 3),
                               .block_size = 16 << dice.between(0, 3),
                               .has_zero_points = dice.flip()});
  }
}

template <class Level>
void check_conversions(Flip flip, Level zero_point, const std::vector<float>& x) {
  constexpr float scale = 0.002F;  // half of the inputs lie at or next to a tie
  const std::int64_t count = std::ssize(x);
  std::vector<Level> levels(x.size());
  std::vector<float> restored(x.size());
  plain_quantize({.inner = count}, x.data(), &scale, &zero_point, levels.data());
  plain_dequantize({.inner = count}, levels.data(), &scale, &zero_point, restored.data());
  const DynamicRange range = DynamicRange::of(x.data(), count);

  SerialExecutor executor;
  for (const simd::Target target : available_targets()) {
    INFO(to_string(target) << ", " << count);
    const QuantizeParams params{target, count, flip};
    const QuantizeScale both{scale, static_cast<std::uint8_t>(zero_point)};
    ByteList bytes(x.size());
    std::vector<float> floats(x.size());
    quantize(params, both, x.data(), bytes.data(), executor);
    dequantize(params, both, bytes.data(), floats.data(), executor);
    CHECK((bytes == ByteList(levels.begin(), levels.end())));
    CHECK((floats == restored));
    CHECK(dynamic_range(params, x.data()).scale == range.scale);
    CHECK(dynamic_range(params, x.data()).zero_point == range.zero_point);
  }
}

TEST_CASE("quantizing and dequantizing agree with the reference") {
  using Limits = std::numeric_limits<float>;
  constexpr std::array oddities{Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), 1e30F, 0.0F};
  Dice dice;
  for (std::int64_t count = 1; count < 140; ++count) {
    std::vector<float> x = dice.floats(count);
    x[to_size(dice.between(0, count - 1))] = oddities[to_size(count) % oddities.size()];
    check_conversions(unsigned_flip, any_byte(dice), x);
    check_conversions(signed_flip, static_cast<std::int8_t>(any_byte(dice)), x);
  }
}

}  // namespace
}  // namespace opkit::test
