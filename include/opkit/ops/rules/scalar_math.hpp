// Arithmetic on the elements of small tensors, as one element type does it. A result is exact, or unknown.
//
// Integers wrap and their division truncates. Known floats are rounded after each step. A symbolic float is
// followed only while no step rounds at all, which rests on an assumption such as `height <= 16777216`.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "opkit/registry/infer_context.hpp"

namespace opkit::ops {

enum class Rounding : std::uint8_t { down, up, toward_zero };

struct Fraction {
  Dim numerator = Dim::invalid();
  Dim denominator = 1;

  /// Invalid unless the denominator is a small power of two, which leaves room in a mantissa for a size.
  static Fraction of(Scalar x, std::int64_t finest = 1024) {
    constexpr double largest = 0x1p31;
    for (std::int64_t parts = 1; parts <= finest; parts *= 2) {
      const double scaled = x.factor * static_cast<double>(parts);
      if (std::fabs(scaled) <= largest && scaled == std::trunc(scaled))
        return {x.count * static_cast<std::int64_t>(scaled), parts};
    }
    return {};
  }

  Dim rounded(Rounding rounding) const {
    if (rounding == Rounding::down) return floor_divide(numerator, denominator);
    if (rounding == Rounding::up) return ceil_divide(numerator, denominator);
    if (denominator == 1) return numerator;
    if (provably_less(denominator, 0)) return Fraction{-numerator, -denominator}.rounded(rounding);
    if (!provably_at_most(0, denominator)) return Dim::invalid();
    return floor_divide(max(numerator, 0), denominator) + ceil_divide(min(numerator, 0), denominator);
  }
};

class ScalarMath {
 public:
  ScalarMath(InferContext& ctx, DType dtype) : ctx_(ctx), dtype_(dtype) {}

  Scalar add(Scalar a, Scalar b) const {
    if (!is_float(dtype_)) return from_integer(a.integer() + b.integer());
    if (a.real() && b.real()) return from_real(*a.real() + *b.real());
    const auto [x, y] = over_one_denominator(a, b);
    return unrounded({x.numerator + y.numerator, x.denominator});
  }

  Scalar subtract(Scalar a, Scalar b) const {
    return is_float(dtype_) ? add(a, negate(b)) : from_integer(a.integer() - b.integer());
  }

  Scalar multiply(Scalar a, Scalar b) const {
    if (!is_float(dtype_)) return from_integer(a.integer() * b.integer());
    if (a.real() && b.real()) return from_real(*a.real() * *b.real());
    const Fraction x = Fraction::of(a);
    const Fraction y = Fraction::of(b);
    if (is_large_constant(x.numerator) || is_large_constant(y.numerator)) return {};
    return unrounded({x.numerator * y.numerator, x.denominator * y.denominator});
  }

  Scalar divide(Scalar a, Scalar b) const {
    if (!is_float(dtype_))
      return from_integer(Fraction{a.integer(), b.integer()}.rounded(Rounding::toward_zero));
    if (!b.real() || *b.real() == 0) return {};
    if (a.real()) return from_real(*a.real() / *b.real());
    int exponent = 0;
    const bool is_power_of_two = std::fabs(std::frexp(*b.real(), &exponent)) == 0.5;
    return is_power_of_two ? multiply(a, {1, 1 / *b.real()}) : Scalar();
  }

  /// With the sign of `b`.
  Scalar modulo(Scalar a, Scalar b) const {
    return is_float(dtype_) ? Scalar() : from_integer(opkit::modulo(a.integer(), b.integer()));
  }

  /// With the sign of `a`.
  Scalar remainder(Scalar a, Scalar b) const {
    if (is_float(dtype_)) return {};
    if (provably_at_most(0, a.integer()) && provably_at_most(0, b.integer())) return modulo(a, b);
    return from_integer(a.integer() - divide(a, b).integer() * b.integer());
  }

  Scalar power(Scalar base, Scalar exponent) const {
    if (!is_float(dtype_)) return exponent.real() == 2.0 ? multiply(base, base) : Scalar();
    if (!base.real() || !exponent.real()) return {};
    // Libraries round powers differently, so only a whole result that the type holds is certain.
    const double result = std::pow(*base.real(), *exponent.real());
    const Scalar stored = from_real(result);
    return result == std::trunc(result) && stored.real() == result ? stored : Scalar();
  }

  Scalar min(Scalar a, Scalar b) const { return choose(a, b, false); }
  Scalar max(Scalar a, Scalar b) const { return choose(a, b, true); }

  Scalar negate(Scalar x) const {
    if (!is_float(dtype_)) return from_integer(-x.integer());
    return x.real() ? from_real(-*x.real()) : Scalar(-x.count, x.factor);
  }

  Scalar abs(Scalar x) const {
    if (is_float(dtype_) && x.real()) return from_real(std::fabs(*x.real()));
    const Dim magnitude = opkit::max(x.count, -x.count);
    return is_float(dtype_) ? Scalar(magnitude, std::fabs(x.factor)) : from_integer(magnitude);
  }

  Scalar sqrt(Scalar x) const { return x.real() ? from_real(std::sqrt(*x.real())) : Scalar(); }

  // These give a boolean.

  Scalar equal(Scalar a, Scalar b) const {
    if (is_float(dtype_) && a.real() && b.real()) return *a.real() == *b.real();
    const auto [x, y] = over_one_denominator(a, b);
    return truth(equals(x.numerator, y.numerator));
  }

