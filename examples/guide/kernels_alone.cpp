// The kernels on raw pointers, for a runtime that wants nothing else: no graph, no tensor, no allocation of
// theirs. A convolution, a pool, a product and a softmax classify one image. See docs/back-ends.md.
#include <array>
#include <cstdio>
#include <vector>

#include "opkit/kernels/conv.hpp"
#include "opkit/kernels/gemm.hpp"
#include "opkit/kernels/pool.hpp"
#include "opkit/kernels/softmax.hpp"

using namespace opkit;
using namespace opkit::kernels;

// Channels last: 4 x 4 pixels of one channel, with a vertical edge.
constexpr std::array<float, 16> image{0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1};

// Two 3 x 3 filters, for vertical and for horizontal edges.
constexpr std::array<float, 18> filters{-1, 0, 1, -1, 0, 1, -1, 0, 1, -1, -1, -1, 0, 0, 0, 1, 1, 1};

// From the two kinds of edge to three classes.
constexpr std::array<float, 6> matrix{1, 0, -1, 0, 1, 1};

int main() {
  const simd::Target target = simd::best_target();
  SerialExecutor executor;  // or your own threads, behind `Executor`

  const ImageAxis axis{.input = 4, .output = 4, .kernel = 3, .pad_before = 1};
  ConvParams edges{.target = target, .y = axis, .x = axis, .input_channels = 1, .output_channels = 2};
  edges.activation = simd::Activation::relu();
  edges.algorithm = choose_conv_algorithm(edges);
  std::vector<float> packed(to_size(packed_conv_weights_size(edges)));
  pack_conv_weights(edges, filters.data(), packed.data());

  std::vector<float> scratch(to_size(conv_scratch_size(edges, executor.workers())));
  std::array<float, 32> features{};
  conv(edges,
       {.input = image.data(),
        .packed_weights = packed.data(),
        .output = features.data(),
        .scratch = scratch.data()},
       executor);

  const ImageAxis whole{.input = 4, .output = 1, .kernel = 4};
  std::array<float, 2> means{};
  pool({.target = target, .kind = PoolParams::Kind::average, .y = whole, .x = whole, .channels = 2},
       features.data(), means.data(), executor);

  std::vector<float> packed_matrix(to_size(packed_matrix_size(target, 2, 3)));
  pack_matrix(target, {.depth = 2, .columns = 3, .stride = 3}, matrix.data(), packed_matrix.data());
  std::array<float, 3> scores{};
  gemm(dense_gemm(target, 1, 3, 2), {.a = means.data(), .packed_b = packed_matrix.data(), .c = scores.data()},
       executor);

  apply_softmax({.target = target, .split = {.outer = 1, .length = 3, .inner = 1}}, scores.data(),
                scores.data(), executor);
  std::printf("edges %.4f %.4f, classes %.4f %.4f %.4f\n", means[0], means[1], scores[0], scores[1], scores[2]);
}
