#include "rewrite/conversions.hpp"

namespace opkit::test::conversions {

TEST_CASE("Attributes become inputs, and inputs attributes") {
  check_converts("Split@13<axis=1>(f32[n, 5], i64[2]{2, 3})*2", 12, "Split");
  check_converts("Split@11<axis=1, split=[2, 3]>(f32[n, 5])*2", 13, "Split");
  check_converts("Clip@13(f32[n], _, f32[]{0.25})", 9, "Clip");
  check_converts("Clip@6<min=-0.5>(f32[n])", 13, "Clip");
  check_converts("Pad@13(f32[n], i64[2]{1, 2}, f32[1]{7})", 7, "Pad");
  check_converts("TopK@9<k=2>(f32[n])*2", 11, "TopK");
  check_converts("TopK@11(f32[n], i64[1]{2})*2", 9, "TopK");
  check_converts("Slice@13(f32[n, 4], i32[1]{1}, i32[1]{3}, i32[1]{-1}, i32[1]{1})", 9, "Slice");
  check_converts("Squeeze@13(f32[1, 3])", 11, "Squeeze");
  check_converts("Gemm@13(f32[n, 2], f32[2, 3])", 9, "Gemm");
}

TEST_CASE("Softmax keeps its meaning across opset 13") {
  check_converts("Softmax@13<axis=1>(f32[n, 3, 4])", 12, "Transpose Softmax Transpose");
  check_converts("Softmax@13(f32[n, 3, 4])", 7, "Softmax");
  check_converts("Softmax@13<axis=1>(f32[n, 3, 1])", 11, "Softmax");
  check_converts("LogSoftmax@11(f32[n, 3, 4])", 13, "Flatten LogSoftmax Shape Reshape", {0, 2});
  check_converts("Softmax@11(f32[n, 3, 4])", 12, "Softmax");
  check_converts("Hardmax@11<axis=-2>(f32[n, 3, 4])", 10);
}

TEST_CASE("Splits of every kind") {
  check_converts("Split@11(f32[n])*2", 18, "Split", {0, 4});
  check_converts("Split@18<num_outputs=3>(f32[8])*3", 12, "Split");
  for (const int opset : {11, 13}) check_converts("Split@18<num_outputs=3>(f32[n])*3", opset, {}, {0, 3, 8});
  check_converts_fed("Split@13<axis=-1>(f32[n, 5], i64[3]{2, 0, 3})*3", 11);
}

TEST_CASE("A size of 0 survives the loss of allowzero") {
  check_converts_fed("Reshape@14<allowzero=1>(f32[0, 3, 4], i64[3]{3, 4, 0})", 13);
  check_converts("(x: f32[n, 2]) { return Reshape@15<allowzero=1>(x, Shape(Transpose(x))) }", 11, {},
                 {0, 1, 3});
  check_converts("Reshape@14<allowzero=1>(f32[n, 4], i64[2]{2, -1})", 13, "Reshape");
  check_converts("(x: f32[n, 2]) { return Reshape@14<allowzero=1>(x, Shape(x)) }", 13, "Shape Reshape");
}

TEST_CASE("Axes that are known only at run time") {
  check_converts_fed("ReduceSum@13(f32[n, 3, 2], i64[2]{-1, 0})", 11, {0, 2});
  check_converts_fed("ReduceL2@18<keepdims=0>(f32[n, 3, 2], i64[1]{1})", 13);
  check_converts_fed("ReduceMax@20(Less(f32[n, 3], f32[]{0}), i64[1]{0})", 11, {0, 2});
  check_converts_fed("Squeeze@13(f32[1, n, 1], i64[1]{-1})", 11, {0, 2});
  check_converts_fed("Unsqueeze@13(f32[n, 2], i64[2]{-1, 1})", 11, {0, 3});
  check_converts_fed("Pad@18(f32[n, 2], i64[2]{1, 2}, f32[]{9}, i32[1]{-1})", 11);
  check_converts_fed("CumProd@26<exclusive=1, reverse=1>(f32[3, 5], i32[]{-1})", 13);
  check_converts_fed("DFT@20<onesided=1>(f32[2, n, 3, 1], _, i64[]{-3})", 13);
  check_converts("ReduceSumSquare@18<noop_with_empty_axes=1>(f32[n])", 17);
}

TEST_CASE("Negative axes and indices are counted from the start before opset 11") {
  check_converts_fed("Gather@13<axis=-1>(f32[2, n], i64[3]{-1, 0, -4})", 7);
  check_converts_fed("ScatterElements@13(f32[n], i64[2]{-1, 0}, f32[2])", 9);
  check_converts_fed("GatherElements@13<axis=1>(f32[2, n], i32[2, 1]{-1, 0})", 9);
  check_converts_fed("OneHot@11(i64[3]{-1, 1, -7}, i64[]{3}, f32[2]{0, 1})", 9);
  check_converts("Gather@11(f32[4], i64[1]{-1})", 10, "Gather");

  const Graph graph = converted(parse_graph("Concat@11<axis=-1>(Unsqueeze<axes=[-1]>(f32[n]), f32[n, 1])"), 10);
  CHECK(std::get<Ints>(graph.nodes[0].attributes.at(0).content) == Ints{1});
  CHECK(std::get<std::int64_t>(graph.nodes[1].attributes.at(0).content) == 1);
  check_refused("Concat@11<axis=-1>(f32[...], f32[...])", 10, "unknown rank");
}

TEST_CASE("Types that the target lacks") {
  check_converts("Add@14(i8[2]{100, -100}, i8[n, 2])", 13);
  check_converts("Relu@14(Neg(i64[n]))", 11);
  check_converts_fed("Clip@13(i64[2]{9007199254740993, -5}, i64[]{0})", 11);
  check_converts_fed("Clip@13(f64[2]{1e300, -5}, f64[]{0})", 10);
  check_converts_fed("Pow@15(f32[2]{2, 3}, i64[2]{3, -1})", 11);
  check_converts("Pow@15(i64[n], !i64[]{3})", 11);
  check_converts_fed("Equal@13(f32[3]{1, nan, inf}, f32[3]{1, nan, inf})", 9);
  check_converts("MaxPool@12<kernel_shape=[2]>(u8[1, 1, n])", 11, "Cast MaxPool Cast");
  check_converts("ReduceMax@13(i8[n])", 11, {}, {0, 3});
  check_converts("TopK@11<largest=0>(i32[n], i64[1]{2})*2", 10);
  check_converts_fed("Cast@24<to=f32>(Cast<to=f8e4m3fnuz>(f32[3]{inf, -inf, 2}))", 21);
  check_refused("Pow@15(i64[n], i64[n])", 11, "a base of i64 needs opset 12");
  check_refused("Cast@13<to=bf16>(f32[n])", 12, "is bf16");
}

TEST_CASE("Bitwise ops are arithmetic before opset 18") {
  check_converts_fed(
      "BitwiseAnd@18(i64[3]{-1, 81985529216486895, -9000000000}, i64[3]{-77, -4294967297, 123456789012})", 13);
  check_converts_fed("BitwiseOr@18(i8[3]{-128, 5, 127}, i8[3]{1, -6, 0})", 13);
  check_converts_fed("BitwiseXor@18(u16[2]{65535, 9}, u16[2]{1, 12})", 11);
  check_converts_fed("BitwiseNot@18(u8[2]{0, 200})", 11);
}

TEST_CASE("Ops that the target lacks") {
  for (const char* text :
       {"LayerNormalization@17(f32[n, 4], f32[4], f32[4])*3",
        "RMSNormalization@23(f32[n, 4], f32[4])",
        "GroupNormalization@21<num_groups=2>(f32[n, 4, 3], f32[4], f32[4])",
        "Gelu@20(Mish(HardSwish(f32[n])))",
        "Attention@24<is_causal=1>(f32[2, 4, n, 2], f32[2, 2, n, 2], f32[2, 2, n, 2])",
        "Einsum@12<equation=\"bij,bkj->bik\">(f32[n, 2, 3], f32[n, 4, 3])",
        "Trilu@14<upper=0>(f32[2, n, 3], i64[]{-1})",
        "Shape@15<start=-2, end=-1>(f32[2, n, 3])",
        "ArgMax@13<select_last_index=1>(i32[n, 2])",
        "GatherND@13<batch_dims=1>(f32[n, 4, 2], i64[n, 3, 1])",
        "LSTM@14<layout=1, hidden_size=2>(f32[n, 3, 2], f32[1, 8, 2], f32[1, 8, 2])*3",
        "Pad@19<mode=\"wrap\">(f32[n, 3], i64[4]{7, -1, 1, 2})",
        "CenterCropPad@18(f32[n, 3], i64[2]{2, 6})",
        "TensorScatter@24<mode=\"circular\">(f32[2, 4, n], f32[2, 2, n], i64[2]{3, 0})",
        "Col2Im@18<strides=[2, 1], pads=[1, 0, 0, 1]>(f32[n, 8, 6], i64[2]{4, 3}, i64[2]{2, 2})",
        "AffineGrid@20(f32[2, 2, 3], i64[4]{2, 1, 3, 4})",
        "BlackmanWindow@17(i64[]{6})",
        "DFT@20<inverse=1>(f32[2, n, 2], i64[]{7})",
        "DFT@20<inverse=1, onesided=1>(f32[2, n, 2])",
        "STFT@17(f32[2, n, 1], i64[]{1}, f32[4])"})
    check_converts(text, 11);
  check_converts(R"(LinearAttention@27<q_num_heads=4, kv_num_heads=2>(
                      f32[n, 3, 8], f32[n, 3, 4], f32[n, 3, 6], _, f32[n, 3, 2], f32[n, 3, 1])*2)",
                 11);
  check_converts_fed("Range@11(i32[]{-2}, i32[]{6}, !i32[]{3})", 9);
  check_converts("GroupNormalization@18<num_groups=2>(f32[n, 4, 3], f32[2], f32[2])", 21);
}

