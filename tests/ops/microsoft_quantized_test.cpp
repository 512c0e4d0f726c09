// Expected values are those of ONNX Runtime or of ONNX's reference evaluator, or follow from the specification.
#include <string>

#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("QLinear ops") {
  const std::string x = "u8[1, 2, 3]{177, 172, 31, 94, 65, 174}, f32[]{0.03}, u8[]{120}";
  const std::string y = "u8[1, 1, 3]{207, 2, 110}, f32[]{0.02}, u8[]{100}";
  const std::string result = "f32[]{0.047}, u8[]{128}";
  check_run("com.microsoft.QLinearAdd(" + x + ", " + y + ", " + result + ")",
            "u8[1, 2, 3]{210, 119, 75, 157, 51, 167}");
  check_run("com.microsoft.QLinearMul(" + x + ", " + y + ", " + result + ")",
            "u8[1, 2, 3]{206, 63, 117, 92, 197, 135}");
  check_run("com.microsoft.QLinearAdd(i8[2]{-5, 100}, f32[]{1}, _, i8[]{50}, f32[]{1}, _, f32[]{1})",
            "i8[2]{45, 127}");
  check_run("com.microsoft.QLinearSigmoid(" + x + ", " + result + ")",
            "u8[1, 2, 3]{146, 146, 129, 135, 131, 146}");
  check_run("com.microsoft.QLinearLeakyRelu<alpha=0.2>(" + x + ", " + result + ")",
            "u8[1, 2, 3]{164, 161, 117, 125, 121, 162}");
  check_run("com.microsoft.QLinearGlobalAveragePool(" + x + ", " + result + ")", "u8[1, 2, 1]{132, 122}");
  check_run("com.microsoft.QLinearGlobalAveragePool<channels_last=1>(" + x + ", " + result + ")",
            "u8[1, 1, 3]{138, 127, 117}");
  check_run("com.microsoft.QLinearAveragePool<kernel_shape=[2], pads=[1, 0]>(" + x + ", " + result + ")",
            "u8[1, 2, 3]{164, 163, 116, 111, 102, 128}");
  check_run("com.microsoft.QLinearAveragePool<kernel_shape=[2], channels_last=1>(" + x + ", " + result + ")",
            "u8[1, 1, 3]{138, 127, 117}");
  check_run("com.microsoft.QLinearSoftmax<opset=13, axis=1>(" + x + ", f32[]{0.00390625}, u8[]{0})",
            "u8[1, 2, 3]{236, 246, 3, 20, 10, 253}");
  check_run("com.microsoft.QLinearSoftmax<opset=11, axis=1>(" + x + ", f32[]{0.00390625}, u8[]{0})",
            "u8[1, 2, 3]{88, 76, 1, 7, 3, 81}");
  check_run("com.microsoft.QLinearWhere(bool[3]{1, 0, 1}, " + x + ", " + y + ", " + result + ")",
            "u8[1, 2, 3]{164, 86, 71, 111, 86, 162}");
  check_run("com.microsoft.QLinearConcat<axis=1>(" + result + ", " + x + ", " + y + ")",
            "u8[1, 3, 3]{164, 161, 71, 111, 93, 162, 174, 86, 132}");
  check_run("com.microsoft.QLinearReduceMean<axes=[1], keepdims=0>(u8[1, 2]{2, 6}, f32[]{1}, _, f32[]{2})",
            "u8[1]{2}");
  check_run("com.microsoft.QuantizeLinear(f32[2]{-3, 70000}, f32[]{0.5}, i16[]{1})", "i16[2]{-5, 32767}");
  check_run("com.microsoft.DequantizeLinear<axis=0>(u16[2]{3, 60000}, f32[2]{0.5, 2}, u16[2]{1})",
            "f32[2]{1, 119998}");
  check_types("com.microsoft.QLinearMul(i8[n, 1], f32[], _, i8[4], f32[], _, f32[])", "i8[n, 4]");
  check_error("com.microsoft.QLinearSigmoid(u8[2], f32[2], _, f32[])", "expected one element");
  check_error("com.microsoft.QLinearConcat<axis=0>(f32[], u8[], u8[2], f32[])", "three for each part");
}

