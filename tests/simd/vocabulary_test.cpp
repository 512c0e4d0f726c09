#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <string>

#include "opkit/core/integer.hpp"
#include "opkit/simd/vector.hpp"
#include "support/targets.hpp"

OPKIT_BEGIN_TARGET(checks, portable)
#include "simd/vocabulary_checks.inl"
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(checks, avx2)
#include "simd/vocabulary_checks.inl"
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(checks, avx512)
#include "simd/vocabulary_checks.inl"
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(checks, neon)
#include "simd/vocabulary_checks.inl"
OPKIT_END_TARGET
#endif

namespace opkit::inline OPKIT_FLAGS::checks {

TEST_CASE("targets have names, and the best one is available") {
  for (const simd::Target target : simd::all_targets) {
    CHECK(simd::parse_target(to_string(target)) == target);
    if (!simd::is_available(target)) MESSAGE("not tested on this CPU: ", std::string(to_string(target)));
  }
  CHECK_FALSE(simd::parse_target("sse9").has_value());
  CHECK(simd::best_target() == test::available_targets().back());
}

TEST_CASE("every target's vocabulary agrees with scalar code") {
  for (const simd::Target target : test::available_targets()) {
    CAPTURE(static_cast<int>(target));
    OPKIT_DISPATCH(target, check_vocabulary)();
  }
}

}  // namespace opkit::inline OPKIT_FLAGS::checks
