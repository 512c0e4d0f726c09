// expect: a test names an attribute that its op does not have
#include "opkit/ops/reshape.hpp"
#include "opkit/support/rules.hpp"

using namespace opkit;

const Rule rule = rules::accept<ops::Squeeze>(rules::attr(&ops::Flatten::axis) == 1);
