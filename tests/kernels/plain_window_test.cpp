// No ONNX attribute selects the channels-last layout, so the reference kernels are asked for it directly.
#include <doctest/doctest.h>

#include <array>
#include <cstdint>

#include "opkit/kernels/reference/conv.hpp"
#include "opkit/kernels/reference/pool.hpp"

namespace opkit::kernels {

TEST_CASE("MaxPool on channels-last images counts positions in that layout") {
  const PlainPool pool{.window = {.axes = {{{.input = 3, .output = 2, .kernel = 2}}}, .channels_last = true},
                       .channels = 2};
  const std::array<float, 6> x{1, 9, 5, 2, 3, 4};
  std::array<float, 4> y{};
  std::array<std::int64_t, 4> positions{};
  plain_max_pool(pool, x.data(), y.data(), positions.data());
  CHECK(y == std::array<float, 4>{5, 9, 5, 4});
  CHECK(positions == std::array<std::int64_t, 4>{2, 1, 2, 5});
}

TEST_CASE("ConvTranspose on channels-last images keeps ONNX's order of weights") {
  const PlainConv conv{.window = {.axes = {{{.input = 2, .output = 3, .kernel = 2}}}, .channels_last = true},
                       .transposed = true,
                       .group_channels = 2,
                       .group_filters = 2};
  const std::array<float, 4> x{1, 10, 2, 20};
  const std::array<float, 8> w{1, 2, 3, 4, 5, 6, 7, 8};
  std::array<float, 6> y{};
  SerialExecutor executor;
  plain_conv<float>(conv, x.data(), w.data(), nullptr, y.data(), executor);
  CHECK(y == std::array<float, 6>{51, 73, 164, 230, 124, 168});
}

}  // namespace opkit::kernels