TEST_CASE("Basic ops that the oldest opsets lack") {
  check_converts_fed("Round@11(f32[7]{0.5, 1.5, -2.5, -0.6, 0.49999997, 8388609, inf})", 7);
  check_converts_fed("IsInf@10<detect_negative=0>(f32[4]{inf, -inf, nan, 3e38})", 7);
  check_converts_fed("Mod@13(i64[4]{7, -7, 7, -6}, i64[4]{3, 3, -3, 3})", 9);
  check_converts_fed("Slice@13(f32[n, 4], i64[2]{1, -1}, i64[2]{99, -99}, !i64[2]{0, -1}, !i64[2]{2, -1})", 9,
                     {0, 1, 6});
  check_converts_fed("GatherND@13(f32[3, 2, n], i64[2, 2]{-1, 0, 1, -1})", 9, {0, 2});
}

TEST_CASE("GridSample in each mode") {
  for (const char* mode : {"linear", "nearest", "cubic"}) {
    for (const char* padding : {"zeros", "border", "reflection"}) {
      for (const int aligns : {0, 1}) {
        check_converts(opkit::format("GridSample@20<mode=\"{}\", padding_mode=\"{}\", align_corners={}>"
                                     "(f32[1, 2, 3, n], Mul(f32[1, 2, 4, 2], f32[]{3}))",
                                     mode, padding, aligns),
                       13);
      }
    }
  }
  check_converts("GridSample@20<mode=\"cubic\">(f32[1, 1, 3, 3], f32[1, 2, 2, 2])", 16, "GridSample");
  check_converts("GridSample@16<mode=\"bicubic\">(f32[1, 1, 3, 3], f32[1, 2, 2, 2])", 20, "GridSample");
}

