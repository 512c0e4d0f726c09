// Elementary functions on vectors. Each reduces its argument to a short interval and evaluates a minimax
// polynomial, fitted by Lawson's iteration with the coefficients rounded to float one at a time.
// Errors are in units in the last place (ULP) of the exact result, and hold on every target. NaN gives NaN.

/// c0 + c1 x + c2 x^2..., by Horner's rule.
template <class... Higher>
OPKIT_ALWAYS_INLINE Floats polynomial([[maybe_unused]] Floats x, float c0, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return broadcast(c0);
  } else {
    return fma(polynomial(x, higher...), x, broadcast(c0));
  }
}

// ln 2 in two parts; the first has so few bits that its product with any exponent is exact.
inline constexpr float ln2_high = 0.693359375F;
inline constexpr float ln2_low = -2.12194440e-4F;
inline constexpr float log2_of_e = std::numbers::log2e_v<float>;

/// exp(x) / 2^n, where n is the integer nearest to x / ln 2.
OPKIT_ALWAYS_INLINE Floats exp_mantissa(Floats x, Floats n) {
  const Floats r = fma(n, broadcast(-ln2_low), fma(n, broadcast(-ln2_high), x));
  return polynomial(r, 1.0F, 1.0F, 0.49999994F, 0.16666521F, 0.041668266F, 0.008368676F, 0.0013820743F);
}

/// Within 1.5 ULP.
OPKIT_ALWAYS_INLINE Floats exp(Floats x) {
  x = clamp(x, broadcast(-104.0F), broadcast(89.0F));  // far enough to round to zero and to infinity
  const Floats n = nearest(x * log2_of_e);
  const Floats half = nearest(n * 0.5F);  // 2^n itself may be out of range
  return scale_by_power_of_two(scale_by_power_of_two(exp_mantissa(x, n), half), n - half);
}

/// A cheaper `exp` for x <= 0. It gives zero below -87, sparing many CPUs the slow path of subnormal numbers.
OPKIT_ALWAYS_INLINE Floats exp_of_negative(Floats x) {
  const Floats lowest = broadcast(-87.0F);
  const Floats bounded = max(lowest, x);
  const Floats n = nearest(bounded * log2_of_e);
  return select(less(x, lowest), Floats{}, scale_by_power_of_two(exp_mantissa(bounded, n), n));
}

/// Within 1.5 ULP.
OPKIT_ALWAYS_INLINE Floats log(Floats x) {
  const Mask subnormal = less(x, broadcast(std::numeric_limits<float>::min()));
  const Bits bits = as_bits(select(subnormal, x * 0x1p23F, x));

  // x = 2^n (1 + f), with 1 + f in [sqrt(1/2), sqrt(2)).
  const Ints exponent = as_ints(bits - as_bits(broadcast(std::numbers::sqrt2_v<float> / 2))) >> mantissa_bits;
  const Floats f = as_floats(bits - (as_bits(exponent) << mantissa_bits)) - 1.0F;
  const Floats n = to_floats(exponent) - select(subnormal, broadcast(mantissa_bits), Floats{});

  const Floats curve = polynomial(f, -0.49999988F, 0.33333325F, -0.25001603F, 0.20002007F, -0.16608667F,
                                  0.14180936F, -0.13245289F, 0.12910962F, -0.07624563F);
  Floats result = fma(n, broadcast(ln2_high), fma(f * f, curve, n * ln2_low) + f);
  result = select(less(x, broadcast(infinity)), result, x);
  result = select(equal(x, Floats{}), broadcast(-infinity), result);
  return select(less(x, Floats{}), broadcast(std::numeric_limits<float>::quiet_NaN()), result);
}

/// Within 3 ULP; zero below -87.
OPKIT_ALWAYS_INLINE Floats sigmoid(Floats x) {
  const Floats decay = exp_of_negative(-abs(x));
  return select(less(x, Floats{}), decay, broadcast(1.0F)) / (1.0F + decay);
}

