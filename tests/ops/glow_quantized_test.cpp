#include <memory>
#include <string>

#include "compiled/compiled.hpp"
#include "opkit/ops/glow/custom.hpp"
#include "support/checks.hpp"
#include "support/notation.hpp"

namespace opkit::test::glow_quantized {

std::string by_glow(std::string_view model) { return format(R"(by "GlowONNXModelWriter" {})", model); }

TEST_CASE("Glow: scales travel with values") {
  check_run(R"(Dequantize(i8[2]{3, 7} "i8:0.5:3"))", "f32[2]{0, 2}");
  check_run(
      R"(Dequantize(Flip(Reshape(i32[1, 2]{3, 7} "$layout:*$elemKind:i32$qScale:0.5$qOffset:3", i64[1]{2}))))",
      "f32[2]{2, 0}");
  check_run(R"(Dequantize(u8[1]{3} "the third one"))", "f32[1]{3}");
  check_run("Dequantize(QuantizeLinear(f32[1]{3}, !f32[]{0.5}, !u8[]{4}))", "f32[1]{3}");
  check_run(R"(CmpLTE(i8[2]{3, 5} "i8:0.5", i8[]{2}))", "bool[2]{1, 0}");
  check_error("Dequantize(i32[1])", "is index32, expected a quantized kind");
  check_error(R"(Dequantize(i8[1] "ui8"))", "does not describe");
  check_error(R"(Dequantize(i8[1] "i8:half"))", "does not describe");
  check_error(R"(Dequantize(Neg(i8[1] "i8:0.5:3")))", "its result has no scale");
}

TEST_CASE("Glow: conversions") {
  // The offset is added before ties go to the even side.
  check_run(R"(Quantize<scale=2.0, offset=1, elem_kind="i8">(f32[4]{1, 3, 1000, -1000}))",
            "i8[4]{2, 2, 127, -128}");
  check_run(R"(Quantize<scale=1.0, offset=0, elem_kind="i32">(f32[1]{1e20}))", "i32[1]{2147483647}");
  check_run(R"(Dequantize(RescaleQuantized<scale=2.0, offset=-1>(i16[2]{4, 9} "i16:0.5")))", "f32[2]{2, 4}");
  check_run(R"(BatchedAdd(i8[2, 1]{0, 127} "i8:1:0", i32[1]{1} "i32:0.5"))", "i8[2, 1]{1, 127}");
  check_run("ConvertTo<shape=i64[2]>(f16[2]{1.5, -2})", "i64[2]{1, -2}");
  check_error(R"(Quantize<scale=0.0, offset=0, elem_kind="i8">(f32[1]))", "expected a positive number");
  check_error(R"(Quantize<scale=1.0, offset=0, elem_kind="bool">(f32[1]))", "expected a quantized kind");
  check_error("ConvertTo<shape=f32[2]>(i8[2])", "cannot convert i8 to f32");
  check_error("ConvertTo<shape=f16[3]>(f32[2])", "expected the shape [3]");

  Ints descending;
  for (std::int64_t entry = 127; entry >= -128; --entry) descending.push_back(entry);
  check_run(format("IntLookupTable<shape=[2], values={}>(", descending) + "i8[2]{-128, 5})", "i8[2]{127, -6}");
  check_error("IntLookupTable<shape=[2], values=[1]>(i8[2])", "1 entries, expected 256");
}

TEST_CASE("Glow: quantized layers") {
  check_types(
      "Conv<kernel_shape=[3, 3], strides=[2, 1], pads=[1, 0, 1, 0], group=2, out_scale=1.0, "
      "out_offset=0>(i8[n, 8, w, 4], i8[6, 3, 3, 2], i8[6])",
      "i8[n, 4, w - 2, 6]");
  // Sums of 6 and 14, in which the padding counts for nothing, and 3 steps of bias.
  check_run(
      R"(Conv<kernel_shape=[1, 2], pads=[0, 1, 0, 0], out_scale=2.0, out_offset=1>(i8[1, 1, 2, 1]{3, 5} "i8:2:1", i8[1, 1, 2, 1]{0, 2} "i8:0.5:-1", i32[1]{5} "i32:0.5"))",
      "i8[1, 1, 2, 1]{6, 10}");
  check_run(
      "ChannelwiseQuantizedConvolution<kernel_shape=[1, 2], dilations=[1, 2], out_scale=1.0, "
      "out_offset=0>(i8[1, 1, 3, 1]{1, 50, 2}, f32[2, 1, 2, 1]{1, 2, 4, 400}, i32[2]{2, -250}, f32[2]{0.5, 2}, "
      "i32[2]{0, 1})",
      "i8[1, 1, 1, 2]{6, 8}");
  check_run(
      R"(RowwiseQuantizedFullyConnected<out_scale=1.0, out_offset=0>(i8[1, 2]{1, 2}, i8[2, 2]{1, 2, 3, -4}, f32[2]{0.5, 2}, i32[2]{0, 1}, i32[2]{0, 4} "i32"))",
      "i8[1, 2]{3, -12}");
  check_error("Conv<kernel_shape=[1, 1], out_scale=1.0, out_offset=0>(i8[1, 2, 2, 3], i8[4, 1, 1, 2], i8[4])",
              "expected the shape [4, 1, 1, 3]");
}

TEST_CASE("Glow: pools") {
  check_run(
      R"(MaxPool<kernel_shape=[1, 2], strides=[1, 2], pads=[0, 0, 0, 2], out_scale=9.0, out_offset=9>(i8[1, 1, 2, 2]{4, 7, 4, 1} "i8:1:-3")*2)",
      "i8[1, 1, 2, 2]{4, 7, -3, -3}; i64[1, 1, 2, 2]{2, 1, 0, 0}");
  check_run(
      R"(AveragePool<kernel_shape=[1, 2], pads=[0, 1, 0, 0], out_scale=1.0, out_offset=0>(i8[1, 1, 2, 1]{-4, -1} "i8:1:2"))",
      "i8[1, 1, 2, 1]{-4, -3}");
  check_run(
      R"(Dequantize(AveragePool<kernel_shape=[1, 2], auto_pad="SAME_LOWER", count_include_pad=1, out_scale=1.0, out_offset=0>(i8[1, 1, 1, 1]{-4} "i8:10:2")))",
      "f32[1, 1, 1, 1]{-30}");
  check_types("AdaptiveAvgPool<output_size=[2, 3]>(f32[n, h, w, c])", "f32[n, 2, 3, c]");
  check_run("AdaptiveAvgPool<output_size=[1, 2]>(f32[1, 2, 3, 1]{0..})", "f32[1, 1, 2, 1]{2, 3}");
  check_run("AdaptiveAvgPool<output_size=[1, 1]>(i8[1, 1, 2, 1]{-1, -2})", "i8[1, 1, 1, 1]{-2}");
  check_error("AdaptiveAvgPool<output_size=[3, 1]>(f32[1, 2, 2, 1])", "within f32[1, 2, 2, 1]");
}

TEST_CASE("Glow: custom-op mode") {
  check_run(
      by_glow(
          R"(Identity<partitionName="p0">(Glow_Sub<o0_elemKind="float", o0_shape=[2]>(f32[2]{5, 6}, f32[2]{1})))"),
      "f32[2]{4, 5}");
  check_run(
      by_glow(
          R"(Glow_Add<o0_elemKind="i8", o0_shape=[1], o0_qScale=0.5, o0_qOffset=1>(i8[1]{2}, i8[1]{3} "$elemKind:i8$qScale:2"))"),
      "i8[1]{17}");
  check_run(by_glow(R"(Glow_Mul<o0_elemKind="float16", o0_shape=[1]>(f16[1]{2}, f16[1]{3}))"), "f16[1]{6}");
  check_run(
      by_glow(
          R"(Glow_MatMul<o0_elemKind="float", o0_shape=[1, 1], o0_strides=[9, 1]>(f32[1, 2]{1, 2}, f32[2, 1]{3, 4}))"),
      "f32[1, 1]{11}");
  check_run(
      by_glow(
          R"(Glow_Dequantize<o0_elemKind="float", o0_shape=[1]>(Glow_Quantize<o0_elemKind="ui8", o0_shape=[1], o0_qScale=2.0, o0_qOffset=9>(f32[1]{4.2})))"),
      "f32[1]{4}");
  check_run(
      by_glow(R"(Glow_TopK<K=2, o0_elemKind="i8", o0_shape=[2], o1_elemKind="index32">(i8[3]{1, 7, 4})*2)"),
      "i8[2]{7, 4}; i32[2]{1, 2}");
  check_run(
      by_glow(
          R"(Glow_ChannelwiseQuantizedConvolution<Kernels=[1, 1], o0_elemKind="i8", o0_shape=[1, 1, 1, 1]>(i8[1, 1, 1, 1]{3}, i8[1, 1, 1, 1]{5}, i32[1]{4}, f32[1]{2}, i32[1]{1}, f32[1]{10}, i32[1]{3}))"),
      "i8[1, 1, 1, 1]{34}");
  check_run(by_glow("{ x = f32[1]{2}  _ = Glow__StaticPHDummyNode(x)  return Identity(x) }"), "f32[1]{2}");
  check_error(by_glow("Relu(f32[1])"), "may hold only custom ops");
  check_error(by_glow(R"(Glow_Add<o0_elemKind="float", o0_shape=[3]>(f32[2], f32[2]))"),
              "o0_shape is [3], but the result is [2]");
}

TEST_CASE("Glow: options of a node") {
  const auto options_text = [](std::string_view attributes) {
    const std::string text =
        by_glow(format(R"(Glow_Add<o0_elemKind="float", o0_shape=[1], {}>(f32[1], f32[1]))", attributes));
    const auto model = compiled::analyze(std::make_shared<Graph>(parse_graph(text)));
    REQUIRE(model.ok());
    const auto options = glow::node_options(*model->nodes()[0]->source);
    if (!options) return std::string(options.status().message());
    std::string listed;
    for (const glow::NodeOption& option : *options) listed += format("{}={} ", option.key, option.values);
    return listed;
  };
  CHECK(options_text(R"(NodeOpt_A_First=["1", "2"], NodeOpt_B_Second=["3"])") ==
        "A_First=[1, 2] B_Second=[3] ");
  CHECK(options_text("NodeOpt_A_First=[1]") ==
        "attribute NodeOpt_A_First is not a list of one or more strings");
}

}  // namespace opkit::test::glow_quantized
