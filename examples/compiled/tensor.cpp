#include "opkit/cpu/tensor_kernels.hpp"
#include "parts.hpp"

opkit::Backend compiled::tensor_kernels() { return opkit::cpu::tensor_kernels::table(); }
