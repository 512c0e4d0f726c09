#include "opkit/analysis/cost.hpp"

#include "compiled/compiled.hpp"
#include "support/checks.hpp"
#include "support/notation.hpp"

namespace opkit::test::cost {

compiled::Model analyze(std::string_view text) {
  Result<compiled::Model> model = compiled::analyze(std::make_shared<Graph>(parse_graph(text)));
  REQUIRE(model.ok());
  return *std::move(model);
}

/// Multiply-adds, weight bytes and peak bytes.
std::string totals(std::string_view text) {
  const compiled::Model model = analyze(text);
  const ModelCost cost = cost_of(model);
  return format("{}; {}; {}", cost.multiply_adds, cost.weight_bytes, cost.peak_bytes);
}

TEST_CASE("each node has its costs") {
  const compiled::Model model = analyze("(x: f32[n, 4]) { return Relu(MatMul(x, f32[4, 8]{1})) }");
  const ModelCost cost = cost_of(model);
  REQUIRE(cost.nodes.size() == 2);
  const auto text = [](const NodeCost& node) {
    return format("{}; {}; {}", node.multiply_adds, node.weight_bytes, node.live_bytes);
  };
  CHECK(text(cost.nodes[0]) == "32 * n; 128; 48 * n");
  CHECK(text(cost.nodes[1]) == "0; 0; 64 * n");
}

TEST_CASE("a model's costs are expressions of its inputs") {
  CHECK(totals("(x: f32[n, 4]) { w = f32[4, 4]{1} return Add(x, MatMul(MatMul(x, w), w)) }") ==
        "32 * n; 64; 48 * n");
  CHECK(totals("(x: f32[n]) { return Tile(ReduceSum(x), i64[1]{100}) }") == "0; 8; max(4 * n + 4, 404)");
  CHECK(totals("(x: f32[n, 2]) { return MatMul(x, DequantizeLinear(i4[2, 3]{1}, f32[]{1})) }") ==
        "6 * n; 7; 20 * n");
  CHECK(totals("Einsum<equation=\"ij,jk->ik\">(f32[n, 2], f32[2, 3])") == "6 * n; 0; 20 * n + 24");
  CHECK(totals("Mystery(f32[n])") == "?; 0; ?");
}

TEST_CASE("arithmetic on shapes takes no memory in a run") {
  CHECK(totals("(x: f32[n]) { return Reshape(Neg(x), Shape(x)) }") == "0; 0; 8 * n");
}

TEST_CASE("costs are not forced into products") {
  CHECK(totals("(x: f32[a, b], y: f32[a, 8], z: f32[40, b]) { return x, y, z }") ==
        "0; 0; 160 * b + 32 * a + 4 * a * b");
}

TEST_CASE("the dearer branch counts, and what it reads stays alive") {
  CHECK(totals("(c: bool[], x: f32[n, n]) { y = Neg(x) "
               "return If<then_branch={return MatMul(x, y)}, else_branch={return y}>(c) }") ==
        "n * n * n; 0; 12 * n * n + 1");
}

}  // namespace opkit::test::cost
