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
  check_refused("Cast@13<to=bf16>(f32[n])", 12, "is bf16");
}

TEST_CASE("A narrow type that only rounds needs no tensors") {
  const char* numbers =
      "f32[20]{0, 0.0004, 0.001, 0.0146, -0.0156, 0.24999999, 0.75, 1.0625, -1.1875, 1.00390625, 1.9999, 5, "
      "247, 248, -464, 465, 61440, 3.4e38, -inf, nan}";
  for (const char* type : {"bf16", "f8e4m3fn", "f8e4m3fnuz", "f8e5m2", "f8e5m2fnuz", "f4e2m1"}) {
    for (const int saturate : {0, 1}) {
      const WrittenModel model =
          parse_model(format("Cast@24<to=f32>(Cast<to={}, saturate={}>({}))", type, saturate, numbers), 1);
      const auto rounded = results_of(converted(model.graph, 11), model.feeds, 0);
      REQUIRE(rounded.ok());
      CHECK(difference(*rounded, *results_of(model.graph, model.feeds, 0), {0, 0}) == std::string());
    }
  }
  for (const char* zero_point : {"i4[2]{-3, 1}", "u2[2]{1, 0}", "f8e4m3fn[2]{0, 0}"}) {
    check_converts(format("(x: f32[n, 2]) { s = Identity@25(f32[2]{0.11, 0.002})"
                          "  return DequantizeLinear(QuantizeLinear(x, s, {}), s, {}) }",
                          zero_point, zero_point),
                   13);
  }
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

TEST_CASE("Integer powers are exact") {
  check_converts_fed("Pow@15(i64[7]{3, -3, 1, -1, 2, 0, 7}, i64[7]{39, 5, -4, -3, -1, 0, 200})", 11);
  check_converts_fed("Pow@15(i64[2, 1]{3, -2}, u8[2]{0, 33})", 9);
  check_converts_fed("Pow@15(i64[2]{9, 2}, f32[2]{0.5, 10})", 11);
  check_converts("Pow@15(i64[n], !i64[]{5})", 11, "Mul Mul Mul");
}

TEST_CASE("Integers become the floats that they spell, but no op reads the bits of a NaN") {
  check_converts_fed(
      "BitCast@26<to=f32>(i32[7]{0, 1, 1065353216, -1082130431, 2139095039, -8388608, 2143289344})", 11);
  check_converts_fed("Div(f32[]{1}, BitCast@26<to=f32>(u32[2]{0, 2147483648}))", 11);
  check_converts_fed(
      "BitCast@26<to=f64>(i64[4]{4607182418800017408, -4611686018427387903, 9218868437227405312, -1})", 13);
  check_converts_fed("BitCast@26<to=f16>(u16[4]{15360, 1023, 64512, 49153})", 7);
  check_converts_fed(
      "Equal(BitCast@26<to=f32>(i32[3]{1, 8388607, 1065353217}), f32[3]{1e-45, 1.1754942e-38, 1.0000001})", 11);
  check_refused("BitCast@26<to=i32>(f32[n])", 21, "any NaN");
}

TEST_CASE("Strings are compared by their numbers") {
  check_converts_fed(R"(Equal@19(string[2, 1]{"a", ""}, string[3]{"", "b", "a"}))", 11);
}

TEST_CASE("Einsum with a diagonal, or a sum over its ellipsis") {
  check_converts(R"(Einsum@12<equation="...ii->...i">(f32[2, n, n]))", 11, {}, {0, 1, 4});
  check_converts(R"(Einsum@12<equation="iji,jkk->k">(f32[n, 2, n], f32[2, 3, 3]))", 9);
  check_converts(R"(Einsum@12<equation="...i,...i->">(f32[n, 3], f32[4, 3]))", 11, {}, {1, 4});
}

TEST_CASE("Running sums and products, of any length") {
  for (const char* options : {"exclusive=0", "exclusive=1", "reverse=1", "exclusive=1, reverse=1"}) {
    check_converts(format("CumProd@26<{}>(f32[2, n], i64[]{1})", options), 13, {}, {0, 1, 2, 9});
    check_converts(format("CumSum@14<{}>(i64[n, 2], i64[]{0})", options), 7, {}, {0, 1, 8});
    check_converts_fed(format("CumSum@14<{}>(f32[5, 3], i32[]{-2})", options), 10);
  }
  check_converts("CumSum@14(f32[2], i64[]{0})", 10, "Slice Slice Add Slice Concat");
}

TEST_CASE("Scatters with each reduction, and before there were any") {
  for (const char* reduction : {"add", "mul", "max", "min"}) {
    for (const int opset : {7, 9, 13}) {
      check_converts(
          format("ScatterElements@18<axis=1, reduction=\"{}\">(f32[2, 4], i64[2, n], f32[2, n])", reduction),
          opset, {}, {0, 1, 11});
      check_converts_fed(format("ScatterND@18<reduction=\"{}\">(i32[3, 2, n], i64[5, 2]{2, 1, 0, 0, -1, "
                                "-1, 2, 1, 1, 0}, i32[5, n])",
                                reduction),
                         opset, {0, 2});
    }
  }
  for (const int opset : {7, 9})
    check_converts_fed("ScatterND@13(f32[4, n], i64[2, 1]{-1, 1}, f32[2, n])", opset);
  check_converts_fed("ScatterElements@13(f32[3]{inf, nan, 1}, i32[2]{-3, 1}, f32[2]{2, -inf})", 8);
  check_converts_fed("ScatterND@16<reduction=\"add\">(f32[3], i64[3, 1]{0, 2, 2}, f32[3]{inf, 1, 2})", 11);
}

TEST_CASE("Pads, slices and counts that attributes cannot hold") {
  for (const char* mode : {"constant", "edge", "reflect", "wrap"})
    check_converts_fed(format("Pad@19<mode=\"{}\">(f32[n, 4], i64[4]{2, -1, 1, 2}, f32[]{7})", mode), 7);
  check_converts_fed("Pad@13(i64[1]{9007199254740993}, i64[2]{1, 0})", 10);
  check_converts_fed("Slice@13(f32[n, 4], i64[2]{-1, 1}, i64[2]{-99, 99}, i64[2]{-1, 0}, i64[2]{-2, 3})", 9,
                     {0, 6});
  check_converts_fed("TopK@11(f32[n, 4], i64[1]{3})*2", 9);
  for (const int opset : {7, 9}) {
    check_converts_fed("Range@11(f32[]{1}, f32[]{-2}, f32[]{-0.7})", opset);
    check_converts_fed("Range@11(i64[]{90}, i64[]{-3}, i64[]{-4})", opset);
    check_converts_fed("Range@11(i64[]{3}, i64[]{1}, i64[]{1})", opset);
  }
}

TEST_CASE("Ops of opsets 10 and 11, before them") {
  for (const char* text :
       {"DynamicQuantizeLinear@11(f32[n, 3])*3", "DynamicQuantizeLinear@11(f32[2]{0, 0})*3",
        "DepthToSpace@13<blocksize=2, mode=\"CRD\">(f32[1, 12, n, 2])",
        "ReverseSequence@10(f32[4, 2, n], i64[2]{3, 0})",
        "ReverseSequence@10<batch_axis=0, time_axis=1>(f32[2, 4], i64[2]{4, 2})",
        "BitShift@11<direction=\"LEFT\">(u8[3]{255, 1, 1}, u8[3]{3, 7, 8})",
        "BitShift@11<direction=\"RIGHT\">(u64[3]{18446744073709551615, 9, 9}, u64[3]{63, 1, 64})",
        R"(MaxPool@12<kernel_shape=[2, 2], dilations=[2, 1], strides=[2, 1], pads=[1, 0, 0, 1], ceil_mode=1>(
             f32[1, 2, n, 3]))",
        "ConvInteger@10<pads=[1, 1]>(u8[1, 2, n], i8[3, 2, 2], u8[]{200})",
        "MatMulInteger@10(u8[n, 600]  , i8[600, 2]{-128}, u8[]{255})"}) {
    for (const int opset : {7, 9}) check_converts_fed(text, opset);
  }
  check_converts("Sub(ConvInteger@10(u8[1, 700, 1]{255}, i8[1, 700, 1]{-127}), i32[]{-22669500})", 9);
  check_converts_fed(
      "Div(Mod@13<fmod=1>(f32[7]{5.5, -5.5, 3e38, 1, 1, inf, 7}, f32[7]{2, 2, 1.7e-30, inf, 0, 2, nan}), "
      "f32[7]{1, 1, 1e-30, 1, 1, 1, 1})",
      7);
  check_refused("MatMul@9(i32[2, 2], i32[2, 2])", 8, "is i32");
}

