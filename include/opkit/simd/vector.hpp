// The vector vocabulary, in one namespace per target: `simd::portable`, `simd::avx2` and so on.
//
//   types.inl       `Floats` and `Ints`, which have the arithmetic operators; load, store, broadcast, casts
//   <target>.inl    what takes intrinsics; portable.inl states the contracts
//   derived.inl     what follows from those: clamp, reductions across lanes, partial vectors
//   fold.inl        the sum, minimum or maximum of a row
//   math.inl        exp, log, tanh, erf, sigmoid
//   activation.inl  an `Activation` applied to a vector or to rows
//
// simd/per_target.hpp shows how a kernel uses it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>

#include "opkit/simd/activation.hpp"
#include "opkit/simd/per_target.hpp"

#if defined(OPKIT_SIMD_X86)
#include <immintrin.h>
#elif defined(OPKIT_SIMD_NEON)
#include <arm_neon.h>
#endif

OPKIT_BEGIN_TARGET(simd, portable)
#include "opkit/simd/portable.inl"
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(simd, avx2)
#include "opkit/simd/avx2.inl"
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(simd, avx512)
#include "opkit/simd/avx512.inl"
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(simd, neon)
#include "opkit/simd/neon.inl"
OPKIT_END_TARGET
#endif
