// expect: no handler takes this op
// expect: opkit::ops::Squeeze
#include "opkit/analysis/visit.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/ops/reshape.hpp"

using Ops = opkit::registry<opkit::ops::Flatten, opkit::ops::Squeeze>;

opkit::Status lower(const opkit::Model<Ops, opkit::Graph>& model) {
  return opkit::visit(model, [](const opkit::ops::Flatten&, auto) {});
}
