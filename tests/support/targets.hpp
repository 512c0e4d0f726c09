// The SIMD targets that tests can run here.
#pragma once

#include <vector>

#include "opkit/simd/target.hpp"

namespace opkit::test {

inline std::vector<simd::Target> available_targets() {
  std::vector<simd::Target> targets;
  for (const simd::Target target : simd::all_targets) {
    if (simd::is_available(target)) targets.push_back(target);
  }
  return targets;
}

}  // namespace opkit::test
