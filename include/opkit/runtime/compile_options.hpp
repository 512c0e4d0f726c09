// What a caller may ask of `compile` and `load`.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "opkit/core/limits.hpp"
#include "opkit/core/tensor.hpp"
#include "opkit/simd/target.hpp"

namespace opkit {

struct CompileOptions {
  /// An output that each run hands to the next as an input. Runners keep it, and callers see neither end.
  struct State {
    std::string output;
    std::string input;
    std::optional<Tensor> initial{};  ///< Zeros otherwise, in the shape that the other inputs imply.
  };

  /// An input that becomes a constant, so that whatever follows from it folds away. Callers do not see it.
  struct Fixed {
    std::string input;
    Tensor value;
  };

  simd::Target target = simd::best_target();
  std::vector<State> state{};  ///< `{{"h_out", "h_in"}}`
  std::vector<Fixed> fixed{};  ///< `{{"rate", Tensor::scalar<std::int64_t>(16000)}}`

  Limits limits{};  ///< The program's runners have them too, unless they get their own.
  const std::atomic<bool>* cancel = nullptr;  ///< As in `RunnerOptions`, but for compiling alone.
};

}  // namespace opkit
