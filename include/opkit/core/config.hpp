// The version and the few compiler specifics.
//
// To keep your copy of opkit apart from another in the same program, rename it: `-Dopkit=my_opkit`.
#pragma once

#define OPKIT_VERSION "0.1.0"

// The linker keeps one copy of each inline function. Without these keys, a source file built with -mavx2 or
// -ffast-math could supply the "portable" kernel of the whole program.
#if defined(__AVX512F__)
#define OPKIT_BASELINE_KEY avx512
#elif defined(__AVX2__)
#define OPKIT_BASELINE_KEY avx2
#elif defined(__AVX__)
#define OPKIT_BASELINE_KEY avx
#elif defined(__SSE3__)
#define OPKIT_BASELINE_KEY sse3
#else
#define OPKIT_BASELINE_KEY base
#endif

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#define OPKIT_MATH_KEY _fast_math
#else
#define OPKIT_MATH_KEY _ieee
#endif

#if defined(OPKIT_ONLY_TARGET)
#define OPKIT_TARGETS_KEY OPKIT_JOIN(_only_, OPKIT_ONLY_TARGET)
#else
#define OPKIT_TARGETS_KEY
#endif

#define OPKIT_JOIN_TOKENS(a, b) a##b
#define OPKIT_JOIN(a, b) OPKIT_JOIN_TOKENS(a, b)

/// Code that computes on tensors sits in this inline namespace: `namespace opkit::inline OPKIT_FLAGS::kernels`.
#define OPKIT_FLAGS OPKIT_JOIN(OPKIT_JOIN(OPKIT_BASELINE_KEY, OPKIT_MATH_KEY), OPKIT_TARGETS_KEY)

#if defined(__GNUC__)
#define OPKIT_ALWAYS_INLINE [[gnu::always_inline]] inline
#define OPKIT_NOINLINE [[gnu::noinline]]
#define OPKIT_COLD [[gnu::cold, gnu::noinline]]
#else
#define OPKIT_ALWAYS_INLINE inline
#define OPKIT_NOINLINE
#define OPKIT_COLD
#endif
