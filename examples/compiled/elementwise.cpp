#include "opkit/cpu/elementwise_kernels.hpp"
#include "parts.hpp"

opkit::Backend compiled::elementwise_kernels() { return opkit::cpu::elementwise_kernels::table(); }
