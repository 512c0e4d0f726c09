#include "opkit/cpu/control_kernels.hpp"
#include "parts.hpp"

opkit::Backend compiled::control_kernels() { return opkit::cpu::control_kernels::table(); }
