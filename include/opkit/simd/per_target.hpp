// Compiles one kernel body once per target, and picks among the copies at run time.
//
// The body is an `.inl` file with no guard, no includes and no namespace, written in the vocabulary of
// simd/vector.hpp. Its header includes everything else first, and then:
//
//   #define OPKIT_KERNEL_BODY "opkit/kernels/scale.inl"
//   #include "opkit/simd/each_target.inl"
//
//   inline void scale(simd::Target target, float* x) { OPKIT_DISPATCH(target, scale)(x); }  // in `kernels`
//
// Only a body may touch vectors by value: a template from elsewhere (`std::min`, `std::bit_cast`) is compiled
// for the baseline. Containers, which hand out references, are fine. Macros such as `__AVX2__` say nothing in a
// body; ask `this_target`, `lanes` or `registers` with `if constexpr`.
#pragma once

#include "opkit/simd/target.hpp"

#define OPKIT_PRAGMA(text) _Pragma(#text)

#if !defined(OPKIT_SIMD_X86)
#define OPKIT_PUSH_FEATURES(features)
#define OPKIT_PUSH_BASELINE
#define OPKIT_POP_FEATURES
#elif defined(__clang__)
#define OPKIT_PUSH_FEATURES(features) \
  OPKIT_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define OPKIT_PUSH_BASELINE OPKIT_PRAGMA(clang attribute push)
#define OPKIT_POP_FEATURES OPKIT_PRAGMA(clang attribute pop)
#else
#define OPKIT_PUSH_FEATURES(features) OPKIT_PRAGMA(GCC push_options) OPKIT_PRAGMA(GCC target(features))
#define OPKIT_PUSH_BASELINE OPKIT_PRAGMA(GCC push_options)
#define OPKIT_POP_FEATURES OPKIT_PRAGMA(GCC pop_options)
#endif

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): names are pasted from the targets'
#define OPKIT_PUSH_portable OPKIT_PUSH_BASELINE
#define OPKIT_PUSH_avx2 OPKIT_PUSH_FEATURES("avx2,fma,f16c")
#define OPKIT_PUSH_avx512 OPKIT_PUSH_FEATURES("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")
#define OPKIT_PUSH_neon OPKIT_PUSH_BASELINE

/// Opens `namespace opkit::layer::target`, compiled for that target and with its vocabulary in scope.
#define OPKIT_BEGIN_TARGET(layer, target)                                  \
  OPKIT_PUSH_##target namespace opkit::inline OPKIT_FLAGS::layer::target { \
    using namespace simd::target;

#define OPKIT_END_TARGET \
  }                      \
  OPKIT_POP_FEATURES

/// The unary plus gives a function template's instance its type.
#define OPKIT_DISPATCH_TO(only, target, ...) (static_cast<void>(target), +only::__VA_ARGS__)

/// The target's copy of a function (or of a constant) of a body. The target must be available.
#if defined(OPKIT_ONLY_TARGET)
#define OPKIT_DISPATCH(target, ...) OPKIT_DISPATCH_TO(OPKIT_ONLY_TARGET, target, __VA_ARGS__)
#elif defined(OPKIT_SIMD_X86)
#define OPKIT_DISPATCH(target, ...)                                \
  ((target) == ::opkit::simd::Target::avx512 ? avx512::__VA_ARGS__ \
   : (target) == ::opkit::simd::Target::avx2 ? avx2::__VA_ARGS__   \
                                             : portable::__VA_ARGS__)
#elif defined(OPKIT_SIMD_NEON)
#define OPKIT_DISPATCH(target, ...) \
  ((target) == ::opkit::simd::Target::neon ? neon::__VA_ARGS__ : portable::__VA_ARGS__)
#else
#define OPKIT_DISPATCH(target, ...) OPKIT_DISPATCH_TO(portable, target, __VA_ARGS__)
#endif
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
