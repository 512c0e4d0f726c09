// The kernel of Range.
#pragma once

#include <type_traits>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/range.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct RangeKernel {
  using Ops = registry<ops::Range>;
  using Numbers = Elements<float, double, std::int32_t, std::int64_t>;
  static constexpr std::string_view name = "range";
  static constexpr InputTypes types{Numbers::set};

  static void run(const ops::Range&, RunContext& ctx) {
    Numbers::select(ctx.output(0).dtype, [&]<class T>() {
      // Every element lies between the ends, but a multiple of the step alone may overflow.
      using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
      const auto start = static_cast<Wide>(*ctx.in<T>(ops::Range::start));
      const auto delta = static_cast<Wide>(*ctx.in<T>(ops::Range::delta));
      T* y = ctx.out<T>(0);
      for (std::int64_t k = 0, size = ctx.output(0).size(); k < size; ++k)
        y[k] = static_cast<T>(start + static_cast<Wide>(k) * delta);
    });
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