/// Within 2 ULP.
OPKIT_ALWAYS_INLINE Floats tanh(Floats x) {
  const Floats size = min(broadcast(10.0F), abs(x));  // tanh(10) rounds to 1
  const Floats square = size * size;
  const Floats curve =
      polynomial(square, -0.33333284F, 0.13331486F, -0.053743172F, 0.020649709F, -0.005716203F);
  const Floats near_zero = fma(square * curve, size, size);
  const Floats n = nearest(size * (2 * log2_of_e));
  const Floats far =
      1.0F - 2.0F / fma(exp_mantissa(size + size, n), power_of_two(nearest_ints(n)), broadcast(1.0F));
  return with_sign_of(x, select(less(size, broadcast(0.625F)), near_zero, far));
}

/// Within 2 ULP.
OPKIT_ALWAYS_INLINE Floats erf(Floats x) {
  const Floats size = min(broadcast(4.0F), abs(x));  // erf(4) rounds to 1
  const Floats curve = polynomial(size * size, 0.12837917F, -0.3761263F, 0.11283618F, -0.026855126F,
                                  0.005190734F, -0.00080307614F, 7.920368e-05F);
  const Floats log_of_erfc = polynomial(size, -0.00035370892F, -1.12704F, -0.6382258F, -0.103037156F,
                                        0.021805152F, -0.002939547F, 0.00018556567F);
  const Mask is_near_zero = less(size, broadcast(1.0F));
  return with_sign_of(x, select(is_near_zero, fma(curve, size, size), 1.0F - exp_of_negative(log_of_erfc)));
}

/// log(1 + exp(x)), as max(x, 0) + 2 atanh(z). Within 4 ULP; zero below -87.
OPKIT_ALWAYS_INLINE Floats softplus(Floats x) {
  const Floats decay = exp_of_negative(-abs(x));
  const Floats twice_z = decay / fma(decay, broadcast(0.5F), broadcast(1.0F));
  const Floats square = 0.25F * twice_z * twice_z;
  const Floats curve = polynomial(square, 0.33333206F, 0.20010868F, 0.13999315F, 0.1401335F);
  return max(Floats{}, x) + fma(square * curve, twice_z, twice_z);
}

/// Up to here, `sine_after` reduces its argument without losing bits.
inline constexpr float largest_angle = 8192;

