// Expected values are those of ONNX Runtime or of ONNX's reference evaluator, or follow from the specification.
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("MatMul") {
  check_types("MatMul(f32[batch, 12, seq, 64], f32[batch, 1, 64, past])", "f32[batch, 12, seq, past]");
  check_types("MatMul(f32[k], f32[n, k, 3])", "f32[n, 3]");
  check_types("MatMul(f32[n, 2, k], f32[k])", "f32[n, 2]");
  check_types("MatMul(f32[3], f32[3])", "f32[]");
  check_conditions("MatMul(f32[2, k], f32[4, 3])", "k == 4");
  check_run("MatMul(f32[2, 1, 1, 2]{0..}, f32[3, 2, 2]{0..})",
            "f32[2, 3, 1, 2]{2, 3, 6, 7, 10, 11, 6, 11, 26, 31, 46, 51}");
  check_run("MatMul(f64[2]{1, -2}, f64[2, 2, 3]{0..})", "f64[2, 3]{-6, -7, -8, -12, -13, -14}");
  check_run("MatMul(i32[2, 2]{1, -2, 3, -4}, i32[2]{5, 6})", "i32[2]{-7, -9}");
  check_run("MatMul(i64[1]{9007199254740993}, i64[1]{-1})", "i64[]{-9007199254740993}");
  check_run("MatMul(i32[2]{65536}, i32[2]{16384})", "i32[]{-2147483648}");
  check_run("MatMul(f16[1, 2]{1, 2}, f16[2, 1]{3, 4})", "f16[1, 1]{11}");
  check_run("MatMul(f32[2, 0]{}, f32[0, 3]{})", "f32[2, 3]{0}");
  check_run("MatMul(f32[0, 2]{}, f32[2, 3]{1})", "f32[0, 3]{}");
  check_error("MatMul(f32[2, 3], f32[4, 5])", "the inner sizes are 3 and 4");
  check_error("MatMul(f32[2, 1, 3], f32[3, 3, 5])", "do not broadcast");
  check_error("MatMul(f32[], f32[1])", "expected rank 1 or more");
  check_error("MatMul@8(i32[1], i32[1])", "is i32, expected one of");
}

TEST_CASE("Gemm") {
  check_types("Gemm<transA=1, transB=1>(f32[k, m], f32[n, k], f32[n])", "f32[m, n]");
  check_types("Gemm@6<broadcast=1>(f32[2, 3], f32[3, 4], f32[4])", "f32[2, 4]");
  check_run("Gemm<alpha=0.5, beta=2.0, transA=1>(f32[3, 2]{0..}, f32[3, 2]{1..}, f32[2, 1]{1, -1})",
            "f32[2, 2]{15, 18, 15.5, 20}");
  check_run("Gemm<transB=1>(f64[2, 3]{0..}, f64[2, 3]{1..}, f64[2]{10, 20})", "f64[2, 2]{18, 37, 36, 82}");
  check_run("Gemm<transA=1, transB=1>(f32[3, 2]{0..}, f32[1, 3]{1..})", "f32[2, 1]{16, 22}");
  check_run("Gemm<beta=0.0>(f32[1, 1]{2}, f32[1, 1]{3}, f32[]{nan})", "f32[1, 1]{6}");
  check_run("Gemm(f32[2, 0]{}, f32[0, 2]{}, f32[]{7})", "f32[2, 2]{7}");
  check_run("Gemm<alpha=-2.0>(i64[1, 1]{9007199254740993}, i64[1, 1]{1}, i64[1]{1})",
            "i64[1, 1]{-18014398509481985}");
  check_run("Gemm<alpha=0.5>(i32[1, 1]{-3}, i32[1, 1]{1})", "i32[1, 1]{-1}");
  check_error("Gemm@10(f32[2, 3], f32[3, 4])", "input 2 (C) is missing");
  check_error("Gemm(f32[2, 3], f32[3, 4], f32[3])", "does not broadcast to [2, 4]");
  check_error("Gemm(f32[1, 2, 3], f32[3, 4])", "expected rank 2");
}

TEST_CASE("Det") {
  check_types("Det(f32[batch, n, n])", "f32[batch]");
  check_run("Det(f32[2, 2, 2]{0, 1, 2, 3, 1, 2, 2, 4})", "f32[2]{-2, 0}");
  check_run("Det(f64[3, 3]{0, -0.6, 0.7, 0.6, -0.1, -0.7, 0.4, -0.3, 0})", "f64[]{0.07}");
  check_run("Det(f32[0, 0]{})", "f32[]{1}");
  check_error("Det(f32[2, 3])", "expected square matrices");
}

}  // namespace opkit::test
