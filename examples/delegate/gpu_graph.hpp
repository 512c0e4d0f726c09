// The graph of a mobile GPU delegate, which knows nothing of opkit: channels-last float tensors, and nodes that
// have a type string and one type-erased struct of attributes, weights included.
#pragma once

#include <any>
#include <cstdint>
#include <string>
#include <vector>

namespace gpu {

using Index = std::int64_t;

struct HW {
  Index h = 1, w = 1;
  bool operator==(const HW&) const = default;
};

/// A shape, or a position within one.
struct BHWC {
  Index b = 1, h = 1, w = 1, c = 1;
};

struct Padding {
  HW prepended{0, 0}, appended{0, 0};
};

struct Weights {
  Index o = 1, h = 1, w = 1, i = 1;
  std::vector<float> data{};
};

/// "add" sums its inputs and `param`: nothing, a scalar, or one number for each channel.
struct AddAttributes {
  std::vector<float> param{};
};

/// "concat"
struct ConcatAttributes {
  Index axis = 3;
};

/// "convolution_2d", and "depthwise_convolution", whose `weights.o` is the channel multiplier.
struct ConvolutionAttributes {
  HW strides{}, dilations{};
  Padding padding{};
  Weights weights{};
  std::vector<float> bias{};
};

/// "convolution_transposed"
struct TransposedAttributes {
  HW stride{}, adjacent{0, 0};
  Padding padding{};
  Weights weights{};
  std::vector<float> bias{};
};

/// "fully_connected", whose weights are as large as an image.
struct FullyConnectedAttributes {
  Weights weights{};
  std::vector<float> bias{};
};

/// "max_unpooling". Its second input says where each value goes, as an offset into the output.
struct UnpoolingAttributes {
  HW kernel{}, strides{};
  Padding padding{};
};

struct Node {
  int id = 0;
  std::string type;
  std::vector<int> inputs, outputs;
  std::any attributes{};  ///< "hard_swish" has none.
};

struct Graph {
  std::vector<BHWC> input_shapes;  ///< The inputs are values 0, 1...
  std::vector<Node> nodes;
  std::vector<int> outputs;
};

}  // namespace gpu
