// Checking and partitioning a graph that is not ONNX.
#include "analysis/user_graphs.hpp"
#include "opkit/analysis/analyze.hpp"
#include "opkit/support/partition.hpp"
#include "support_rules/checking.hpp"

namespace opkit::test::own_graph {

TEST_CASE("a node that hands over op structs is judged on each, and results have the graph's own handles") {
  const auto net = std::make_shared<const Net>(Net{2,
                                                   {{Net::Kind::conv_relu, {0}, 10, std::vector<float>(36)},
                                                    {Net::Kind::add, {10, 0}, 20},
                                                    {Net::Kind::max_pool, {20}, 30}}});
  const GraphModel<Net> model = must(analyze(compiled::all_ops(), net));
  const std::string rules =
      "accept Conv: constant(in1), @pads == [1, 1, 1, 1]\naccept Add\naccept MaxPool: @strides == [1, 1]\n";

  const Report<Net> without_relu = must(check(model, profile_of(rules)));
  REQUIRE(without_relu.of(0).reasons.size() == 1);
  CHECK(without_relu.of(0).reasons[0].op == "Relu");

  const Report<Net> report =
      must(check(model, profile_of(rules + "accept Relu: any(producer(in0), op == \"Conv\")")));
  CHECK(format("{}", report.of(2).reasons) == "[strides is [2, 2], needs [1, 1]]");
  const Partitioning<Net> parts = partition(model, report);
  REQUIRE(parts.steps.size() == 2);
  CHECK(parts.steps[0].nodes == std::vector<std::size_t>{0, 1});
  CHECK(parts.steps[0].inputs == std::vector{0});
  CHECK(parts.steps[0].outputs == std::vector{20});
}

}  // namespace opkit::test::own_graph
