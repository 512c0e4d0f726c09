// expect: an op is listed twice in this registry
#include "opkit/ops/reshape.hpp"

static_assert(opkit::registry<opkit::ops::Flatten, opkit::ops::reshapes>::contains<opkit::ops::Flatten>);