TEST_CASE("Fused integer products") {
  const std::string a = "u8[2, 2]{102, 190, 25, 166}";
  const std::string b = "i8[2, 2]{52, 51, -20, 38}";
  check_run("com.microsoft.MatMulIntegerToFloat(" + a + ", " + b +
                ", f32[1]{0.5}, f32[2]{0.25, 2}, u8[1]{9}, i8[2]{1, -1}, f32[2]{1, 2})",
            "f32[2, 2]{118.75, 11897, -309.125, 6957}");
  check_run("com.microsoft.DynamicQuantizeMatMul(f32[2, 2]{0.8, 0.8, 0.1, 0.9}, " + b +
                ", f32[]{0.5}, _, f32[2]{1, 2})",
            "f32[2, 2]{13.8188, 37.6524, -5.43059, 21.62}");
  check_run("com.microsoft.QGemm<transA=1, alpha=0.5>(" + a + ", f32[]{0.5}, u8[]{9}, " + b +
                ", f32[]{0.25}, i8[]{0}, i32[2]{5, -5})",
            "f32[2, 2]{282.562, 334.125, 392.312, 949.5}");
  check_run("com.microsoft.QGemm<transB=1>(" + a + ", f32[]{0.5}, u8[]{9}, " + b +
                ", f32[2]{0.01, 0.02}, i8[2]{0}, _, f32[]{3}, u8[]{128})",
            "u8[2, 2]{151, 145, 143, 147}");
  check_run(
      "com.microsoft.QLinearConv<channels_last=1>(u8[1, 3, 2]{93, 129, 165, 208, 152, 111}, f32[]{0.02}, "
      "u8[]{120}, i8[2, 2, 2]{-35, -6, 54, -35, 61, -9, -40, 50}, f32[2]{0.01, 0.03}, i8[2]{0}, f32[]{0.05}, "
      "u8[]{128}, i32[2]{1000, -2000})",
      "u8[1, 2, 2]{124, 128, 145, 86}");
  check_error("com.microsoft.QGemm(u8[1, 1], f32[], u8[], u8[1, 1], f32[], u8[], _, f32[])",
              "only one of y_scale");
  check_error("com.microsoft.DynamicQuantizeMatMul(f32[2, 2], i8[2, 2], f32[], _, f32[3])",
              "does not broadcast");
}

TEST_CASE("DynamicQuantizeLSTM") {
  const std::string layer =
      "f32[2, 2, 2]{-0.7, 0.5, -0.8, -0.2, 0.3, 0.2, -0.5, 0}, i8[1, 2, 4]{50, 3, 49, -49, -48, -38, 41, 23}, "
      "i8[1, 1, 4]{-28, -44, -1, -61}, f32[1, 8]{0.4, -0.1, 0.5, 0.3, -0.2, 0.5, 0.7, -0.3}, _, _, _, _";
  check_run("com.microsoft.DynamicQuantizeLSTM<hidden_size=1>(" + layer +
                ", f32[1]{0.02}, i8[1]{3}, f32[1]{0.03}, i8[1]{0})*3",
            "f32[2, 1, 2, 1]{0.0986416, 0.164011, -0.0247679, 0.14098}; f32[1, 2, 1]{-0.0247679, 0.14098}; "
            "f32[1, 2, 1]{-0.0470557, 0.264312}");
  check_run("com.microsoft.DynamicQuantizeLSTM<hidden_size=1>(" + layer +
                ", f32[1, 4]{0.01, 0.02, 0.03, 0.04}, i8[1, 4]{0}, f32[1]{0.03}, i8[1]{0})",
            "f32[2, 1, 2, 1]{0.18095, 0.246332, 0.0015188, 0.222887}");
  check_error("com.microsoft.DynamicQuantizeLSTM(" + layer + ", f32[2], i8[2], f32[1], i8[1])",
              "expected the shape [1]");
}

