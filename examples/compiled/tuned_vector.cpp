#include "opkit/cpu/tuned_vector.hpp"
#include "parts.hpp"

opkit::Backend compiled::tuned_vector() { return opkit::cpu::tuned_vector::table(); }
