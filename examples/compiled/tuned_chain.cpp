#include "opkit/cpu/tuned_chain.hpp"
#include "parts.hpp"

opkit::Backend compiled::tuned_chain() { return opkit::cpu::tuned_chain::table(); }
