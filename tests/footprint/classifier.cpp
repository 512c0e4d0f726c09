// A user who runs an image classifier, read from a file. `classifier MODEL`
// OPS is `TenOps` or `ops::all`, and KERNELS is `all` or `reference`.
#include <cstdio>
#include <vector>

#include "opkit/cpu/all.hpp"
#include "opkit/io/load.hpp"
#include "opkit/ops/all.hpp"

using namespace opkit;

using TenOps = registry<ops::Conv, ops::Relu, ops::MaxPool, ops::Add, ops::Mul, ops::Concat,
                        ops::GlobalAveragePool, ops::Reshape, ops::Gemm, ops::Softmax>;

Status classify(const char* path) {
  OPKIT_TRY_ASSIGN(const Program program, load<OPS, cpu::KERNELS>(path));
  const Ints shape{1, 3, 32, 32};
  const std::vector<float> image(to_size(element_count(shape)));
  OPKIT_TRY_ASSIGN(const auto outputs, program.runner().run({Tensor(TensorView(image.data(), shape))}));
  std::puts(to_string(outputs[0].tensor()).c_str());
  return {};
}

int main(int count, char** arguments) { return count == 2 && classify(arguments[1]) ? 0 : 1; }
