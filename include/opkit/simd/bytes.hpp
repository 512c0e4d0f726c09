// The vocabulary for 8-bit integers, beside that of simd/vector.hpp. Only quantized kernels include it.
//
//   byte_types.inl      `Bytes`, and loading and storing them
//   bytes_<target>.inl  what takes intrinsics; bytes_portable.inl and bytes_four_lanes.inl state the contracts
//
// Dot products are written in assembly, so that they need no target of their own. `integer_target` keeps them
// from a CPU that lacks them.
#pragma once

#include "opkit/simd/vector.hpp"

#if defined(OPKIT_SIMD_X86)
#include <cpuid.h>
#elif defined(OPKIT_SIMD_NEON) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace opkit::inline OPKIT_FLAGS::simd {

/// The target that runs integer kernels in place of `target`: itself, unless the CPU lacks its dot product.
inline Target integer_target(Target target) {
#if defined(OPKIT_SIMD_X86)
  __builtin_cpu_init();
  if (target == Target::avx512 && !__builtin_cpu_supports("avx512vnni")) return Target::avx2;
#elif defined(OPKIT_SIMD_NEON) && defined(__linux__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) == 0) return Target::portable;
#elif !defined(__ARM_FEATURE_DOTPROD)
  if (target == Target::neon) return Target::portable;
#endif
  return target;
}

/// Whether the CPU has the target's `OptionalDot`. Only AVX2 has one: AVX-VNNI.
inline bool has_optional_dot([[maybe_unused]] Target target) {
#if defined(OPKIT_SIMD_X86)
  // Asked once, since CPUID is slow in a virtual machine.
  static const bool has_avx_vnni = [] {
    constexpr unsigned extended_features = 7;
    std::array<unsigned, 4> answer{};
    auto& [eax, ebx, ecx, edx] = answer;
    return __get_cpuid_count(extended_features, 1, &eax, &ebx, &ecx, &edx) != 0 && (eax & bit_AVXVNNI) != 0;
  }();
  return target == Target::avx2 && has_avx_vnni;
#else
  return false;
#endif
}

/// A lane holds this many bytes: a quad.
inline constexpr std::int64_t quad = 4;

}  // namespace opkit::inline OPKIT_FLAGS::simd

OPKIT_BEGIN_TARGET(simd, portable)
#include "opkit/simd/bytes_portable.inl"
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(simd, avx2)
#include "opkit/simd/bytes_avx2.inl"
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(simd, avx512)
#include "opkit/simd/bytes_avx512.inl"
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(simd, neon)
#include "opkit/simd/bytes_neon.inl"
OPKIT_END_TARGET
#endif
