// How integer kernels see the bytes of a quantized tensor: as levels from 0 to 255, whatever their type.
#pragma once

#include <cstdint>

#include "opkit/core/config.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// A level is `byte ^ flip`. That adds 128 to a signed byte, which changes nothing if its zero point moves too.
using Flip = std::uint8_t;
inline constexpr Flip unsigned_flip = 0;
inline constexpr Flip signed_flip = 0x80;

/// How numbers, in units of one step, become bytes: rounded to nearest even, moved by the zero point, clamped.
struct Levels {
  std::uint8_t zero_point = 0;
  std::uint8_t low = 0;
  std::uint8_t high = UINT8_MAX;
  Flip flip = unsigned_flip;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
