#include "opkit/cpu/tuned_integer.hpp"
#include "parts.hpp"

opkit::Backend compiled::tuned_integer() { return opkit::cpu::tuned_integer::table(); }
