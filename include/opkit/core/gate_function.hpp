// The activation of a gate in a recurrent cell, which ops and kernels both speak of.
#pragma once

#include <cstdint>

namespace opkit {

/// One entry of a layer's `activations`, with its parameters.
struct GateFunction {
  enum class Kind : std::uint8_t {
    relu,
    tanh,
    sigmoid,
    affine,
    leaky_relu,
    thresholded_relu,
    scaled_tanh,
    hard_sigmoid,
    elu,
    softsign,
    softplus,
  };

  Kind kind = Kind::tanh;
  float alpha = 0;
  float beta = 0;
};

}  // namespace opkit
