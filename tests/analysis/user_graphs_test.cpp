#include "analysis/user_graphs.hpp"

#include <doctest/doctest.h>

#include "compiled/compiled.hpp"
#include "opkit/analysis/analyze.hpp"
#include "opkit/analysis/visit.hpp"
#include "support/difference.hpp"
#include "support/notation.hpp"

namespace opkit::test::user_graphs {

static_assert(ReadableGraph<Net> && ReadableGraph<Formula> && ReadableGraph<Graph> && !ReadableGraph<int>);

using NetOps = registry<ops::Conv, ops::Relu, ops::MaxPool, ops::Add>;

Net residual_net(const Tensor& weights) {
  const float* first = weights.as<float>();
  return {5,
          {{Net::Kind::conv_relu, {0}, 10, {first, first + weights.size()}},
           {Net::Kind::add, {10, 0}, 20},
           {Net::Kind::max_pool, {20}, 30}}};
}

TEST_CASE("a channels-last graph with typed layers is analysed, visited and run in place") {
  const Tensor weights = random_tensor(DType::f32, {5, 5, 3, 3}, 1);
  const Net net = residual_net(weights);
  const auto model = analyze<NetOps>(net);
  REQUIRE(model.ok());
  CHECK(to_string(model->type(10)) == "f32[1, height, width, 5]");
  CHECK(to_string(model->type(30)) == "f32[1, height // 2, width // 2, 5]");

  std::vector<std::size_t> layers;
  const Status visited = visit(
      *model,
      [&](const ops::Conv&, auto node) {
        CHECK(node.constant(1)->data == net.layers[0].weights.data());
        CHECK(node.input_handle(0) == 0);
        CHECK(!node.input_handle(1));
      },
      otherwise([&](auto node) { layers.push_back(node.handle()); }));
  CHECK(visited.ok());
  CHECK(layers == std::vector<std::size_t>{0, 1, 2});

  Graph twin = parse_graph(R"((nhwc: f32[1, 7, 6, 5]) {
    x = Transpose<perm=[0, 3, 1, 2]>(nhwc)
    y = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(Add(Relu(Conv<pads=[1, 1, 1, 1]>(x, w)), x))
    return Transpose<perm=[0, 2, 3, 1]>(y) })");
  twin.add_initializer("w", weights);
  const Tensor image = random_tensor(DType::f32, {1, 7, 6, 5}, 2);
  const auto twin_model = compiled::analyze(std::make_shared<Graph>(twin));
  const auto want = compiled::compile(*twin_model, {}, compiled::reference_kernels())->runner().run({image});
  for (const Backend& backend : {compiled::reference_kernels(), compiled::all_kernels()}) {
    const auto got = compiled::compile(*model, {}, backend)->runner().run({image});
    REQUIRE(got.ok());
    CHECK(difference(*got, *want, {1e-4, 1e-5}) == "");
  }
}

TEST_CASE("an error in a typed layer names the layer and the op") {
  Net net = residual_net(random_tensor(DType::f32, {5, 5, 3, 3}, 1));
  net.layers[1].inputs.pop_back();
  CHECK(analyze<NetOps>(net).status().message() == "node \"layer 1\": Add: input 1 (B) is missing");
}

TEST_CASE("a graph of pointers, written from its result backwards, is analysed and run") {
  const Term x{"x"};
  const Term three{.op = "", .number = 3.0F};
  const Term scaled{"Mul", {&x, &three}};
  const Term joined{"Concat", {&scaled, &x}, {{"axis", 0}}};
  const Formula formula{&x, {&joined, &scaled}};

  const auto model = analyze<registry<ops::Mul, ops::Concat>>(formula);
  REQUIRE(model.ok());
  CHECK(to_string(model->type(&joined)) == "f32[2 * n]");
  CHECK(model->find(&three)->constant->data == &*three.number);

  const auto results = compiled::compile(*model)->runner().run({Tensor::vector<float>({1, 2})});
  CHECK(difference(*results, parse_data("f32[4]{3, 6, 1, 2}")) == "");
}

}  // namespace opkit::test::user_graphs
