#include "opkit/cpu/reduction_kernels.hpp"
#include "parts.hpp"

opkit::Backend compiled::reduction_kernels() { return opkit::cpu::reduction_kernels::table(); }