TEST_CASE("MatMulNBits") {
  const std::string operands = "f32[1, 20]{1..}, u8[2, 2, 8]{0..}, f32[2, 2]{1, 0.5, 2, -1}";
  check_types("com.microsoft.MatMulNBits<K=32, N=3, block_size=16>(f16[n, seq, 32], u8[3, 2, 8], f16[6])",
              "f16[n, seq, 3]");
  check_run("com.microsoft.MatMulNBits<K=20, N=2, block_size=16>(" + operands + ")",
            "f32[1, 2]{-922.5, -1169}");
  check_run("com.microsoft.MatMulNBits<K=20, N=2, block_size=16>(" + operands +
                ", u8[2, 1]{33, 67}, _, f32[2]{1, 2})",
            "f32[1, 2]{252.5, -103}");
  check_run("com.microsoft.MatMulNBits<K=20, N=2, block_size=16>(" + operands + ", f32[2, 2]{0.5, 1, 2, 3})",
            "f32[1, 2]{356.5, 93}");
  check_run("com.microsoft.MatMulNBits<K=20, N=2, block_size=16>(" + operands + ", _, i32[20]{1})",
            "f32[1, 2]{-532.5, 955}");
  check_run(
      "com.microsoft.MatMulNBits<K=16, N=1, block_size=16, bits=2>(f32[1, 16]{1..}, u8[1, 1, 4]{199, 40, 100, "
      "33}, f32[1, 1]{2})",
      "f32[1, 1]{-284}");
  check_run(
      "com.microsoft.MatMulNBits<K=16, N=1, block_size=16, bits=8>(f32[1, 16]{1..}, u8[1, 1, 16]{9..}, f32[1, "
      "1]{2})",
      "f32[1, 1]{-29648}");
  check_error("com.microsoft.MatMulNBits<K=20, N=2, block_size=16>(" + operands + ", _, i32[20]{2})",
              "g_idx names block 2");
  check_error("com.microsoft.MatMulNBits<K=20, N=3, block_size=16>(" + operands + ")", "for each of 3 columns");
  check_error("com.microsoft.MatMulNBits<K=20, N=2, block_size=10>(" + operands + ")",
              "expected a power of two");
  check_error("com.microsoft.MatMulNBits<K=20, N=2, block_size=16, bits=3>(" + operands + ")",
              "expected 2, 4 or 8");
  check_error("com.microsoft.MatMulNBits<K=64, N=9, block_size=16>(f32[...], u8[1]{0}, f32[1]{1})",
              "elements for each of 9 columns");
}

TEST_CASE("GatherBlockQuantized") {
  check_types("com.microsoft.GatherBlockQuantized(u8[100, 128], i64[n, seq], f16[100, 2])", "f16[n, seq, 256]");
  check_run(
      "com.microsoft.GatherBlockQuantized<block_size=16>(u8[2, 9]{66, 183, 204, 16, 118, 253, 37, 191, 100, "
      "21, 24, 136, 131, 160, 87, 141, 72, 134}, i64[1]{-1}, f32[2, 2]{1..}, u8[2, 1]{33, 67})",
      "f32[1, 18]{6, -6, 15, -6, 15, 15, 0, 15, -9, 21, 12, 6, 30, 15, 15, 3, 8, 16}");
  check_run(
      "com.microsoft.GatherBlockQuantized<block_size=16, bits=8>(u8[2, 2]{148, 71, 132, 177}, i32[2]{1, 0}, "
      "f32[2, 1]{1, 2})",
      "f32[2, 2]{8, 98, 20, -57}");
  check_run(
      "com.microsoft.GatherBlockQuantized<gather_axis=1, quantize_axis=0>(i4[2, 3]{-8, -5, 3, 4, 7, -1}, "
      "i64[2]{2, 0}, f32[1, 3]{1..}, i4[1, 3]{-2, -8, 6})",
      "f32[2, 2]{-9, -6, -21, 6}");
  check_run("com.microsoft.GatherBlockQuantized<block_size=0>(f8e4m3fn[2, 2]{1..}, i64[2]{1, 5}, f32[1, 1]{2})",
            "f32[2, 2]{6, 8, 0, 0}");
  check_error("com.microsoft.GatherBlockQuantized(u4[100, 256], i64[1], f32[100, 1])",
              "expected the shape [100, 2]");
}

}  // namespace opkit::test