TEST_CASE("Pools keep their windows at every size") {
  const Ints sizes{5, 6, 7};
  check_converts("MaxPool@12<kernel_shape=[3], strides=[2], ceil_mode=1>(f32[1, 2, n])", 9, "MaxPool", sizes);
  check_converts("MaxPool@22<kernel_shape=[1], strides=[2], ceil_mode=1>(f32[1, 2, n])", 21, "MaxPool", sizes);
  check_converts(
      "AveragePool@19<kernel_shape=[3], strides=[3], pads=[1, 1], ceil_mode=1, count_include_pad=1>(f32[1, 2, "
      "n])",
      9, "Pad AveragePool", sizes);
  check_converts(
      "AveragePool@19<kernel_shape=[2], strides=[2], dilations=[2], pads=[1, 0], ceil_mode=1>(f32[1, 2, n])",
      11, {}, sizes);
  check_converts("LpPool@18<kernel_shape=[2], dilations=[3], p=3>(f32[1, 2, n])", 11, {}, sizes);
}

TEST_CASE("Resize in each of its forms") {
  check_converts("Upsample@7<scales=[1.0, 2.0]>(f32[n, 2])", 13, "Resize");
  check_converts("Resize@13(f32[2, 3], _, _, i64[2]{2, 9})", 7, "Upsample");
  check_converts("Resize@13<mode=\"linear\">(f32[2, n], _, _, i64[2]{2, 9})", 11, "Resize");
  check_converts_fed("Resize@10(f32[n, 3], f32[2]{0.6, 1.7})", 13);
  check_converts_fed("Resize@18<axes=[-1], mode=\"linear\">(f32[n, 3], _, _, i64[1]{7})", 11);
  check_converts(
      "Resize@11<nearest_mode=\"floor\", coordinate_transformation_mode=\"tf_half_pixel_for_nn\">(f32[n], "
      "f32[0]{}, f32[0]{}, i64[1]{3})",
      13, "Resize", {2, 5, 6});
  check_refused("Resize@13<mode=\"linear\">(f32[n], _, f32[1]{2})", 10, "coordinates needs opset 11");
  check_refused("Resize@18<mode=\"linear\", antialias=1>(f32[n], _, f32[1]{0.5})", 17,
                "antialias needs opset 18");
}

