#include "opkit/cpu/tuned_product.hpp"
#include "parts.hpp"

opkit::Backend compiled::tuned_product() { return opkit::cpu::tuned_product::table(); }
