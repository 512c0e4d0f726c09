#include "opkit/kernels/pool.hpp"

#include "kernels/product_support.hpp"

namespace opkit::test {
namespace {

using kernels::ImageAxis;
using kernels::PoolParams;

float plain_pool(const PoolParams& pool, const std::vector<float>& input, std::int64_t index) {
  const std::int64_t pixel = index / pool.channels;
  const std::int64_t line = pixel / pool.x.output;
  double sum = 0;
  float largest = std::numeric_limits<float>::lowest();
  int count = 0;
  for (std::int64_t tap = 0; tap < pool.y.kernel * pool.x.kernel; ++tap) {
    const std::int64_t y =
        line % pool.y.output * pool.y.stride + tap / pool.x.kernel * pool.y.dilation - pool.y.pad_before;
    const std::int64_t x =
        pixel % pool.x.output * pool.x.stride + tap % pool.x.kernel * pool.x.dilation - pool.x.pad_before;
    if (y >= 0 && y < pool.y.input && x >= 0 && x < pool.x.input) {
      const std::int64_t source = (line / pool.y.output * pool.y.input + y) * pool.x.input + x;
      const float value = at(input, source * pool.channels + index % pool.channels);
      sum += value;
      largest = std::max(largest, value);
      ++count;
    } else if (pool.kind == PoolParams::Kind::average_with_padding && y < pool.y.input + pool.y.pad_after &&
               x < pool.x.input + pool.x.pad_after) {
      ++count;
    }
  }
  return pool.kind == PoolParams::Kind::max ? largest : static_cast<float>(sum / std::max(count, 1));
}

void check_pool(Dice& dice, const PoolParams& pool) {
  INFO(simd::to_string(pool.target).data(), ": kind ", static_cast<int>(pool.kind), ", ", pool.channels,
       " channels");
  const auto input = dice.floats(pool.images * pool.y.input * pool.x.input * pool.channels);
  std::vector<float> expected(to_size(pool.images * pool.y.output * pool.x.output * pool.channels));
  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] = plain_pool(pool, input, static_cast<std::int64_t>(i));
  check_runs(expected, pool.kind == PoolParams::Kind::max ? 0 : 1e-6, [&](Executor& executor) {
    std::vector<float> output(expected.size());
    kernels::pool(pool, input.data(), output.data(), executor);
    return output;
  });
}

/// Every window has a tap in the image; the last may overhang the padding, as with `ceil_mode`.
ImageAxis pool_axis(Dice& dice) {
  ImageAxis axis = dice.any_axis(9);
  axis.input = std::max(axis.input, axis.dilation);
  axis.pad_before = std::min(axis.pad_before, axis.kernel - 1);
  axis.output = (axis.input + axis.pad_before - 1) / axis.stride + 1;
  return axis;
}

TEST_CASE("pooling: any window, and the whole image") {
  using Kind = PoolParams::Kind;
  Dice dice;
  for (const simd::Target target : available_targets()) {
    for (const Kind kind : {Kind::max, Kind::average, Kind::average_with_padding}) {
      for (int round = 0; round < 20; ++round) {
        check_pool(dice, {target, kind, dice.between(0, 2), pool_axis(dice), pool_axis(dice),
                          dice.between(1, std::int64_t{6} * simd::lanes_of(target))});
      }
      check_pool(dice, {target, kind, 5, {30, 1, 30}, {31, 1, 31}, 70});
    }
  }
}

}  // namespace
}  // namespace opkit::test
