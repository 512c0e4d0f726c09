// The integer kernels, with their passes, against the reference kernels. Scales are powers of two, so that the
// float arithmetic of the reference is exact and the results must be equal.
#include <string>

#include "support/checks.hpp"

namespace opkit::test::tuned_integer {

using Text = std::string;

/// `count` numbers spread over [low, high].
Text spread(int count, int low, int high) {
  Text list;
  for (int k = 0; k < count; ++k)
    list += (k > 0 ? ", " : "") + std::to_string(low + (k % 1000 * k * 37 + k * 101) % (high - low + 1));
  return "{" + list + "}";
}

Text quantized(const Text& x, const Text& scale = "!f32[]{0.015625}, !u8[]{120}") {
  return "QuantizeLinear(" + x + ", " + scale + ")";
}

Text rounded(const Text& x, const Text& scale = "!f32[]{0.015625}, !u8[]{120}") {
  return "DequantizeLinear(" + quantized(x, scale) + ", " + scale + ")";
}

const Text four_scales = "!f32[4]{0.00390625, 0.001953125, 0.0009765625, 0.001953125}";
const Text bias = "DequantizeLinear(!i32[4]{100, -3000, 0, 777}, !f32[]{0.0001220703125})";

/// For four filters.
Text weights(const Text& shape, int count, const Text& axis = "0") {
  return "DequantizeLinear<axis=" + axis + ">(!i8[" + shape + "]" + spread(count, -128, 127) + ", " +
         four_scales + ")";
}

Text conv(const Text& x) {
  return "Conv<pads=[1, 1, 1, 1]>(" + x + ", " + weights("4, 4, 3, 3", 144) + ", " + bias + ")";
}

Text on_image(const Text& body) {
  return "(image: f32[2, 4, h, w]) { x = " + rounded("image") + "  " + body + " }";
}

/// The kernels that run between the conversions at either end.
Text on_bytes(const Text& kernels) {
  return "transpose.simd; quantize.simd; " + kernels + "; quantize.simd; transpose.simd";
}

TEST_CASE("a quantized convolution takes its bias and clamp") {
  check_tuned(on_image("return " + rounded(conv("x"))), on_bytes("product.integer"));
  check_tuned(on_image("return " + rounded("Relu(" + conv("x") + ")")), on_bytes("product.integer"));
  check_tuned(on_image("return " + rounded("Clip(" + conv("x") + ", !f32[]{-0.3}, !f32[]{0.4})",
                                           "!f32[]{0.0078125}, !i8[]{-9}")),
              on_bytes("product.integer"));
  check_tuned(on_image("return " + rounded("Conv<group=4, strides=[2, 2], pads=[1, 0, 1, 1]>(x, " +
                                           weights("4, 1, 3, 3", 36) + ")")),
              on_bytes("product.integer"));
  check_tuned(
      rounded("Conv<dilations=[2], auto_pad=\"SAME_UPPER\">(" +
              rounded("f32[2, 3, 20]", "!f32[]{0.015625}, !i8[]{5}") + ", " + weights("4, 3, 2", 24) + ")"),
      on_bytes("product.integer"));
}

TEST_CASE("a quantized residual is added in the convolution, unless others read its terms") {
  const Text y = "y = " + rounded(conv("x"), "!f32[]{0.0078125}, !i8[]{3}");
  check_tuned(on_image(y + "  return " +
                       rounded("Relu(Add(" + rounded(conv("y")) + ", y))", "!f32[]{0.03125}, !u8[]{7}")),
              on_bytes("product.integer; product.integer"));
  check_tuned(on_image(y + "  return " + rounded("Add(x, y)")));
  check_tuned(on_image(y + "  return " + rounded("Add(y, x)") + ", y"));
  check_tuned(on_image(y + "  s = Add(y, x)  return " + rounded("s") + ", s"));
  check_tuned(on_image(y + "  return " + rounded("Add(y, y)")));
  check_tuned(on_image(y + "  return " + rounded("Add(y, " + rounded("!f32[4, 1, 1]{random}") + ")")));
  check_tuned(on_image(y + "  return " + rounded("Add(x, y)", "!f32[]{0.0001220703125}, !u8[]{7}")));
}

TEST_CASE("a convolution of bytes gives floats if they are read") {
  check_tuned(on_image("return Sigmoid(" + conv("x") + ")"),
              "transpose.simd; quantize.simd; product.integer; transpose.simd");
  check_tuned(on_image("y = " + conv("x") + "  return y, " + rounded("y")));
  check_tuned(on_image("return " + rounded("Add(" + conv("x") + ", x)")));
  check_tuned(on_image("return Conv(" + conv("x") + ", " + weights("4, 4, 1, 1", 16) + ")"));
}

TEST_CASE("bytes stay bytes through pooling, Concat and Flatten") {
  const Text y = "y = " + rounded(conv("x"));
  check_tuned(on_image(y + "  return " + rounded("MaxPool<kernel_shape=[2, 2]>(y)")),
              on_bytes("product.integer; pool.bytes"));
  check_tuned(
      on_image(y + "  return " + rounded("MaxPool<kernel_shape=[2, 2]>(y)", "!f32[]{0.03125}, !i8[]{1}")));
  check_tuned(on_image(y + "  return " +
                       rounded("Concat<axis=1>(y, " + rounded(conv("y"), "!f32[]{0.0625}, !u8[]{99}") + ")")));
  check_tuned(on_image(y + "  return " + rounded("Flatten(" + rounded("GlobalMaxPool(y)") + ")")));
}

TEST_CASE("MaxPool on the bytes of a convolution keeps their channels last") {
  const Text pooled = "MaxPool<kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1]>(" +
                      quantized(conv("x"), "!f32[]{0.03125}, !i8[]{1}") + ")";
  check_tuned(on_image("return DequantizeLinear(" + pooled + ", !f32[]{0.5})"),
              on_bytes("product.integer; pool.bytes"));
}

TEST_CASE("an elementwise function of one tensor of bytes is a table") {
  const Text kernels = "quantize.simd; lookup.bytes; quantize.simd";
  const Text start =
      "(input: f32[3, 90]) { x = " + rounded("input", "!f32[]{0.0078125}, !i8[]{-3}") + "  return ";
  check_tuned(start + rounded("x") + " }", kernels);
  check_tuned(start + rounded("Mul(x, " + rounded("Sigmoid(x)") + ")") + " }", kernels);
  check_tuned(
      start +
          rounded("Mul(Add(Abs(Div(x, !f32[1, 1]{0.25})), !f32[]{1}), Relu(x))", "!f32[]{0.0625}, !i8[]{9}") +
          " }",
      kernels);
  check_tuned(start + rounded("Add(x, !f32[1, 1, 1]{0.25})") + " }");
  check_tuned(start + rounded("Add(x, !f32[90]{random})") + " }");
  check_tuned(start + rounded("Add(x, " + rounded("input") + ")") + " }");
}

TEST_CASE("MatMul and Gemm of dequantized operands run on bytes") {
  const Text kernels = "quantize.simd; product.integer; quantize.simd";
  const Text x = rounded("f32[n, 9]");
  check_tuned(rounded("MatMul(" + rounded("f32[2, 3, 9]") + ", " + weights("9, 4", 36, "1") + ")"), kernels);
  check_tuned(rounded("MatMul(" + rounded("f32[9]") + ", Transpose(" + weights("4, 9", 36) + "))"), kernels);
  check_tuned(rounded("Gemm<transB=1, alpha=0.5>(" + x + ", " + weights("4, 9", 36) + ", " + bias + ")"),
              kernels);
  check_tuned("Gemm(" + x + ", " + weights("9, 4", 36, "-1") + ", f32[n, 1])");
  // A scale for each row of the weights cannot leave the sum.
  check_tuned("MatMul(" + rounded("f32[3, 4]") + ", " + weights("4, 4", 16) + ")",
              "quantize.simd; quantize.simd; linear.simd");
}

TEST_CASE("a shift that is no whole number of coarse sums is not moved into them") {
  check_tuned("QuantizeLinear(Gemm(" + rounded("f32[5, 2]", "!f32[]{1}, !i8[]{0}") +
                  ", DequantizeLinear(!i8[2, 1]{1, 2}, !f32[]{1}), !f32[1]{0.375}), !f32[]{0.125}, !i8[]{0})",
              "quantize.simd; product.integer; quantize.simd");
}

TEST_CASE("the integer ops run on the integer kernel") {
  const Text w = "!u8[9, 4]" + spread(36, 0, 255);
  const Text filters = "!i8[4, 2, 2, 2]" + spread(32, -128, 127);
  check_tuned("MatMulInteger(u8[2, 5, 9], " + w + ", u8[], !u8[4]{0, 255, 128, 7})", "product.integer");
  check_tuned("MatMulInteger(i8[5, 9], " + w + ")", "product.integer");
  check_tuned("MatMulInteger(u8[5, 9], " + w + ", u8[5])");
  check_tuned("MatMulInteger(u8[2, 1, 5, 9], i8[3, 9, 70], u8[], i8[])", "matmul.integer");
  check_tuned("MatMulInteger(i8[9], !u8[2, 9, 2]" + spread(36, 0, 255) + ", _, !u8[]{128})", "matmul.integer");
  check_tuned("MatMulInteger(u8[2, 5, 9], u8[9])", "matmul.integer");
  check_tuned("MatMulInteger(u8[5, 0], u8[0, 3])", "matmul.integer");
  check_tuned("QLinearMatMul(u8[5, 9], !f32[]{0.3}, !u8[]{2}, " + w + ", " + four_scales +
                  ", !u8[]{130}, !f32[]{0.007}, !u8[]{100})",
              "product.integer");
  check_tuned("ConvInteger<group=2, pads=[1, 0, 2, 1]>(i8[2, 4, 5, 6], " + filters +
              ", i8[], !i8[4]{-128, 127, 0, 5})");
  check_tuned("DequantizeLinear(QLinearConv<pads=[1, 1, 0, 0]>(" + quantized("f32[1, 2, 5, 6]") +
                  ", !f32[]{0.3}, !u8[]{120}, " + filters + ", " + four_scales +
                  ", !i8[]{0}, !f32[]{0.11}, !u8[]{99}, !i32[4]{1, -500, 70, 9}), !f32[]{0.5})",
              on_bytes("product.integer"));
}

TEST_CASE("dynamic quantization takes two steps") {
  const auto layer = [](const Text& scales) {
    return "(x: f32[2, n, 4]) { q, s, z = DynamicQuantizeLinear(x)  sums = MatMulInteger(q, !i8[4, 4]" +
           spread(16, -128, 127) + ", z)  return Add(Add(!f32[4]{random}, Mul(Cast<to=f32>(sums), Mul(s, " +
           scales + "))), x) }";
  };
  check_tuned(layer("!f32[]{0.01}"), "dynamic_quantize.simd; product.integer");
  check_tuned(layer(four_scales), "dynamic_quantize.simd; product.integer");
}

TEST_CASE("DynamicQuantizeLSTM runs on the SIMD layer, unless it reverses short sequences") {
  const Text weights = "!i8[2, 5, 12]" + spread(120, -128, 127) + ", !i8[2, 3, 12]" + spread(72, -128, 127);
  const Text layer =
      R"(com.microsoft.DynamicQuantizeLSTM<hidden_size=3, direction="bidirectional">(f32[4, 2, 5], )" +
      weights + ", !f32[2, 24]{random}, ";
  const Text parameters =
      ", _, _, _, !f32[2]{0.01, 0.02}, !i8[2]{3, -2}, !f32[2, 12]{0.01}, !i8[2, 12]{random})*3";
  check_tuned(layer + "_" + parameters, "quantized_lstm.simd");
  check_tuned(
      "com.microsoft.DynamicQuantizeLSTM<hidden_size=3>(f32[n, 1, 5], !u8[1, 5, 12]" + spread(60, 0, 255) +
          ", !u8[1, 3, 12]" + spread(36, 0, 255) +
          ", _, _, f32[1, 1, 3], f32[1, 1, 3], _, !f32[1]{0.01}, !u8[1]{128}, !f32[1]{0.02}, !u8[1]{120})*3",
      "quantized_lstm.simd");
  check_tuned(layer + "!i32[2]{3, 1}" + parameters, "quantized_lstm");
  check_tuned("com.microsoft.DynamicQuantizeLSTM<hidden_size=3>(f32[4, 2, 5], !i8[1, 5, 12]" +
                  spread(60, -128, 127) + ", !i8[1, 3, 12]" + spread(36, -128, 127) +
                  ", _, !i32[2]{3, 1}, _, _, _, !f32[1]{0.01}, !i8[1]{3}, !f32[1]{0.02}, !i8[1]{0})*3",
              "quantized_lstm.simd");
}

TEST_CASE("MatMulNBits runs at SIMD speed for every width of levels and number of rows") {
  constexpr int columns = 70;
  constexpr int blocks = 3;  // of 32, the last half full
  const auto bytes = [](const Text& shape, int count) {
    return ", !u8[" + shape + "]" + spread(count, 0, 255);
  };
  for (const int bits : {2, 4, 8}) {
    const Text op = "com.microsoft.MatMulNBits<K=80, N=70, block_size=32, bits=" + std::to_string(bits) + ">(";
    const Text levels =
        bytes("70, 3, " + std::to_string(4 * bits), columns * blocks * 4 * bits) + ", !f32[210]{random}";
    const int zero_points = columns * ((blocks * bits + 7) / 8);
    const Text rest = levels + bytes(std::to_string(zero_points), zero_points) + ", _, f32[70]";
    for (const char* rows : {"f32[80]", "f32[3, 80]", "f32[5, 80]", "f32[2, 7, 80]"}) {
      for (const Text& operands : {levels, rest})
        check_tuned(Text(op).append(rows).append(operands).append(")"), "matmul_nbits.simd");
    }
  }
}

}  // namespace opkit::test::tuned_integer