TEST_CASE("Ops of opsets 8 and 9, before them") {
  for (const char* text :
       {"Where@16(bool[2, 1]{1, 0}, f32[4]{inf, nan, -2, 0}, f32[4]{nan, -3, -inf, 1})",
        "Div(f32[]{1}, Where@16(bool[2]{1, 0}, f32[2]{-0.0, 1}, f32[2]{1, -0.0}))",
        "Where@16(bool[2]{1, 0}, i64[]{9223372036854775807}, i64[]{-9223372036854775807})",
        "Where@16(bool[2, 1]{1, 0}, bool[2]{1, 0}, bool[2]{0, 1})",
        "Expand@13(f32[2, 1]{nan, -inf}, i64[3]{2, 1, 3})",
        "Expand@13(bool[2]{1, 0}, i64[2]{2, 1})",
        "Min@13(f64[3]{nan, 1, 2}, f64[3]{0, nan, 1})",
        "ReduceSum@13<keepdims=0>(f32[n, 3], i64[1]{-1})",
        "Max@13(f32[n, 1], f32[3], f32[]{0})",
        "IsNaN@13(f32[5]{nan, inf, -inf, 0, 1})",
        "Sign@13(f32[5]{nan, -inf, 0, 1e-30, -2})",
        "Sign@13(i32[3]{-4, 0, 9})",
        R"(Less@13(i64[3]{9007199254740992, 9007199254740993, -9223372036854775807},
                   i64[3]{9007199254740993, 9007199254740992, 9223372036854775807}))",
        "GreaterOrEqual@16(u64[2]{18446744073709551614, 5}, u64[2]{18446744073709551615, 5})",
        "NonZero@13(i32[n, 2, 3])",
        "NonZero@13(f32[2]{0, 0})",
        "Compress@11<axis=1>(f32[n, 4], bool[3]{1, 0, 1})",
        "OneHot@11<axis=1>(i64[2, 2]{-1, 1, 7, 0}, i64[]{3}, f32[2]{-2, 5})",
        "EyeLike@9<k=-1, dtype=i32>(f32[n, 3])",
        "Erf@13(f32[9]{0, -0.3, 0.9, 1.7, -2.6, 3.5, 40, -inf, nan})",
        "Div(Erf@13(f32[]{1e-20}), f32[]{1e-20})",
        "Sinh@9(f32[4]{-2, 0, 1e-9, 0.3})",
        "Cosh@9(f32[3]{-2, 0, inf})",
        "Asinh@9(f32[4]{-1e30, 0, 0.3, -inf})",
        "Acosh@9(f32[3]{1, 3e38, 0})",
        "Atanh@9(f32[4]{-0.9, 0, 1, 2})"})
    check_converts_fed(text, 7);
  check_refused("Erf@13(f64[n])", 8, "needs opset 9");
}

