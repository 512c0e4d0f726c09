#include "opkit/cpu/transformer_kernels.hpp"
#include "parts.hpp"

opkit::Backend compiled::transformer_kernels() { return opkit::cpu::transformer_kernels::table(); }