TEST_CASE("Defaults that changed are stated, or refused") {
  check_converts("RoiAlign@10(f32[1, 1, 4, 4], f32[1, 4]{0, 0, 2, 3}, i64[1]{0})", 16, "RoiAlign");
  check_refused("RoiAlign@16(f32[1, 1, 4, 4], f32[1, 4], i64[1])", 15,
                "coordinate_transformation_mode needs opset 16");
  check_converts("Attention@23(f32[1, 1, 3, 2], f32[1, 1, 3, 2], f32[1, 1, 3, 2], f32[3, n])", 24,
                 "Expand Attention", {3});
  check_converts("Attention@24(f32[1, 1, 3, 2], f32[1, 1, 3, 2], f32[1, 1, 3, 2], f32[3, 2])", 23);
  check_converts("DFT@17(f32[2, 3, 4, 1])", 20, "DFT");
  check_converts("DFT@20(f32[2, 3, 4, 1])", 17, "DFT");
  check_refused("ScatterND@18<reduction=\"max\">(f32[4], i64[1, 1], f32[1])", 16, "needs opset 18");
}

TEST_CASE("Quantizers stay, where the target can say the same") {
  check_converts("QuantizeLinear@21<output_dtype=i8, axis=0>(f32[n], f32[]{0.01})", 11, "QuantizeLinear");
  check_converts("DequantizeLinear@21<axis=0>(i4[2]{-8, 7}, f32[2])", 13, "DequantizeLinear");
  check_converts_fed("QuantizeLinear@13<axis=0>(f32[2, n], f32[2]{0.001, 0.1}, u8[2]{3, 200})", 11);
  check_converts("DequantizeLinear@21<block_size=2>(i16[n, 3], f32[n, 2], i16[n, 2])", 13);
}

}  // namespace opkit::test::conversions
