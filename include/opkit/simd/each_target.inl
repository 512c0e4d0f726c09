// Compiles the file that OPKIT_KERNEL_BODY names once for each target. See per_target.hpp.

OPKIT_BEGIN_TARGET(kernels, portable)
#include OPKIT_KERNEL_BODY
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(kernels, avx2)
#include OPKIT_KERNEL_BODY
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(kernels, avx512)
#include OPKIT_KERNEL_BODY
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(kernels, neon)
#include OPKIT_KERNEL_BODY
OPKIT_END_TARGET
#endif
#undef OPKIT_KERNEL_BODY
