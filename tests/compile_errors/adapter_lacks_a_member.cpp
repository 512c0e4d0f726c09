// expect: graph_traits needs outputs(graph), a range of Value
#include <vector>

#include "opkit/analysis/analyze.hpp"

struct MyGraph {};

template <>
struct opkit::graph_traits<MyGraph> {
  using Node = int;
  using Value = int;
  static std::vector<int> nodes(const MyGraph&);
  static std::vector<int> inputs(const MyGraph&);
};

bool is_valid(const MyGraph& graph) { return opkit::analyze<opkit::registry<>>(graph).ok(); }
