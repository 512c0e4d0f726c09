// Runs graphs on values that are kept by name, so that one can go on where another ended.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "opkit/runtime/runner.hpp"
#include "support/difference.hpp"
#include "support_rules/checking.hpp"

namespace opkit::test {

using Values = std::map<std::string, Data>;

inline void run_into(const Graph& graph, Values& values) {
  const Analyzed analyzed(graph);
  REQUIRE(analyzed.model.faults().empty());
  std::vector<Data> feeds;
  for (const std::string& name : graph.inputs) {
    REQUIRE(values.contains(name));  // else the steps are out of order
    feeds.push_back(values.at(name));
  }
  const Program program = must(compiled::compile(analyzed.model, {}, compiled::reference_kernels()));
  const std::vector<Data> results = must(program.runner().run(feeds));
  for (std::size_t k = 0; k < results.size(); ++k) values.insert_or_assign(graph.outputs[k], results[k]);
}

inline Values random_inputs(const Analyzed& analyzed) {
  Values values;
  for (const Value* input : analyzed.model.inputs())
    values.emplace(input->name, random_tensor(input->type.dtype, *input->type.static_shape(), 1));
  return values;
}

inline void check_same_outputs(const Graph& graph, const Values& got, const Values& expected,
                               Tolerance tolerance = {}) {
  for (const std::string& name : graph.outputs)
    CHECK(test::difference({got.at(name)}, {expected.at(name)}, tolerance) == "");
}

}  // namespace opkit::test
