#include "opkit/cpu/quantized_kernels.hpp"
#include "parts.hpp"

opkit::Backend compiled::quantized_kernels() { return opkit::cpu::quantized_kernels::table(); }
