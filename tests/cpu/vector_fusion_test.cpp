// Fused activations, norms and attention, against the unfused reference.
#include <string>

#include "support/checks.hpp"

namespace opkit::test {
namespace {

std::string of_x(const std::string& body) { return "(x: f32[n, 19]) { " + body + " }"; }

/// Attention's operands, as projections that are split into heads.
std::string of_heads(const std::string& body) {
  return "(q: f32[b, s, 2, 8], k: f32[b, t, 2, 8], v: f32[b, t, 2, 5], mask: f32[b, 1, 1, t]) { "
         "scores = MatMul(Mul(Transpose<perm=[0, 2, 1, 3]>(q), !f32[]{0.7}), Transpose<perm=[0, 2, 3, 1]>(k)) "
         "values = Transpose<perm=[0, 2, 1, 3]>(v) " +
         body + " }";
}

TEST_CASE("activations are recognised however their products are grouped") {
  const std::string erf = "gate = Add(Erf(Div(x, !f32[]{1.4142135})), !f32[]{1}) ";
  for (const char* product :
       {"Mul(Mul(x, gate), !f32[]{0.5})", "Mul(Mul(!f32[]{0.5}, x), gate)", "Mul(x, Div(gate, !f32[]{2}))"}) {
    check_tuned(of_x(erf + "return " + product), "activation.simd");
  }
  for (const char* cubic : {"Add(x, Mul(Pow(x, !f32[]{3}), !f32[]{0.044715}))",
                            "Mul(x, Add(!f32[]{1}, Mul(Mul(!f32[]{0.044715}, x), x)))"}) {
    check_tuned(of_x(std::string("u = ") + cubic +
                     " return Mul(Mul(x, !f32[]{0.5}), Add(Tanh(Mul(u, !f32[]{0.79788456})), !f32[]{1}))"),
                "activation.simd");
  }
  check_tuned(of_x("return Mul(Sigmoid(x), x)"), "activation.simd");
  check_tuned(of_x("return Mul(x, Sigmoid(Mul(!f32[]{1.702}, x)))"), "activation.simd");
  check_tuned(of_x("return Mul(x, HardSigmoid<alpha=0.16666667>(x))"), "activation.simd");
  check_tuned(of_x("return Div(Mul(x, Clip(Add(x, !f32[]{3}), !f32[]{0}, !f32[]{6})), !f32[]{6})"),
              "activation.simd");
}

TEST_CASE("formulas that only resemble an activation keep their meaning") {
  check_tuned(of_x("return Mul(Mul(x, Add(Erf(Div(x, !f32[]{1.4})), !f32[]{1})), !f32[]{0.5})"));
  check_tuned(of_x("return Mul(Mul(x, Add(Erf(Div(x, !f32[]{1.4142135})), !f32[1, 1, 1]{1})), !f32[]{0.5})"));
  check_tuned(of_x("return Mul(x, Sigmoid(Neg(x)))"));
  check_tuned(of_x("return Mul(x, HardSigmoid(x))"));
  check_tuned(of_x("gate = Sigmoid(x) return Mul(x, gate), gate"), "activation.simd; binary.simd");
}

TEST_CASE("spelled-out norms become one kernel") {
  const auto deviation = [](const std::string& axis) {
    return "d = Sub(x, ReduceMean(x, !i64[1]{" + axis +
           "})) root = Sqrt(Add(ReduceMean(Pow(d, !f32[]{2}), !i64[1]{" + axis + "}), !f32[]{0.01})) ";
  };
  check_tuned(of_x(deviation("-1") + "return Add(Mul(Div(d, root), !f32[19]{random}), !f32[19]{random})"),
              "layer_norm.simd");
  check_tuned(of_x(deviation("1") + "y = Div(d, root) return y, Mul(y, !f32[19]{random})"),
              "layer_norm.simd; elementwise_chain.simd");
  check_tuned(of_x(deviation("0") + "return Div(d, root)"));
  check_tuned(of_x(deviation("1") + "return Div(x, root)"));
  check_tuned(of_x("root = Sqrt(Add(ReduceMean(Mul(x, x), !i64[1]{-1}), !f32[]{0.01})) return "
                   "Mul(!f32[19]{random}, Mul(x, Div(!f32[]{1}, root)))"),
              "layer_norm.simd");
}

TEST_CASE("instance and group normalization stay channels-last between convolutions") {
  const auto check = [](const std::string& norm, const char* kernels) {
    check_tuned(
        "(x: f32[n, 2, 9, 15]) { y = Conv(x, !f32[12, 2, 1, 1]{random}, !f32[12]{random}) return Conv(" + norm +
            ", !f32[3, 12, 1, 1]{random}) }",
        kernels);
  };
  const char* const unbroken = "transpose.simd; conv.simd; image_norm.simd; conv.simd; transpose.simd";
  check("InstanceNormalization(y, !f32[12]{random}, !f32[12]{random})", unbroken);
  check("GroupNormalization<num_groups=3>(y, !f32[12]{random}, !f32[12]{random})", unbroken);
  const auto exported = [](const std::string& groups, const std::string& shape) {
    const std::string weights = ", !f32[" + groups + "]{random}";
    return "Reshape(InstanceNormalization(Reshape(y, !i64[3]{0, " + groups + ", -1})" + weights + weights +
           "), " + shape + ")";
  };
  check(exported("4", "Shape(y)"), unbroken);
  check(exported("5", "Shape(y)"), "");
  check(exported("4", "!i64[4]{0, 12, 15, 9}"), "");
  check_tuned("InstanceNormalization(f32[n, 4, 7], !f32[4]{random}, !f32[4]{random})", "image_norm.simd");
}

TEST_CASE("attention takes in its scales, mask and transposes") {
  check_tuned(
      of_heads(
          "return Transpose<perm=[0, 2, 1, 3]>(MatMul(Softmax(Add(Div(scores, !f32[]{2}), mask)), values))"),
      "attention.simd");
  check_tuned(of_heads("return MatMul(Softmax<axis=3>(Add(mask, scores)), values)"), "attention.simd");
  check_tuned(of_heads("return Transpose(MatMul(Softmax(scores), values))"), "attention.simd; transpose.simd");
  check_tuned("MatMul(Softmax(MatMul(f32[3, 1, 8], f32[3, 8, 20])), f32[3, 20, 4])",
              "transpose.simd; attention.simd");
}

TEST_CASE("attention takes in idle casts, and the guard against rows that are wholly masked") {
  check_tuned(of_heads("return MatMul(Cast<to=f32>(Softmax(Cast<to=f32>(scores))), values)"), "attention.simd");
  check_tuned(
      "(q: f32[3, 4], k: f32[5, 4], v: f32[5, 2]) { "
      "p = Softmax(Add(MatMul(q, Transpose(k)), !f32[3, 1]{0, -inf, 0})) "
      "return MatMul(Where(IsNaN(p), !f32[]{0}, p), v) }",
      "attention.simd");
}

TEST_CASE("attention takes in masks that Where applies") {
  const auto check = [](const std::string& logits, const char* kernels) {
    check_tuned(of_heads("keep = Greater(mask, !f32[]{0}) return MatMul(Softmax(" + logits + "), values)"),
                kernels);
  };
  // A filler as mild as this shows whether it replaces the score or is added to it.
  check("Where(keep, scores, !f32[]{-2})", "zip; where; attention.simd");
  check("Where(keep, !f32[1]{-2}, Div(scores, !f32[]{3}))", "zip; where; attention.simd");
  check("Where(keep, Add(scores, mask), !f32[]{-3e38})", "zip; where; attention.simd");
  check("Add(Where(keep, scores, !f32[]{-3e38}), mask)", "zip; where; binary.simd; attention.simd");
  check("Add(Add(scores, mask), mask)", "binary.simd; attention.simd");
  for (const char* unfused :
       {"Where(keep, Add(scores, mask), !f32[]{-2})", "Add(Where(keep, scores, !f32[]{-2}), mask)",
        "Where(keep, scores, !f32[]{2})", "Where(keep, scores, mask)"}) {
    check(unfused, "");
  }
  check_tuned(
      "MatMul(Softmax(Where(!bool[3]{1, 0, 1}, MatMul(f32[4, 2], Transpose(Add(f32[3, 2], !f32[3, 1]{0, nan, "
      "0}))), "
      "!f32[]{-inf})), f32[3, 2])",
      "binary.simd; attention.simd");
}

TEST_CASE("attention takes in a mask for each window") {
  const auto check = [](const std::string& bias, const std::string& mask, const char* kernels) {
    check_tuned(
        "(q: f32[6, 2, 4, 3], k: f32[6, 2, 4, 3], v: f32[6, 2, 4, 5]) { "
        "scores = Add(MatMul(q, Transpose<perm=[0, 1, 3, 2]>(k)), !f32" +
            bias +
            "{random}) "
            "masked = Add(Reshape(scores, !i64[5]{-1, 3, 2, 4, 4}), !f32" +
            mask +
            "{random}) "
            "return MatMul(Softmax(Reshape(masked, !i64[4]{-1, 2, 4, 4})), v) }",
        kernels);
  };
  check("[1, 2, 4, 4]", "[1, 3, 1, 4, 4]", "attention.simd");
  check("[4]", "[1, 1, 2, 1, 4]", "attention.simd");
  check("[6, 2, 4, 4]", "[1, 3, 1, 4, 4]", "");
  check("[1, 2, 4, 4]", "[2, 3, 1, 4, 4]", "");
}

TEST_CASE("attention reads shared heads of keys and values where they lie") {
  const auto repeated = [](const std::string& x, const std::string& axis, const std::string& sizes) {
    return "Reshape(Expand(Unsqueeze(" + x + ", !i64[1]{" + axis + "}), !i64[5]{" + sizes +
           "}), !i64[4]{0, 6, 7, 4})";
  };
  const auto check = [](const std::string& keys, const std::string& values, const char* kernels) {
    check_tuned(
        "(q: f32[2, 6, s, 4], k: f32[2, 2, 7, 4], v: f32[2, 2, 7, 4], w: f32[2, 6, 7, 4]) { "
        "return MatMul(Softmax(MatMul(q, Transpose<perm=[0, 1, 3, 2]>(" +
            keys + "))), " + values + ") }",
        kernels);
  };
  const std::string keys = repeated("k", "2", "1, 1, 3, 1, 1");
  check(keys, repeated("v", "2", "1, 1, 3, 1, 1"), "attention.simd");
  check(keys, "w", "move; attention.simd");
  check(keys, repeated("v", "1", "1, 3, 1, 1, 1"), "move; move; attention.simd");
  check_tuned("Attention<is_causal=1>(f32[2, 6, 5, 4], f32[2, 2, 5, 4], f32[2, 2, 5, 3])", "attention.simd");
  check_tuned("Attention(f32[b, 6, s, 4], f32[b, 1, t, 4], f32[b, 1, t, 3])", "attention.simd");
}

TEST_CASE("attention sees keys that are transposed with their batch and heads merged") {
  const auto check = [](const std::string& heads, const char* kernels) {
    check_tuned(
        "(q: f32[5, 4], k: f32[2, 3, 5, 4], v: f32[5, 2]) { "
        "keys = Transpose<perm=[0, 2, 1]>(Reshape(k, !i64[3]{-1, 5, 4})) "
        "return MatMul(Softmax(MatMul(q, Reshape(keys, !i64[4]{" +
            heads + ", 4, 5}))), v) }",
        kernels);
  };
  check("2, 3", "attention.simd");
  check("3, 2", "transpose.simd; transpose.simd; attention.simd");
}

TEST_CASE("fused attention broadcasts as its parts do") {
  const auto check = [](const std::string& q, const std::string& k, const std::string& mask,
                        const std::string& v) {
    check_tuned(
        "MatMul(Softmax(Add(MatMul(f32" + q + ", Transpose(f32" + k + ")), f32" + mask + ")), f32" + v + ")",
        "attention.simd");
  };
  check("[2, 3, 5, 4]", "[6, 4]", "[5, 1]", "[3, 6, 2]");
  check("[1, 4]", "[1, 4]", "[2, 5, 6]", "[6, 2]");
  check("[5, 4]", "[6, 4]", "[]", "[2, 1, 6, 2]");
  check("[5, 4]", "[0, 4]", "[1]", "[0, 2]");
  check("[5, 0]", "[6, 0]", "[6]", "[6, 2]");
}

TEST_CASE("attention is left alone if its weights are read, or taken along another axis") {
  check_tuned(of_heads("weights = Softmax(scores) return MatMul(weights, values), weights"));
  check_tuned(of_heads("return MatMul(Softmax<axis=2>(scores), values)"));
}

}  // namespace
}  // namespace opkit::test
