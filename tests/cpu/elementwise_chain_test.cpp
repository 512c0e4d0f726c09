// Chains of elementwise ops, against the unfused reference.
#include <string>

#include "support/checks.hpp"

namespace opkit::test::elementwise_chain {

constexpr const char* one_chain = "elementwise_chain.simd";

TEST_CASE("a formula of unary and binary ops is one kernel") {
  check_tuned("(x: f32[n, 19], a: f32[19]) { return Add(x, Mul(Pow(Sin(Mul(a, x)), !f32[]{2}), a)) }",
              one_chain);
  check_tuned("Clip(Sub(Max(f32[n, 3, 7], f32[3, 1]), Tanh(f32[n, 3, 7])), !f32[]{-0.5})", one_chain);
  check_tuned("Div(PRelu(Neg(f32[70]), f32[1]), !f32[]{3})", one_chain);
  check_tuned("Mul(Add(f32[], f32[]), f32[])", one_chain);
  check_tuned("Mul(Add(f32[0, 3], f32[3]), f32[3])");
}

TEST_CASE("a value joins a chain once all of its readers have") {
  check_tuned("(x: f32[n, 19]) { y = Exp(x) return Add(Mul(y, y), Tanh(y)) }", one_chain);
  check_tuned("(x: f32[n, 19]) { y = Exp(x) return Mul(Tanh(y), x), y }", "math.simd; elementwise_chain.simd");
}

TEST_CASE("values that broadcast are computed before the chain") {
  check_tuned("Relu(Mul(f32[n, 19], Exp(f32[19])))", "math.simd; elementwise_chain.simd");
  check_tuned("Mul(f32[n, 40], Exp(f32[n, 1]))", "math.simd; binary.simd");
  // Here that shows only once the sizes are known.
  check_runs("(a: f32[m], b: f32[n]) { return Add(Neg(a), b) }",
             {{"f32[1]{1}; f32[3]{1, 2, 3}", "f32[3]{0, 1, 2}"}, {"f32[2]{1, 2}; f32[1]{5}", "f32[2]{4, 3}"}});
}

TEST_CASE("a formula with too many steps or inputs is cut") {
  std::string steps = "f32[n, 5]";
  std::string inputs = steps;
  for (int k = 0; k < 10; ++k) {
    steps = "Sin(Neg(" + steps + "))";
    inputs = "Add(" + inputs + ", f32[5])";
  }
  check_tuned(steps, "elementwise_chain.simd; elementwise_chain.simd");
  check_tuned(inputs, "elementwise_chain.simd; elementwise_chain.simd");
}

TEST_CASE("one op on many short rows is a chain too") {
  check_tuned("Mul(f32[400, 3], f32[3])", one_chain);
  check_tuned("Sub(f32[400, 1], f32[400, 3])", one_chain);
  check_tuned("Mul(f32[400, 3], f32[400, 3])", "binary.simd");
}

TEST_CASE("a chain leaves a product its epilogue") {
  check_tuned("Exp(Neg(Relu(Add(MatMul(f32[n, 5], !f32[5, 19]{random}), !f32[19]{random}))))",
              "linear.simd; elementwise_chain.simd");
}

}  // namespace opkit::test::elementwise_chain