/// sin(size + quarter_turns pi / 2) for a size from 0 to `largest_angle`, within 1.5e-7.
OPKIT_ALWAYS_INLINE Floats sine_after(int quarter_turns, Floats size) {
  const Ints turns = nearest_ints(size * (2 * std::numbers::inv_pi_v<float>));
  const Floats n = to_floats(turns);
  // pi / 2 in four parts. The first three have 11 bits, so their products with n are exact.
  Floats r = fma(n, broadcast(-0x1.92p0F), size);
  r = fma(n, broadcast(-0x1.fb4p-12F), r);
  r = fma(n, broadcast(-0x1.444p-24F), r);
  r = fma(n, broadcast(-0x1.68c234p-39F), r);

  const Floats square = r * r;
  const Floats sine =
      fma(square * polynomial(square, -0.1666666F, 0.008333068F, -0.00019809669F, 2.6057994e-06F), r, r);
  const Floats cosine = polynomial(square, 1.0F, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
  const Bits quadrant = as_bits(turns) + as_bits(broadcast_int(quarter_turns));
  const Floats magnitude = select(equal(to_floats(as_ints(quadrant & 1)), Floats{}), sine, cosine);
  return as_floats(as_bits(magnitude) ^ (quadrant >> 1 << 31));
}

/// Both are for angles up to `largest_angle` either way.
OPKIT_ALWAYS_INLINE Floats sin(Floats x) {
  return as_floats(as_bits(sine_after(0, abs(x))) ^ (as_bits(x) & sign_bit));
}
OPKIT_ALWAYS_INLINE Floats cos(Floats x) { return sine_after(1, abs(x)); }

/// Within 2.5 ULP.
OPKIT_ALWAYS_INLINE Floats atan(Floats x) {
  const Mask is_steep = less(broadcast(1.0F), abs(x));
  const Floats t = select(is_steep, 1.0F / abs(x), abs(x));
  const Floats curve = polynomial(t * t, -0.33333153F, 0.19993769F, -0.14211024F, 0.10665892F, -0.07551989F,
                                  0.04320933F, -0.01636643F, 0.0029203282F);
  const Floats angle = fma(t * t * curve, t, t);
  return with_sign_of(x, select(is_steep, std::numbers::pi_v<float> / 2 - angle, angle));
}

/// Unlike `nearest`, these three take any float and keep the sign of a zero. Ties go to even.
OPKIT_ALWAYS_INLINE Floats round(Floats x) {
  const Floats size = abs(x);
  const Floats excess = select(less(size, broadcast(0x1p22F)), Floats{}, broadcast(0x1p22F));  // of its range
  return select(less(size, broadcast(0x1p23F)), with_sign_of(x, nearest(size - excess) + excess), x);
}
OPKIT_ALWAYS_INLINE Floats floor(Floats x) {
  const Floats whole = round(x);
  return select(less(x, whole), whole - 1.0F, whole);
}
OPKIT_ALWAYS_INLINE Floats ceil(Floats x) { return -floor(-x); }

// What follows serves softmax and the smooth relatives of ReLU, where only the absolute error matters. Working
// in base 2 spares them the exact reduction of the argument, and with it a third of the time.

/// 2^x for x in [-126, 128]; infinite at 128.
OPKIT_ALWAYS_INLINE Floats exp2_in_range(Floats x) {
  const Floats n = nearest(x);
  return scale_by_power_of_two(
      polynomial(x - n, 1.0F, 0.693147F, 0.24022247F, 0.055507112F, 0.009671294F, 0.0013269406F), n);
}

/// exp(x) for x <= 0, within 2e-7. It is zero below -87.4.
OPKIT_ALWAYS_INLINE Floats softmax_term(Floats x) {
  const Floats lowest = broadcast(-126.0F);
  const Floats exponent = x * log2_of_e;
  return select(less(exponent, lowest), Floats{}, exp2_in_range(max(lowest, exponent)));
}

/// x / (1 + 2^exponent).
OPKIT_ALWAYS_INLINE Floats gated(Floats x, Floats exponent) {
  return x / (1.0F + exp2_in_range(clamp(exponent, broadcast(-126.0F), broadcast(128.0F))));
}

/// x sigmoid(slope x). With a slope of 1 or more, this and both GELUs are within 2e-7 max(1, |x|).
OPKIT_ALWAYS_INLINE Floats silu(Floats x, Floats slope) { return gated(x, x * (slope * -log2_of_e)); }

/// x P(X < x) for a standard normal X.
OPKIT_ALWAYS_INLINE Floats gelu(Floats x) {
  const Floats size = min(broadcast(6.0F), abs(x));  // P(X > 6) is 1e-9
  const Floats log2_of_tail = polynomial(size, -1.0F, -1.1511117F, -0.45913583F, -0.052753974F, 0.0074786763F,
                                         -0.00048007467F, -3.6025944e-05F, 6.451665e-06F);
  return fma(-size, exp2_in_range(log2_of_tail), max(Floats{}, x));
}

/// The approximation of GELU by tanh, with (1 + tanh(u)) / 2 as sigmoid(2u).
OPKIT_ALWAYS_INLINE Floats gelu_tanh(Floats x) {
  constexpr auto slope =
      static_cast<float>(-2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi * std::numbers::log2e);
  return gated(x, x * polynomial(x * x, slope, slope * 0.044715F));
}
