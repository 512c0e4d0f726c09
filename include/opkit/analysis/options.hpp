// What a caller may say of a model's inputs beyond what the model declares, and how to treat faults.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "opkit/core/limits.hpp"
#include "opkit/core/small_vector.hpp"

namespace opkit {

struct AnalysisOptions {
  struct FixedDim {
    std::string name;
    std::int64_t size = 0;
  };

  struct FixedShape {
    std::string input;
    Ints shape;
  };

  std::vector<FixedDim> dims{};      ///< `{{"batch", 1}}`
  std::vector<FixedShape> shapes{};  ///< `{{"image", {1, 3, 224, 224}}}`

  /// Every shape then holds for all input sizes: nothing is assumed, and each free axis of an input is a
  /// symbol of its own, whatever its name.
  bool assumes_nothing = false;

  /// What the caller promises of the named dimensions: `{"1 <= batch <= 8", "height % 32 == 0"}`. Shapes are
  /// simplified with these, and a runner refuses sizes that break them.
  std::vector<std::string> facts{};

  /// A top-level node that is refused does not end the analysis. It goes to the model's `faults()`, and is
  /// otherwise treated as an unknown op.
  bool collects_faults = false;

  Limits limits{};
};

}  // namespace opkit
