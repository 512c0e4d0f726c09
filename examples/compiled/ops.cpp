#include "opkit/ops/all.hpp"

namespace compiled {

opkit::OpTable all_ops() { return opkit::ops::all::table(); }

}  // namespace compiled
