// The tuned products and convolutions, with their passes, against the reference kernels.
#include <string>

#include "support/checks.hpp"

namespace opkit::test::tuned_product {

/// A graph on `x`, in which `C(...)` abbreviates a 3x3 convolution from 4 channels to 4 that keeps the size.
std::string on_image(std::string body, const std::string& x = "f32[2, 4, 5, 6]") {
  for (std::size_t at = body.find("C("); at != std::string::npos; at = body.find("C(", at + 1)) {
    body.insert(body.find(')', at), ", !f32[4, 4, 3, 3]{random}, !f32[4]{random}");
    body.replace(at, 1, "Conv<pads=[1, 1, 1, 1]>");
  }
  return "(x: " + x + ") { " + body + " }";
}

/// The kernels that run between the Transposes at either end.
std::string channels_last(const std::string& kernels) {
  return "transpose.simd; " + kernels + "; transpose.simd";
}

TEST_CASE("zeros in the input do not hide an infinite weight") {
  std::string zeros = "0";
  std::string weights = "inf";
  for (int k = 1; k < 16; ++k) zeros += ", 0";
  for (int k = 1; k < 16 * 64; ++k) weights += ", 1";
  check_run("ReduceSum(MatMul(f32[1, 16]{" + zeros + "}, !f32[16, 64]{" + weights + "}))", "f32[1, 1]{nan}");
}

TEST_CASE("tuned MatMul and Gemm take every form of their operands") {
  check_tuned("MatMul(f32[2, 3, 20], !f32[20, 33]{random})", "linear.simd");
  check_tuned("MatMul(f32[20], f32[20, n])", "linear.simd");
  check_tuned("MatMul(f32[3, 20], Transpose(f32[7, 20]))", "linear.simd");
  check_tuned("MatMul(f32[3, 0], !f32[0, 4]{})");
  check_tuned("MatMul(f32[2, 1, 3, 5], f32[4, 5, 18])", "matmul.simd");
  check_tuned("MatMul(f32[3, 5], f32[2, 5, 4])", "matmul.simd");
  check_tuned("MatMul(f32[2, 3, 5], f32[5])", "matmul.simd");
  check_tuned("MatMul(f32[5], f32[2, 5, 3])", "matmul.simd");
  check_tuned("Gemm<transB=1, alpha=0.5, beta=2.0>(f32[3, 5], !f32[7, 5]{random}, !f32[7]{random})",
              "linear.simd");
  check_tuned("Gemm<transA=1, alpha=3.0>(f32[5, 3], f32[5, 7], f32[3, 7])");
  for (const std::string addend : {"f32[]", "f32[7]", "f32[3, 1]", "f32[3, 7]", "!f32[3, 1]{random}"})
    check_tuned("Gemm<beta=0.5>(f32[3, 5], f32[5, 7], " + addend + ")", "linear.simd");
}

TEST_CASE("tuned convolutions take any window, layout of groups, and weights that are not constant") {
  check_tuned("Conv<strides=[2], dilations=[3], pads=[4, 1]>(f32[2, 3, 30], !f32[5, 3, 4]{random})");
  check_tuned("Conv<group=2, auto_pad=\"SAME_LOWER\">(f32[n, 4, h, w], f32[6, 2, 2, 3], f32[6])");
  check_tuned("Conv<group=20, pads=[2, 2, 2, 2]>(f32[1, 20, 6, 9], !f32[20, 1, 5, 5]{random})");
  check_tuned("Conv<pads=[1, 1, 1, 1]>(f32[1, 16, 12, 12], !f32[16, 16, 3, 3]{random})");
  check_tuned(
      "ConvTranspose<strides=[2, 3], group=2, output_padding=[1, 0], pads=[1, 0, 0, 1]>(f32[1, 4, 3, 4], "
      "!f32[4, 3, 3, 2]{random}, !f32[6]{random})");
  check_tuned(
      "Relu(Conv<strides=[2, 1, 1], pads=[1, 1, 0, 2, 0, 1]>(f32[2, 3, 5, 4, 6], !f32[5, 3, 3, 2, 3]{random}, "
      "!f32[5]{random}))",
      channels_last("conv_volume.simd"));
  check_tuned(
      "AveragePool<kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1], ceil_mode=1, "
      "count_include_pad=1>(f32[1, 8, 6, 5])",
      channels_last("pool.simd"));
}

TEST_CASE("scales, shifts, residuals and activations fold into the product before them") {
  const std::string product = "MatMul(f32[3, 5], !f32[5, 7]{random})";
  check_tuned("Gelu(Add(Add(!f32[7]{random}, Mul(" + product + ", !f32[]{0.3})), f32[3, 7]))", "linear.simd");
  check_tuned("Mul(Sub(" + product + ", !f32[1, 7]{random}), !f32[7]{random})", "linear.simd");
  check_tuned(on_image("a = C(x)  n = BatchNormalization(a, !f32[4]{random}, !f32[4]{random}, !f32[4]{random}, "
                       "!f32[4]{1, 2, 3, 4})  "
                       "r = Clip(n, !f32[]{0}, !f32[]{1})  b = C(r)  return Relu(Add(r, b))"),
              channels_last("conv.simd; conv.simd"));
  check_tuned(
      "Relu(BatchNormalization(Relu(Conv(f32[2, 3, 9], !f32[18, 3, 2]{random})), !f32[18]{random}, "
      "!f32[18]{random}, !f32[18]{random}, !f32[18]{2}))",
      channels_last("conv.simd; conv.simd"));
  check_tuned("Mul(ConvTranspose<group=2>(f32[1, 4, 3, 4], !f32[4, 3, 2, 2]{random}), !f32[6, 1, 1]{random})",
              channels_last("conv.simd"));
  check_tuned(on_image("p = Pad(x, !i64[8]{0, 0, 1, 0, 0, 0, 2, 3})  return C(p)"));
  check_tuned(on_image("a = C(x)  p = Pad(a, !i64[8]{0, 0, 1, 0, 0, 0, 2, 3})  return C(p)"),
              channels_last("conv.simd; conv.simd"));
}

TEST_CASE("nothing folds where the order, the shape or another reader forbids it") {
  const std::string product = "MatMul(f32[3, 3], !f32[3, 3]{random})";
  check_tuned("Add(Relu(" + product + "), !f32[3]{random})", "linear.simd; binary.simd");
  check_tuned("Mul(Add(" + product + ", f32[3, 3]), !f32[3]{random})", "linear.simd; binary.simd");
  check_tuned("Mul(" + product + ", !f32[3, 1]{random})", "linear.simd; binary.simd");
  check_tuned("Sub(!f32[3]{random}, " + product + ")", "linear.simd; binary.simd");
  check_tuned("Add(" + product + ", f32[2, 3, 3])", "linear.simd; binary.simd");
  check_tuned("{ p = " + product + "  return Relu(p), p }", "linear.simd; activation.simd");
  check_tuned(on_image("a = C(x)  return Relu(a), a"));
  check_tuned(on_image("a = C(x)  return Add(a, a)"));
  check_tuned(on_image("a = C(x)  b = C(a)  return Add(a, b), Relu(a)"));
  check_tuned(on_image("a = C(x)  p = Pad(a, !i64[8]{0, 0, 1, 0, 0, 0, 2, 3}, !f32[]{1})  return C(p)"));
}

TEST_CASE("images stay channels-last through the ops between convolutions") {
  for (const std::string between :
       {"PRelu(a, !f32[4, 1, 1]{random})", "Mul(a, !f32[6]{random})", "Add(a, x)", "Concat<axis=2>(a, x)",
        "MaxPool<kernel_shape=[2, 2]>(a)", "Mul(a, GlobalAveragePool(a))",
        "Sub(a, ReduceMean(a, !i64[2]{1, -1}))", "Slice(a, !i64[3]{0, 0, 1}, !i64[3]{1, 4, 4})",
        "Pad<mode=\"edge\">(a, !i64[8]{0, 0, 1, 0, 0, 0, 2, 3})",
        "Resize<mode=\"linear\">(a, _, !f32[4]{1, 1, 2, 1.5})", "Softmax<axis=1>(a)",
        "Reshape(a, !i64[4]{2, 4, 3, 10})", "Transpose<perm=[0, 1, 3, 2]>(a)",
        "Reshape(Transpose<perm=[0, 2, 1, 3, 4]>(Reshape(a, !i64[5]{2, 2, 2, 5, 6})), !i64[4]{2, 4, 5, 6})"}) {
    check_tuned(on_image("a = C(x)  b = " + between + "  return C(b)"));
  }
  check_tuned(
      on_image("a = C(x)  p, q = Split<axis=1, num_outputs=2>(a)  b = Concat<axis=1>(q, p)  return C(b)"));
  check_tuned(on_image(
      "a = C(x)  return ReduceMax<keepdims=0>(a, !i64[2]{2, 3}), ReduceSum<keepdims=0>(a, !i64[1]{2})"));
  check_tuned(on_image("a = Transpose<perm=[0, 3, 1, 2]>(x)  b = C(a)  return Transpose<perm=[0, 2, 3, 1]>(b)",
                       "f32[n, h, w, 4]"),
              "conv.simd");
}

TEST_CASE("convolutions write into their concatenation, and take a gate into their weights") {
  check_tuned(on_image("a = C(x)  p = C(a)  q = C(a)  return Concat<axis=1>(Relu(p), a, q)"),
              channels_last("conv.simd; conv.simd; place_channels; conv.simd"));
  check_tuned(on_image("a = C(x)  p = C(a)  return Transpose<perm=[0, 2, 3, 1]>(Concat<axis=1>(a, p))",
                       "f32[n, 4, h, w]"));
  check_tuned(on_image("a = C(x)  return Conv(Mul(Sigmoid(GlobalAveragePool(a)), a), !f32[3, 4, 1, 1]{random})",
                       "f32[1, 4, 5, 6]"));
}

TEST_CASE("empty images and windows give what the reference kernels give") {
  const std::string empty = "a = C(x)  e = Slice(a, !i64[1]{0}, !i64[1]{0}, !i64[1]{2})  return ";
  for (const char* reader :
       {"GlobalMaxPool(e)", "GlobalAveragePool(e)", "AveragePool<kernel_shape=[3, 3], pads=[2, 2, 2, 2]>(e)",
        "MaxPool<kernel_shape=[3, 3], pads=[2, 2, 2, 2]>(e)",
        "BatchNormalization(e, !f32[4]{1}, !f32[4]{2}, !f32[4]{3}, !f32[4]{4})"}) {
    check_tuned(on_image(empty + reader));
    check_tuned(std::string("(e: f32[2, 4, 0, 6]) { return ") + reader + " }");
  }
}

TEST_CASE("large images pass through a chain") {
  check_tuned(
      "MaxPool<kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1>(Relu(Conv<group=16, pads=[1, 1, 1, 1]>("
      "Conv(f32[1, 2, 64, 128], !f32[16, 2, 1, 1]{random}), !f32[16, 1, 3, 3]{random}, !f32[16]{random})))",
      channels_last("conv_chain.simd"));
}

TEST_CASE("an image that a Transpose makes of a tensor of unknown rank keeps its layout") {
  check_runs(R"((x: f32[...]) {
               image = Transpose<perm=[0, 3, 1, 2]>(x)
               return Mul(image, Conv(GlobalAveragePool(image), f32[2, 2, 1, 1]{1})) })",
             {{"f32[1, 1, 1, 2]{1, 2}", "f32[1, 2, 1, 1]{3, 6}"}});
}

}  // namespace opkit::test::tuned_product
