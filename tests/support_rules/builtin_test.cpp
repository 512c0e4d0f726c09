// Each rule of the built-in profiles, on both sides, and on every version and device.
#include "opkit/support/builtin_profiles.hpp"
#include "opkit/support/platforms.hpp"
#include "opkit/support/print_profile.hpp"
#include "support_rules/checking.hpp"

namespace opkit::test::builtin {

struct Sides {
  std::string_view id;
  std::string_view rejected;
  std::string_view allowed;
  std::string_view versions = "01234";  ///< Of openvino, by their last digit; 0 is 2020.4.
  std::string_view devices = "CGM";
};

bool rejects(const Profile& profile, const Analyzed& model, std::string_view id, Platform platform) {
  const Report<Graph> report = model.check(profile, platform);
  for (const NodeVerdict& node : report.nodes()) {
    for (const Reason& reason : node.reasons) {
      if (reason.id == id) return true;
    }
  }
  return false;
}

void check_sides(const Profile& whole, Span<Sides> rows) {
  for (const Sides& row : rows) {
    Profile profile = whole;
    std::erase_if(profile.rules, [&](const Rule& rule) { return rule.id != row.id; });
    const Analyzed rejected(row.rejected);
    const Analyzed allowed(row.allowed);
    Platforms platforms;
    REQUIRE(platforms.choose(profile, {}).ok());
    for (const Platform& platform : platforms.all()) {
      INFO(format("{} {} for {}", row.id, row.rejected, platform));
      const bool is_in_scope =
          platform.sdk.empty() ||
          (row.versions.find(platform.sdk == "2020.4" ? '0' : platform.sdk.back()) != std::string_view::npos &&
           row.devices.find(platform.device[0]) != std::string_view::npos);
      CHECK(rejects(profile, rejected, row.id, platform) == is_in_scope);
      CHECK(!rejects(profile, allowed, row.id, platform));
    }
  }
}

// clang-format off
#define X "f32[1, 4, 8, 8]"
#define W "f32[4, 4, 3, 3]{1}"
#define POOL(op, attributes) op "<kernel_shape=[2, 2]" attributes ">(" X ")"
#define NORM "(" X ", f32[4]{1}, f32[4]{1}, f32[4]{1}, f32[4]{1})"
#define TRANSPOSED(attributes) "ConvTranspose<kernel_shape=[3, 3]" attributes ">(" X ", " W ")"
#define QUANTIZED(zero) "QLinearMatMul(u8[2, 2], f32[]{1}, u8[]{0}, u8[2, 2], f32[]{1}, u8[]{0}, f32[]{1}, " zero ")"
#define LOOP(condition) "Loop<body=(i: i64[], c: bool[], v: f32[2]) { return c, Neg(v) }>(i64[]{2}, " condition ", f32[2])"

TEST_CASE("rknpu: each rule") {
  check_sides(must(builtin_profile("rknpu")), {
      {"R01", "Tanh(" X ")", "Relu(" X ")"},
      {"R01", "com.example.Relu@1(" X ")", "Constant<value=f64[1]{1}>()"},
      {"R02", "Relu(f16[2])", "Relu(i32[2])"},
      {"R03", "Add(f64[2], f64[2])", "Sub(f64[2], f64[2])"},
      {"R04", "Conv<dilations=[1, 2], strides=[2, 1]>(" X ", " W ")", "Conv<dilations=[2, 2]>(" X ", " W ")"},
      {"R05", "Conv(" X ", Neg(" W "))", "Conv(" X ", Constant<value=" W ">())"},
      {"R06", "Conv<group=2>(" X ", f32[4, 2, 3, 3]{1})", "Conv<group=4>(" X ", f32[4, 1, 3, 3]{1})"},
      {"R07", "Conv(f32[1, 4, 8], f32[4, 4, 3]{1})", "Conv(" X ", " W ")"},
      {"R08", POOL("AveragePool", ", count_include_pad=1"), POOL("MaxPool", "")},
      {"R09", POOL("MaxPool", ", storage_order=1"), POOL("MaxPool@7", "")},
      {"R10", POOL("MaxPool", ", auto_pad=\"VALID\""), POOL("MaxPool", "")},
      {"R11", "MaxPool<kernel_shape=[2]>(f32[1, 4, 8])", POOL("AveragePool", "")},
      {"R12", POOL("MaxPool", ", ceil_mode=1"), POOL("MaxPool", ", ceil_mode=0")},
      {"R13", POOL("MaxPool", ", dilations=[1, 2]"), POOL("MaxPool", ", dilations=[1, 1]")},
      {"R14", POOL("MaxPool", "") "*2", POOL("MaxPool", "")},
      {"R15", "GlobalMaxPool(f32[1, 4, 8])", "GlobalMaxPool(" X ")"},
      {"R15", "GlobalAveragePool(f32[...])", "GlobalAveragePool(f32[a, b, c, d])"},
      {"R16", "PRelu(" X ", f32[1])", "PRelu(" X ", f32[1]{1})"},
      {"R17", "PRelu(" X ", f32[]{1})", "PRelu(" X ", f32[1]{1})"},
      {"R18", "Gemm(f32[2, 2], f32[2, 2])", "Gemm<transB=1>(f32[2, 2], f32[2, 2])"},
      {"R18", "Gemm<transB=1, beta=0.5>(f32[2, 2], f32[2, 2])", "Gemm<transB=1, alpha=1.0>(f32[2, 2], f32[2, 2])"},
      {"R19", "BatchNormalization<training_mode=1>" NORM "*3", "BatchNormalization" NORM},
      {"R20", "BatchNormalization(" X ", f32[4]{1}, f32[4]{1}, f32[4]{1}, f32[4])", "BatchNormalization" NORM},
      {"R21", "LRN<size=4>(" X ")", "LRN<size=3>(" X ")"},
      {"R22", "Relu(Reshape(f32[4], i64[2]{2, 2}))", "Gemm(Reshape(f32[4], i64[2]{2, 2}), f32[2, 2])"},
      {"R23", "Reshape@4<shape=[2, 2]>(f32[4])", "Reshape(f32[4], i64[2])"},
      {"R24", "Reshape(f32[2, 2], i64[1]{4})", "Reshape(f32[4], i64[2]{2, 2})"},
      {"R25", "Softmax@13(f32[2, 3])", "Softmax@12(f32[2, 3, 4])"},
      {"R26", "Flatten<axis=-1>(" X ")", "Flatten<axis=0>(" X ")"},
      {"R27", "Flatten<axis=5>(" X ")", "Flatten<axis=4>(" X ")"},
      {"R28", "Squeeze@11<axes=[-2]>(f32[1, 1])", "Squeeze@11<axes=[-1]>(f32[1, 1])"},
      {"R29", "Squeeze@11<axes=[2]>(f32[1, 1])", "Squeeze@11<axes=[1]>(f32[1, 1])"},
      {"R30", "Squeeze@11<axes=[1]>(f32[1, 2])", "Squeeze@11<axes=[0]>(f32[1, 2])"},
      {"R31", "Unsqueeze@11<axes=[-1]>(f32[2])", "Unsqueeze@13(f32[2], i64[1]{-1})"},
      {"R32", "Unsqueeze@11<axes=[2]>(f32[2])", "Unsqueeze@11<axes=[1, 2]>(f32[2])"},
      {"R33", "Gather<axis=-2>(f32[2], i64[1])", "Gather<axis=-1>(f32[2], i64[1])"},
      {"R33", "Concat@3(f32[2], f32[2])", "Concat@3(f32[2, 2], f32[2, 2])"},
      {"R34", "Concat<axis=4>(f32[1, 1, 1, 1, 1])", "Concat<axis=-1>(f32[1, 1, 1, 1, 1])"},
      {"R35", "Concat<axis=0>(f32[1, 1, 1, 1, 1])", "Concat<axis=0>(" X ")"},
  });
}

TEST_CASE("openvino: the gates") {
  check_sides(must(builtin_profile("openvino")), {
      {"G1", "Softplus(f32[2])", "Relu(f32[2])"},
      {"G1", "Abs(f32[2])", "Neg(f32[2])", "01234", "M"},
      {"G1", "Cos(f32[2])", "Floor(f32[2])", "01234", "GM"},
      {"G1", "RoiAlign(" X ", f32[1, 4], i64[1])", "Exp(f32[2])", "0"},
      {"G1", "Mod(i32[2], i32[2])", "Div(i32[2], i32[2])", "134"},
      {"G2", "Relu(f64[2])", "Relu(f32[2])"},
      {"G2", "com.example.Mystery@1(f32[2])", "Shape(f32[2])"},
      {"G2", "Identity(sequence<f32[2]>)", "Identity(i64[2])"},
      {"G2", "Shape(f16[2]{1})", "Shape(bool[2]{1})", "0"},
      {"G2", "Shape(i8[2]{1})", "Shape(i32[2]{1})", "0123"},
      {"G2", "Shape(i16[2])", "Shape(i32[2])", "01234", "G"},
      {"G2", "Shape(u8[2])", "Shape(i64[2])", "0123", "G"},
      {"G3", "Relu(f32[])", "Add(f32[2], f32[]{1})"},
      {"G3", "Range(f32[], f32[], f32[])", "Mul(f32[], f32[])", "01"},
      {"G3", "ReduceMax<keepdims=0>(f32[2])", "ReduceMax(f32[2])", "0123"},
      {"G4", "Relu(f32[2, 0])", "Concat<axis=0>(f32[n], f32[0]{})"},
      {"G4", "Resize(f32[0, 2], _, f32[2]{1, 2})", "Resize(f32[1, 2], f32[0]{}, f32[2]{1, 2})", "01234", "CG"},
  });
}

TEST_CASE("openvino: each rule") {
  check_sides(must(builtin_profile("openvino")), {
      {"V01", "Abs(i32[2])", "Abs(f32[2])"},
      {"V02", "ArgMax<select_last_index=1>(f32[2])", "ArgMax@11(f32[2])"},
      {"V03", "ArgMin(i32[2])", "ArgMin(f32[2])"},
      {"V04", POOL("AveragePool", ", ceil_mode=1"), POOL("AveragePool", "")},
      {"V05", "MaxPool<kernel_shape=[2]>(f32[1, 4, 8])", POOL("MaxPool", "")},
      {"V06", "Conv<auto_pad=\"\">(" X ", " W ")", "Conv(" X ", " W ")", "1234"},
      {"V07", "Clip(i32[2])", "Clip(f64[2])"},
      {"V08", "Conv(" X ", f32[4, 4, 3, 3])", "Conv(" X ", " W ")", "0123"},
      {"V09", "Conv(f32[1, 4, 8], f32[4, 4, 3]{1})", "Conv(" X ", " W ")", "4", "M"},
      {"V10", "Conv<kernel_shape=[3]>(f32[1, 4, 8], f32[4, 4, 3]{1}, f32[4]{1})", "Conv(f32[1, 4, 8], f32[4, 4, 3]{1}, f32[4]{1})", "4", "G"},
      {"V11", "Conv<kernel_shape=[1, 1, 1]>(f32[1, 1, 2, 2, 2], f32[1, 1, 1, 1, 1]{1})",
              "Conv<kernel_shape=[1, 1, 1]>(f32[1, 1, 2, 2, 2], f32[1, 1, 1, 1, 1]{1}, f32[1]{1})", "4", "G"},
      {"V12", "ConvTranspose(" X ", f32[4, 4, 3, 3])", TRANSPOSED(""), "4", "M"},
      {"V13", "ConvTranspose<kernel_shape=[1, 1, 1]>(f32[1, 1, 2, 2, 2], f32[1, 1, 1, 1, 1]{1})", TRANSPOSED(""), "4", "G"},
      {"V14", "ConvTranspose<kernel_shape=[3], pads=[0, 1]>(f32[1, 4, 8], f32[4, 4, 3]{1})",
              "ConvTranspose<kernel_shape=[3]>(f32[1, 4, 8], f32[4, 4, 3]{1})", "4", "G"},
      {"V15", TRANSPOSED(", dilations=[1, 1], pads=[1, 0, 0, 1]"), TRANSPOSED(", dilations=[1, 1], pads=[1, 1, 1, 1]"), "4", "G"},
      {"V16", "ConvTranspose(f32[n, 4, 8, 8], " W ")", "ConvTranspose(f32[...], " W ")", "2", "M"},
      {"V17", "MatMulInteger(u8[2, 2], u8[2, 2], _, u8[])", "MatMulInteger(u8[2, 2], u8[2, 2], u8[]{0})"},
      {"V18", "And(bool[2], bool[2])", "Equal(i32[2], i32[2])", "01"},
      {"V18", "Equal(i64[2], i64[2])", "Equal(f32[2], f32[2])", "01"},
      {"V19", "Gather(f32[2], i64[1])", "Gather(Neg(f32[2]), i64[1])", "1234", "G"},
      {"V20", "ReduceMax(u8[2])", "ReduceMax(i32[2])", "4", "G"},
      {"V22", "GatherElements(i32[2], i64[1])", "GatherElements(f16[2], i64[1])", "34"},
      {"V23", "Identity(f32[2])", "Neg(Identity(f32[2]))"},
      {"V24", LOOP("_"), LOOP("bool[]{1}"), "34"},
      {"V25", "MatMul(i32[2, 2], i32[2, 2])", "MatMul(f16[2, 2], f16[2, 2])"},
      {"V26", "Sum(f32[2], f32[2]{1})", "(x: f32[2]) { return Sum(x, x) }", "01"},
      {"V27", "Mean(f32[2])", "Mean(f32[2], f32[2])", "234", "CG"},
      {"V28", "Max(i16[2], i16[2])", "Max(i8[2], i8[2])", "01"},
      {"V29", POOL("MaxPool", "") "*2", POOL("MaxPool", ""), "012"},
      {"V30", POOL("MaxPool", ", ceil_mode=1"), POOL("MaxPool", ""), "012"},
      {"V31", POOL("MaxPool", ", auto_pad=\"\""), POOL("MaxPool", ", auto_pad=\"VALID\"")},
      {"V32", POOL("MaxPool", ", dilations=[1, 1]"), POOL("MaxPool", "")},
      {"V33", "MaxPool<kernel_shape=[2]>(u8[1, 4, 8])", "MaxPool<kernel_shape=[2]>(i8[1, 4, 8])", "34", "G"},
      {"V34", "Mod(i32[2], i32[2])", "Mod<fmod=1>(i32[2], i32[2])", "02"},
      {"V35", "Mod<fmod=1>(f16[2], f16[2])", "Mod<fmod=1>(f32[2], f32[2])", "02"},
      {"V36", "Transpose(i8[2])", "Transpose(u8[2])", "4", "G"},
      {"V37", "NonMaxSuppression(f32[1, 2, 4], f32[1, 1, 2])", "Neg(NonMaxSuppression(f32[1, 2, 4], f32[1, 1, 2]))", "234"},
      {"V38", "Pow(f32[2], i32[2])", "Pow(f32[2], f32[2])", "01"},
      {"V39", "Pow(f32[2], i32[2])", "Pow(i32[2], i32[2])", "234", "G"},
      {"V40", "Pow(i64[2], i64[2])", "Pow(i64[2], i32[2])", "234", "CM"},
      {"V41", "PRelu(f32[2], Neg(f32[2]))", "PRelu(f32[2], Neg(f32[2]{1}))"},
      {"V41", "PRelu(Neg(f32[2]{1}), f32[2])", "PRelu(f32[2], f32[2]{1})"},
      {"V42", QUANTIZED("u8[]"), QUANTIZED("u8[]{0}")},
      {"V43", "ReduceMin(f16[2])", "ReduceMin(u8[2])", "01"},
      {"V44", "ReduceSum@13(f32[2], i64[1]{0})", "ReduceSum@11<axes=[0]>(f32[2])", "34"},
      {"V45", "Reshape(f32[1], i64[0]{})", "Reshape(f32[1], i64[1]{0})", "4", "M"},
      {"V46", "Resize(f32[2], _, f32[1]{2})", "Resize@10(f32[2], f32[1]{2})", "01"},
      {"V47", "ScatterElements<axis=-1>(f32[2], i64[1], f32[1])", "Scatter@10(f32[2], i64[1], f32[1])", "234"},
      {"V48", "ScatterElements<axis=1>(f32[1, 2], i64[1, 3], f32[1, 3])", "ScatterElements<axis=1>(f32[1, 2], i64[1, 2], f32[1, 2])", "234", "M"},
      {"V49", "Slice(f32[4], i64[1]{0}, i64[1])", "Slice(f32[4], i64[1]{0}, i64[1]{2}, _, i64[1])"},
      {"V50", "Squeeze@13(f32[1], i64[1]{0})", "Squeeze@11<axes=[0]>(f32[1])"},
      {"V51", "TopK(f32[2], i64[1]{1})*2", "TopK@9<k=1>(f32[2])*2", "0"},
      {"V52", "Unsqueeze@13(f32[2], i64[1]{0})", "Unsqueeze@11<axes=[0]>(f32[2])", "0234"},
      {"V53", "Unsqueeze@11<axes=[0, 1]>(" X ")", "Unsqueeze@11<axes=[0]>(" X ")", "0234"},
      {"V54", "Upsample@7<scales=[1.0, 2.0, 2.0, 2.0]>(" X ")", "Upsample@9(" X ", f32[4]{2})", "1234"},
      {"V55", "Upsample@9(f32[2], f32[1]{2})", "Upsample@9(f32[2, 2], f32[2]{2})", "1234"},
      {"V56", "Upsample@9(u8[2], f32[1]{2})", "Upsample@9(i8[2], f32[1]{2})", "1234"},
      {"V57", "Where(bool[2], f32[2], f32[2])", "Where(bool[2], i32[2], i32[2])", "2"},
  });
}
// clang-format on
#undef X
#undef W
#undef POOL
#undef NORM
#undef TRANSPOSED
#undef QUANTIZED
#undef LOOP

TEST_CASE("openvino: V21 sees the declared type of a node that is invalid") {
  Graph graph = parse_graph("GatherElements(f32[2], f32[1])");
  const Profile profile = must(builtin_profile("openvino"));
  for (const DType declared : {DType::f32, DType::i32}) {
    graph.value(graph.outputs[0]).type = declared;
    CHECK(rejects(profile, Analyzed(graph), "V21", {"2021.3"}) == (declared != DType::f32));
    CHECK(!rejects(profile, Analyzed(graph), "V21", {"2021.2"}));
  }
}

TEST_CASE("openvino: an initializer that a caller may override is constant, but not fixed") {
  Graph graph = parse_graph("Sum(f32[2], f32[]{1})");
  graph.inputs.push_back(graph.nodes[0].inputs[1]);
  const Profile profile = must(builtin_profile("openvino"));
  CHECK(rejects(profile, Analyzed(graph), "G3", {}));
  CHECK(rejects(profile, Analyzed(graph), "V27", {}));
  graph.ir_version = 3;
  CHECK(!rejects(profile, Analyzed(graph), "G3", {}));
}

TEST_CASE("openvino: what a subgraph reads from outside is an operand") {
  const Analyzed model(
      "(c: bool[1], x: f64[2]) { return If<then_branch=() { return Shape(x) }, else_branch=() { return "
      "Shape(x) }>(c) }");
  CHECK(rejects(must(builtin_profile("openvino")), model, "G2", {}));
}

TEST_CASE("the built-in profiles name real ops and attributes, and read back as they print") {
  for (const ProfileText& builtin : builtin_profiles) {
    const std::string printed = to_string(profile_of(builtin.text));
    CHECK(to_string(profile_of(printed)) == printed);
  }
}

TEST_CASE("an unknown profile, version or device is refused with the known ones") {
  check_contains(builtin_profile("tpu").status().message(), "\"tpu\"; the known ones are openvino, rknpu");
  const Analyzed relu("Relu(f32[2])");
  const Profile openvino = must(builtin_profile("openvino"));
  check_contains(check(relu.model, openvino, {"2022.1"}).status().message(),
                 "are 2020.4, 2021.1, 2021.2, 2021.3, 2021.4");
  check_contains(check(relu.model, openvino, {.device = "cpu"}).status().message(), "are CPU, GPU, MYRIAD");
  check_contains(check(relu.model, must(builtin_profile("rknpu")), {"1"}).status().message(),
                 "has no versions");
}

}  // namespace opkit::test::builtin