TEST_CASE("A mel filter bank, whose narrow bands have no slopes") {
  check_converts_fed("MelWeightMatrix@17(i64[]{8}, i64[]{16}, i64[]{8192}, f32[]{0}, f32[]{4096})", 11);
  check_converts_fed("MelWeightMatrix@17(i32[]{20}, i32[]{400}, i32[]{16000}, f32[]{20}, f32[]{7600})", 7);
}

TEST_CASE("RoiAlign of boxes that are small, empty or partly outside") {
  for (const char* options : {"sampling_ratio=2", "sampling_ratio=0", "mode=\"max\", sampling_ratio=1",
                              "mode=\"max\"", "coordinate_transformation_mode=\"output_half_pixel\""}) {
    for (const int opset : {7, 13}) {
      check_converts(
          format("RoiAlign@16<output_height=2, output_width=3, spatial_scale=0.5, {}>(f32[2, 2, n, 6], "
                 "f32[4, 4]{0, 1, 11, 9, 3, 3, 3.5, 4, 5, 5, 5, 2, -7, 4, 6, 19}, i64[4]{1, 0, 0, 1})",
                 options),
          opset);
    }
  }
  check_converts("RoiAlign@16(f32[1, 2, 4, 4], f32[n, 4], Mul(i64[n], i64[]{0}))", 11, {}, {0, 2});
}

TEST_CASE("DeformConv with groups, a mask and offsets beyond the image") {
  check_converts(
      "DeformConv@19<group=2, offset_group=3, strides=[2, 1], dilations=[1, 2], pads=[1, 0, 0, 1]>("
      "f32[n, 6, 4, 5], f32[4, 3, 2, 3], Mul(f32[n, 36, 2, 2], f32[]{3}), f32[4], f32[n, 18, 2, 2])",
      11, {}, {0, 2});
  check_converts("DeformConv@19<pads=[1, 1]>(f32[1, 2, n], f32[2, 2, 3], f32[1, 3, n])", 7);
}

