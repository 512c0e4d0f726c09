#include "opkit/analysis/infer_node.hpp"

#include <doctest/doctest.h>

#include "opkit/ops/concat.hpp"
#include "opkit/ops/constant.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/symbolic/dim_pool.hpp"

namespace opkit::test::lone_node {

std::string type_of(const Result<InferredNode>& node, std::size_t k = 0) {
  return node ? to_string(node->outputs[k].type) : std::string(node.status().message());
}

TEST_CASE("a node needs no graph") {
  const Type x(DType::f32, {4, 6});
  CHECK(type_of(infer_node(ops::Flatten{.axis = 0}, {x})) == "f32[1, 24]");
  CHECK(type_of(infer_node(ops::Reshape{}, {x, Tensor::vector<std::int64_t>({-1, 3})})) == "f32[8, 3]");
  CHECK(type_of(infer_node(ops::Reshape{}, {x, Type(DType::i64, {2})})) == "f32[?, ?]");
  CHECK(type_of(infer_node(ops::Split{.axis = 1}, {x, std::nullopt}, 3), 2) == "f32[4, 2]");
  CHECK(type_of(infer_node(ops::Reshape{}, {x})) == "Reshape: input 1 (shape) is missing");
  CHECK(type_of(infer_node(ops::Reshape{}, {x, Tensor::vector<std::int64_t>({5})})) ==
        "Reshape: f32[4, 6] cannot take the shape [5]");
}

TEST_CASE("a lone node takes symbols, and the outputs of others") {
  DimPool pool;
  const Dim n = pool.symbol("n");
  const auto halves = infer_node(ops::Split{}, {Type(DType::f32, {n})}, 2);
  CHECK(type_of(halves) == "f32[n // 2]");
  REQUIRE(halves->conditions.size() == 1);
  CHECK(to_string(halves->conditions[0]) == "n % 2 == 0");

  const auto shape = infer_node(ops::Shape{}, {halves->outputs[1]});
  CHECK(type_of(infer_node(ops::ConstantOfShape{}, {shape->outputs[0]})) == "f32[n // 2]");
}

}  // namespace opkit::test::lone_node
