#include "opkit/cpu/network_kernels.hpp"
#include "parts.hpp"

opkit::Backend compiled::network_kernels() { return opkit::cpu::network_kernels::table(); }
