#include "opkit/cpu/vision_kernels.hpp"
#include "parts.hpp"

opkit::Backend compiled::vision_kernels() { return opkit::cpu::vision_kernels::table(); }
