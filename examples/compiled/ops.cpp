#include "opkit/ops/all.hpp"
#include "opkit/ops/glow.hpp"

namespace compiled {

opkit::OpTable all_ops() { return opkit::registry<opkit::glow::all, opkit::ops::all>::table(); }

}  // namespace compiled
