// Where a value lives while a program is prepared and run.
#pragma once

#include <cstdint>

#include "opkit/core/data.hpp"

namespace opkit {

/// How much of a value is settled before a run.
enum class Known : std::uint8_t {
  nothing,  ///< Its size depends on data, or it is not a tensor.
  shape,
  elements,
};

struct Slot {
  Data data;
  Known known = Known::nothing;

  const Tensor& tensor() const { return data.tensor(); }
  Tensor& tensor() { return data.tensor(); }
};

}  // namespace opkit
