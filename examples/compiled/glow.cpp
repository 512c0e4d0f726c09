#include "opkit/cpu/glow_kernels.hpp"
#include "parts.hpp"

opkit::Backend compiled::glow_kernels() { return opkit::cpu::glow_kernels::table(); }
