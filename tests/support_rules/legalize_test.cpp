// Rewriting into a profile.
#include "compiled/convert.hpp"
#include "opkit/support/builtin_profiles.hpp"
#include "support_rules/running.hpp"

namespace opkit::test::legalizing {

/// The ops that the model ends up with, which must give the same results. Unsupported ones are marked.
std::string fixed(const Profile& profile, std::string_view text, LegalizeOptions options = {}) {
  const Analyzed before(text);
  Graph graph = *before.graph;
  const Legalization done = must(compiled::legalize(graph, profile, {}, options));
  Values expected = random_inputs(before);
  Values got = expected;
  run_into(*before.graph, expected);
  run_into(graph, got);
  check_same_outputs(graph, got, expected, {.relative = 1e-5, .of_largest = 1e-6});

  std::string ops = done.opset != done.old_opset ? format("@{}", done.opset) : "";
  const Report<Graph> report = Analyzed(graph).check(profile);
  for (const NodeVerdict& node : report.nodes())
    ops += format("{}{}{}", ops.empty() ? "" : " ", node.node->op,
                  node.verdict == Verdict::unsupported ? "!" : "");
  return ops;
}

TEST_CASE("legalize restates attributes and computes constants") {
  const Profile rknpu = must(builtin_profile("rknpu"));
  CHECK(
      fixed(rknpu, "MaxPool<kernel_shape=[2, 3], strides=[2, 2], auto_pad=\"SAME_UPPER\">(f32[1, 2, 5, 6])") ==
      "MaxPool");
  CHECK(fixed(rknpu,
              "AveragePool<kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1, count_include_pad=1>(f32[1, 2, 4, "
              "6])") == "AveragePool");
  CHECK(fixed(rknpu, "MaxPool<kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1>(f32[1, 2, 5, 6])") ==
        "MaxPool!");
  CHECK(fixed(rknpu, "Softmax(Flatten<axis=-2>(f32[2, 3, 4]))") == "Flatten Softmax");
  CHECK(fixed(rknpu, "Unsqueeze@11<axes=[-1]>(f32[2])") == "Unsqueeze");
  CHECK(fixed(rknpu, "Conv(f32[1, 8, 4, 4], Transpose<perm=[1, 0, 2, 3]>(Neg(f32[8, 8, 3, 3]{random})))") ==
        "Conv");
}

TEST_CASE("legalize substitutes other ops") {
  const Profile rknpu = must(builtin_profile("rknpu"));
  CHECK(fixed(rknpu, "MatMul(f32[2, 9], f32[9, 8]{random})") == "Gemm");
  CHECK(fixed(rknpu, "Gemm(f32[2, 3], f32[3, 4], f32[4])") == "Transpose Gemm");
  CHECK(fixed(rknpu, "Conv<pads=[2, 1], strides=[2]>(f32[1, 8, 9], f32[4, 8, 3]{random}, f32[4]{random})") ==
        "Unsqueeze Conv Squeeze");
  CHECK(fixed(rknpu, "ReduceMean<keepdims=0>(f32[2, 3, 4, 5], i64[2]{-1, -2})") == "GlobalAveragePool Flatten");
  CHECK(fixed(rknpu, "Relu(Reshape(Pow(f32[2, 3, 4], f32[]{2}), i64[2]{6, -1}))") == "Mul Flatten Relu");
}

TEST_CASE("legalize decomposes only where every piece is then supported") {
  const std::string_view model = "Softplus(Swish(f32[4]))";
  CHECK(fixed(profile_of("accept Sigmoid, Mul"), model) == "Sigmoid Mul Softplus!");
  CHECK(fixed(profile_of("accept Mul"), model) == "Swish! Softplus!");
}

TEST_CASE("legalize keeps quantized weights, and parts that it would have declined") {
  CHECK(fixed(profile_of("accept Add"), "Add(f32[2], DequantizeLinear(i8[2]{1, 2}, f32[]{0.5}))") ==
        "DequantizeLinear! Add");
  CHECK(fixed(profile_of("accept Relu, Mul\ndecline Mul"), "Pow(Relu(f32[2]), f32[]{2})") == "Relu Pow!");
}

TEST_CASE("legalize converts to the opset whose attributes a profile reads") {
  const Profile openvino = must(builtin_profile("openvino"));
  const std::string_view model = "Relu(Unsqueeze(f32[2], i64[1]{0}))";
  CHECK(fixed(openvino, model) == "@12 Unsqueeze Relu");
  CHECK(fixed(openvino, model, {.keeps_opset = true}) == "Unsqueeze! Relu");
  CHECK(fixed(openvino, "MaxPool<kernel_shape=[2, 2], dilations=[1, 1]>(f32[1, 1, 3, 3])") == "MaxPool");
}

}  // namespace opkit::test::legalizing
