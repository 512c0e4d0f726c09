#include "opkit/ops/rules/contents.hpp"

#include <cmath>

#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("integer sizes flow through arithmetic") {
  check_types("Add(Mul(Shape(f32[a, b]), i64[]{2}), i64[2]{0, 1})", "i64[2]{2 * a, 2 * b + 1}");
  check_types("Div(Shape(f32[n]), i64[]{2})", "i64[1]{n // 2}");
  check_types("Mod(Shape(f32[n]), i64[]{4})", "i64[1]{n % 4}");
  check_types("Abs(Neg(Shape(f32[n])))", "i64[1]{n}");
  check_types("Clip(Shape(f32[n]), i64[]{0}, i64[]{8})", "i64[1]{min(n, 8)}");
  check_types("ReduceProd<keepdims=0>(Shape(f32[a, 3, b]))", "i64[]{3 * a * b}");
  check_types("ReduceSum(Add(Shape(f32[a, b]), i64[2, 1]{0, 1}), i64[1]{0})",
              "i64[1, 2]{2 * a + 1, 2 * b + 1}");
  // With n = 3, so rounding down would give -2 and 1.
  check_run("Div(Neg(Shape(f32[n])), i64[]{2})", "i64[1]{-1}");
  check_run("Mod<fmod=1>(Neg(Shape(f32[n])), i64[]{2})", "i64[1]{-1}");
}

TEST_CASE("comparisons of sizes are known where they can be proved") {
  check_types("Equal(Shape(f32[a, b, 3]), i64[3]{-1, 1, 3})", "bool[3]{0, ?, 1}");
  check_types("And(Less(Shape(f32[a, b]), i64[2]{0, 5}), bool[2])", "bool[2]{0, ?}");
  check_types("Where(GreaterOrEqual(Shape(f32[n]), i64[]{0}), Shape(f32[m]), i64[1])", "i64[1]{m}");
}

TEST_CASE("sizes in narrower integers") {
  check_types("Cast<to=i32>(Shape(f32[n]))", "i32[1]{n}");
  check_conditions("Cast<to=i32>(Shape(f32[n]))", "n <= 2147483647");
  check_types("Cast<to=u8>(Shape(f32[n, 300]))", "u8[2]{?, 44}");
  check_types("Cast<to=u64>(Neg(Shape(f32[n, 0])))", "u64[2]{?, 0}");
}

TEST_CASE("sizes in floats") {
  check_types("Cast<to=i64>(Mul(Cast<to=f32>(Shape(f32[n])), f32[]{0.5}))", "i64[1]{n // 2}");
  check_types("Cast<to=i64>(Ceil(Div(Cast<to=f32>(Shape(f32[n])), f32[]{3})))", "i64[1]{(n + 2) // 3}");
  check_types("Cast<to=i64>(Floor(Add(Cast<to=f32>(Shape(f32[n])), f32[]{1.5})))", "i64[1]{n + 1}");
  check_types("Cast<to=i64>(Mul(Cast<to=f32>(Shape(f32[n])), f32[]{0.3}))", "i64[1]{(3 * n) // 10}");
  check_types("Cast<to=i64>(Mul(Cast<to=f32>(Shape(f32[n])), f32[]{0.123456}))", "i64[1]{?}");
  check_types("Cast<to=i64>(Cast<to=f16>(Shape(f32[n])))", "i64[1]{?}");
  check_types("Cast<to=i64>(Sqrt(Cast<to=f32>(Shape(f32[n, 64]))))", "i64[2]{?, 8}");
  check_conditions("Cast<to=f32>(Shape(f32[n]))", "n <= 16777216");
  // The exact product is just below 7, and the f32 one is 7.
  check_run("Cast<to=i64>(Mul(Cast<to=f32>(Shape(f32[10])), f32[]{0.7}))", "i64[1]{7}");
  check_run("Cast<to=i64>(Cast<to=f32>(i64[1]{16777217}))", "i64[1]{16777216}");
}

TEST_CASE("a fraction that stands for an f32 factor rounds as the products do") {
  int followed = 0;
  int wrong = 0;
  for (int hundredths = 1; hundredths <= 200; ++hundredths) {
    const float factor = static_cast<float>(hundredths) / 100;
    for (const ops::Rounding rounding : {ops::Rounding::down, ops::Rounding::up}) {
      const ops::Fraction fraction = ops::fraction_rounding_like(factor, rounding);
      if (!fraction.numerator.is_valid()) continue;
      ++followed;
      for (int size = 0; size < 40000; size += size < 1000 ? 1 : 25) {
        const float product = static_cast<float>(size) * factor;
        const auto expected =
            static_cast<int>(rounding == ops::Rounding::up ? std::ceil(product) : std::floor(product));
        if (ops::Fraction{fraction.numerator * size, fraction.denominator}.rounded(rounding) != expected)
          ++wrong;
      }
    }
  }
  CHECK(followed > 200);
  CHECK(wrong == 0);
}

}  // namespace opkit::test
