#include "opkit/cpu/classical_kernels.hpp"
#include "parts.hpp"

opkit::Backend compiled::classical_kernels() { return opkit::cpu::classical_kernels::table(); }