TEST_CASE("Resize by gathering, in each mode and each kind of coordinates") {
  for (const char* coordinates : {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                  "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}) {
    for (const char* mode : {"nearest_mode=\"ceil\"", "nearest_mode=\"round_prefer_floor\"", "mode=\"linear\"",
                             "mode=\"cubic\", exclude_outside=1", "mode=\"cubic\", antialias=1"}) {
      check_converts_fed(format("Resize@19<{}, coordinate_transformation_mode=\"{}\", extrapolation_value=9>("
                                "f32[2, n, 3], f32[6]{0, 0.2, -0.3, 1, 0.9, 1.1}, f32[3]{1, 0.45, 1.7})",
                                mode, coordinates),
                         9, {3, 8});
    }
  }
  for (const char* policy : {"not_larger", "not_smaller"})
    check_converts_fed(
        format("Resize@18<axes=[-1, 1], keep_aspect_ratio_policy=\"{}\">(f32[2, n, 3], _, _, i64[2]{7, 4})",
               policy),
        13);
  check_converts(
      "Resize@18<mode=\"linear\", antialias=1>(u8[8]{0, 255, 7, 90, 91, 200, 3, 1}, _, _, i64[1]{3})", 13);
  check_converts_fed("Resize@13<mode=\"linear\">(f32[2, 1]{inf, 1}, _, f32[2]{1, 1})", 7);
  check_converts("Resize@10(f32[n, 3], f32[2]{0.6, 1.7})", 7);
}

TEST_CASE("GridSample in each mode") {
  for (const char* mode : {"linear", "nearest", "cubic"}) {
    for (const char* padding : {"zeros", "border", "reflection"}) {
      for (const int aligns : {0, 1}) {
        check_converts(format("GridSample@20<mode=\"{}\", padding_mode=\"{}\", align_corners={}>"
                              "(f32[1, 2, 3, n], Mul(f32[1, 2, 4, 2], f32[]{3}))",
                              mode, padding, aligns),
                       13);
      }
    }
  }
  check_converts("GridSample@20<mode=\"cubic\">(f32[1, 1, 3, 3], f32[1, 2, 2, 2])", 16, "GridSample");
  check_converts("GridSample@16<mode=\"bicubic\">(f32[1, 1, 3, 3], f32[1, 2, 2, 2])", 20, "GridSample");
  check_converts("AffineGrid<align_corners=1>(f32[1, 2, 3], i64[4]{1, 1, 1, 3})", 19);
}

TEST_CASE("Pools keep their windows at every size") {
  const Ints sizes{5, 6, 7};
  check_converts("MaxPool@12<kernel_shape=[3], strides=[2], ceil_mode=1>(f32[1, 2, n])", 9, "MaxPool", sizes);
  check_converts("MaxPool@22<kernel_shape=[1], strides=[2], ceil_mode=1>(f32[1, 2, n])", 21, "MaxPool", sizes);
  check_converts(
      "AveragePool@19<kernel_shape=[3], strides=[3], pads=[1, 1], ceil_mode=1, count_include_pad=1>(f32[1, 2, "
      "n])",
      9, "Pad AveragePool", sizes);
  check_converts("AveragePool@19<kernel_shape=[2], dilations=[2], pads=[1, 1]>(f32[1, 2, n])", 18, {}, {1, 4});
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
}

TEST_CASE("Defaults that changed are stated") {
  check_converts("RoiAlign@10(f32[1, 1, 4, 4], f32[1, 4]{0, 0, 2, 3}, i64[1]{0})", 16, "RoiAlign");
  check_converts("Attention@23(f32[1, 1, 3, 2], f32[1, 1, 3, 2], f32[1, 1, 3, 2], f32[3, n])", 24,
                 "Expand Attention", {3});
  check_converts("Attention@24(f32[1, 1, 3, 2], f32[1, 1, 3, 2], f32[1, 1, 3, 2], f32[3, 2])", 23);
  check_converts("DFT@17(f32[2, 3, 4, 1])", 20, "DFT");
  check_converts("DFT@20(f32[2, 3, 4, 1])", 17, "DFT");
}

TEST_CASE("Quantizers stay, where the target can say the same") {
  check_converts("QuantizeLinear@21<output_dtype=i8, axis=0>(f32[n], f32[]{0.01})", 11, "QuantizeLinear");
  check_converts("DequantizeLinear@21<axis=0>(i4[2]{-8, 7}, f32[2])", 13, "DequantizeLinear");
  check_converts_fed("QuantizeLinear@13<axis=0>(f32[2, n], f32[2]{0.001, 0.1}, u8[2]{3, 200})", 11);
  check_converts("DequantizeLinear@21<block_size=2>(i16[n, 3], f32[n, 2], i16[n, 2])", 13);
  check_converts_fed("QuantizeLinear<output_dtype=i16, precision=f16>(f32[1]{2049}, f32[]{1})", 12);
}

}  // namespace opkit::test::conversions