  Scalar at_most(Scalar a, Scalar b) const {
    if (is_float(dtype_) && a.real() && b.real()) return *a.real() <= *b.real();
    const auto [x, y] = over_one_denominator(a, b);
    return truth(opkit::at_most(x.numerator, y.numerator));
  }

  Scalar less(Scalar a, Scalar b) const {
    return is_float(dtype_) && a.real() && b.real() ? Scalar(*a.real() < *b.real()) : invert(at_most(b, a));
  }

  Scalar at_least(Scalar a, Scalar b) const { return at_most(b, a); }
  Scalar greater(Scalar a, Scalar b) const { return less(b, a); }
  Scalar invert(Scalar x) const { return truth(equals(x.integer(), 0)); }
  Scalar is_nonzero(Scalar x) const { return invert(equal(x, 0)); }
  Scalar either(Scalar a, Scalar b) const { return invert(both(invert(a), invert(b))); }
  Scalar only_one(Scalar a, Scalar b) const { return invert(equal(invert(a), invert(b))); }

  Scalar both(Scalar a, Scalar b) const {
    if (a.integer() == 0 || b.integer() == 0) return false;
    return a.integer().is_known() && b.integer().is_known() ? Scalar(true) : Scalar();
  }

  // These give what the element type makes of a number.

  Scalar from_integer(Dim number) const {
    if (!number.is_valid()) return {};
    if (is_float(dtype_)) {
      if (!number.is_known()) return unrounded({number, 1});
      // Going through a double would round twice.
      return from_real(dtype_ == DType::f32 ? static_cast<double>(static_cast<float>(number.value()))
                                            : static_cast<double>(number.value()));
    }
    if (dtype_ == DType::boolean) return truth(differs(number, 0));
    if (!dtypes::integers.contains(dtype_)) return {};
    if (!number.is_known()) return fits(number) ? number : Scalar();
    const std::int64_t bits = number.value();
    return scalar_at(TensorView(dtype_, {}, &bits), 0);
  }

  /// For a float type.
  Scalar from_real(double number) const {
    if (!(dtypes::floats | DType::bf16).contains(dtype_)) return {};
    std::uint64_t bits = 0;
    write_real(dtype_, &bits, 0, number);
    return scalar_at(TensorView(dtype_, {}, &bits), 0);
  }

  /// For a float type. Unknown if it might round.
  Scalar unrounded(Fraction x) const {
    if (!x.denominator.is_known() || !fits_mantissa(x.numerator)) return {};
    return {x.numerator, 1 / static_cast<double>(x.denominator.value())};
  }

  /// Whether a float type holds this integer, with `spare_bits` to spare.
  bool fits_mantissa(Dim number, int spare_bits = 0) const {
    if (dtype_ != DType::f32 && dtype_ != DType::f64) return false;
    const std::int64_t limit = std::int64_t{1} << ((dtype_ == DType::f32 ? 24 : 53) - spare_bits);
    return ctx_.assume(opkit::at_most(number, limit)) && ctx_.assume(opkit::at_least(number, -limit));
  }

 private:
  struct Aligned {
    Fraction first;
    Fraction second;
  };

  static Aligned over_one_denominator(Scalar a, Scalar b) {
    const Fraction x = Fraction::of(a);
    const Fraction y = Fraction::of(b);
    const Dim common = opkit::max(x.denominator, y.denominator);
    return {{x.numerator * floor_divide(common, x.denominator), common},
            {y.numerator * floor_divide(common, y.denominator), common}};
  }

  static Scalar truth(const Condition& condition) {
    if (!condition.left.is_valid() || !condition.right.is_valid()) return {};
    const std::optional<bool> holds = decide(condition);
    return holds ? Scalar(*holds) : Scalar();
  }

  /// An ordinary size times this may overflow a mantissa, so nothing may be assumed of the product.
  static bool is_large_constant(Dim number) {
    constexpr std::int64_t largest = 256;
    return number.is_known() && (number.value() > largest || number.value() < -largest);
  }

  /// Ordinary sizes fit in 32 bits. That they fit in fewer, or are not negative, has to be proved.
  bool fits(Dim number) const {
    const bool is_signed = is_signed_integer(dtype_);
    if (!is_signed && !provably_at_most(0, number)) return false;
    if (bits_of(dtype_) == 64) return true;
    const std::int64_t high = (std::int64_t{1} << (bits_of(dtype_) - (is_signed ? 1 : 0))) - 1;
    const auto holds = [&](const Condition& condition) {
      return bits_of(dtype_) == 32 ? ctx_.assume(condition) : decide(condition).value_or(false);
    };
    return holds(opkit::at_most(number, high)) && holds(opkit::at_least(number, -high - 1));
  }

  Scalar choose(Scalar a, Scalar b, bool larger) const {
    if (is_float(dtype_) && a.real() && b.real()) {
      if (std::isunordered(*a.real(), *b.real())) return {};
      return (larger ? *a.real() < *b.real() : *b.real() < *a.real()) ? b : a;
    }
    const auto [x, y] = over_one_denominator(a, b);
    const Dim chosen = larger ? opkit::max(x.numerator, y.numerator) : opkit::min(x.numerator, y.numerator);
    return {chosen, 1 / static_cast<double>(x.denominator.value())};
  }

  InferContext& ctx_;
  DType dtype_;
};

}  // namespace opkit::ops
