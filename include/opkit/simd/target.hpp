// The instruction sets that kernels are compiled for, and which of them this CPU runs. No intrinsics here.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "opkit/core/config.hpp"

#if defined(__x86_64__)
#define OPKIT_SIMD_X86
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define OPKIT_SIMD_NEON
#endif

namespace opkit::inline OPKIT_FLAGS::simd {

enum class Target : std::uint8_t {
  portable,  ///< the compiler's generic vectors: any CPU, with or without a vector unit
  avx2,      ///< AVX2 and FMA
  avx512,    ///< AVX-512 F, BW, DQ and VL
  neon,      ///< AArch64 Advanced SIMD
};

/// Of two targets that one CPU runs, the later is the faster.
inline constexpr std::array all_targets{Target::portable, Target::avx2, Target::avx512, Target::neon};

constexpr std::string_view to_string(Target target) {
  switch (target) {
    case Target::portable: return "portable";
    case Target::avx2: return "avx2";
    case Target::avx512: return "avx512";
    case Target::neon: return "neon";
  }
  return "?";
}

constexpr std::optional<Target> parse_target(std::string_view name) {
  for (const Target target : all_targets) {
    if (to_string(target) == name) return target;
  }
  return std::nullopt;
}

/// Buffers that start on a cache line let no vector straddle two.
inline constexpr std::int64_t floats_per_line = 16;

/// How many floats a vector holds.
constexpr int lanes_of(Target target) {
  if (target == Target::avx512) return 16;
  return target == Target::avx2 ? 8 : 4;
}

/// How many vector registers a kernel can count on.
constexpr int registers_of(Target target) {
  return target == Target::avx512 || target == Target::neon ? 32 : 16;
}

/// `-DOPKIT_ONLY_TARGET=avx2`, or `portable`, leaves the other targets' kernels out of the program.
#if defined(OPKIT_ONLY_TARGET)
inline constexpr std::optional<Target> only_target = Target::OPKIT_ONLY_TARGET;
static_assert(only_target == Target::portable || only_target == Target::avx2,
              "the other targets fall back on these for integer kernels");
#else
inline constexpr std::optional<Target> only_target;
#endif

/// Whether this process may run the target's kernels.
inline bool is_available(Target target) {
  if (target != only_target.value_or(target)) return false;
#if defined(OPKIT_SIMD_X86)
  // These built-ins report a feature only if the operating system also saves its registers (XGETBV).
  __builtin_cpu_init();
  // Every CPU with these two has F16C as well.
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (target == Target::avx2) return has_avx2;
  if (target == Target::avx512) {
    return has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  }
#elif defined(OPKIT_SIMD_NEON)
  if (target == Target::neon) return true;
#endif
  return target == Target::portable;
}

inline Target best_target() {
  Target best = only_target.value_or(Target::portable);
  for (const Target target : all_targets) {
    if (is_available(target)) best = target;
  }
  return best;
}

}  // namespace opkit::inline OPKIT_FLAGS::simd
