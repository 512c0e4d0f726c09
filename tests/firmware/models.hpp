// Models that between them use every kernel that firmware has.
#pragma once

#include <array>
#include <string_view>

namespace opkit::test::firmware {

inline constexpr std::array float_models{
    R"((x: f32[2, 4, 7, 6]) {
      maps = Conv<pads=[1, 0, 1, 2], strides=[2, 1], group=2>(x, f32[6, 2, 3, 3]{random}, f32[6]{random})
      normed = BatchNormalization(maps, f32[6]{random}, f32[6]{random}, f32[6]{random}, f32[6]{2})
      up = ConvTranspose<strides=[2, 2]>(PRelu(normed, f32[6, 1, 1]{random}), f32[6, 2, 2, 2]{random})
      pooled = AveragePool<kernel_shape=[3, 3], pads=[1, 1, 1, 1], count_include_pad=1>(MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(up))
      rows = Flatten(GlobalAveragePool(InstanceNormalization(pooled, f32[2]{random}, f32[2]{random})))
      logits = Gemm<transB=1, alpha=0.5, beta=2.0>(rows, f32[5, 2]{random}, f32[5]{random})
      return pooled, Softmax(logits), LogSoftmax<axis=0>(logits), ArgMax<axis=1>(logits) })",
    R"((x: f32[3, 5], y: f32[5], n: i32[5]) {
      p = Add(Abs(x), f32[]{0.5})
      a = Sum(Neg(x), Sign(x), Floor(x), Ceil(x), Round(x), Reciprocal(p), Sqrt(p), Exp(x), Log(p), Erf(x))
      b = Sum(Sin(x), Cos(x), Atan(x), Tanh(x), Relu(x), LeakyRelu(x), Elu(x), Sigmoid(x), HardSigmoid(x))
      c = Sum(HardSwish(x), Softplus(x), Gelu(x), Clip(x, f32[]{-0.25}, f32[]{0.5}), Clip(x, _, f32[]{0}), Mish(x))
      d = Sub(Max(Div(x, p), y), Min(Pow(p, y), Mul(x, y)))
      flags = Or(And(Less(x, y), Not(Greater(y, f32[]{0.5}))), Equal(Mul(n, n), i32[]{4}))
      e = Where(flags, Cast<to=f32>(LessOrEqual(x, y)), Cast<to=f32>(Sub(n, Cast<to=i32>(GreaterOrEqual(x, y)))))
      return a, b, c, d, e })",
    R"((x: f32[2, 3, 4], w: f32[4, 3]) {
      left, right = Split<axis=2>(x, i64[2]{1, 3})*2
      joined = Concat<axis=2>(right, f32[2, 3, 0]{0}, left, f32[2, 3, 1]{7})
      back = Slice(Transpose<perm=[2, 0, 1]>(joined), i64[1]{-1}, i64[1]{-9}, i64[1]{0}, i64[1]{-2})
      padded = Pad(Pad<mode="reflect">(x, i64[6]{0, 1, 2, 0, 0, -1}), i64[6]{1, 0, 0, 0, 0, 1}, f32[]{9})
      picked = Gather<axis=1>(x, i64[3]{-1, 0, 2})
      written = ScatterND(x, i64[4, 2]{1, 2, 1, 0, 0, 1, 0, 0}, Tile(Slice(Transpose(w), i64[1]{0}, i64[1]{2}), i64[2]{2, 1}))
      folded = Sum(ReduceSum(x, i64[2]{0, 2}), ReduceMean(x, i64[2]{0, 2}), ReduceProd(x, i64[1]{2}), ReduceMin(x), ReduceMax(x))
      mixed = LayerNormalization(MatMul(x, w), f32[3]{random}, f32[3]{random})
      return back, padded, picked, written, folded, mixed, Identity(w), Identity(mixed), Shape(x) })",
    R"((x: f32[3, 2, 4]) {
      y, h, c = LSTM<hidden_size=3, direction="bidirectional", clip=0.9>(x, f32[2, 12, 4]{random}, f32[2, 12, 3]{random}, f32[2, 24]{random}, i32[2]{3, 2})*3
      g = GRU<hidden_size=2, linear_before_reset=1>(x, f32[1, 6, 4]{random}, f32[1, 6, 2]{random})
      r = RNN<hidden_size=2, activations=["Relu"]>(x, f32[1, 2, 4]{random}, f32[1, 2, 2]{random}, _, _, f32[1, 2, 2]{random})
      return y, h, c, g, r })",
    R"((x: f32[2, 3]) {
      bytes = QuantizeLinear(x, f32[3]{0.01, 0.02, 0.03}, u8[3]{100, 120, 140})
      return bytes, DequantizeLinear(bytes, f32[]{0.5}, u8[]{3}) })",
};

/// Each output is one quantized op away from the inputs, and so at most one step from the reference.
inline constexpr std::array byte_models{
    R"((q: i8[2, 4, 6, 5]) {
      x = DequantizeLinear(q, f32[]{0.02}, i8[]{-3})
      w = DequantizeLinear<axis=0>(i8[4, 2, 3, 2]{-24..}, f32[4]{0.01, 0.02, 0.03, 0.04}, i8[4]{0, 1, -2, 3})
      bias = DequantizeLinear(i32[4]{-900, 0, 50, 700}, f32[]{0.001})
      conv = Conv<group=2, pads=[3, 1, 1, 4], strides=[2, 1], dilations=[1, 2]>(x, w, bias)
      a = QuantizeLinear(Clip(conv, f32[]{-1}, f32[]{6}), f32[]{0.06}, u8[]{90})
      b = QuantizeLinear(AveragePool<kernel_shape=[2, 3], pads=[1, 1, 0, 1]>(x), f32[]{0.015}, i8[]{4})
      c = QuantizeLinear(GlobalAveragePool(x), f32[]{0.005}, i8[]{0})
      d = QuantizeLinear(MaxPool<kernel_shape=[2, 2]>(x), f32[]{0.02}, i8[]{-3})
      e = QuantizeLinear(Pad(x, i64[8]{0, 0, 1, 0, 0, 0, 0, 1}), f32[]{0.02}, i8[]{-3})
      return a, b, c, d, e })",
    R"((p: u8[3, 8], q: i8[8]) {
      x = DequantizeLinear(p, f32[]{0.02}, u8[]{120})
      y = DequantizeLinear(q, f32[]{0.03})
      w = DequantizeLinear(u8[8, 4]{110..}, f32[]{0.01}, u8[]{125})
      v = DequantizeLinear(i8[2, 8]{-7..}, f32[]{0.04})
      a = QuantizeLinear(MatMul(x, w), f32[]{0.02}, i8[]{0})
      b = QuantizeLinear(Relu(Gemm<transB=1>(x, v, f32[2]{1, -0.5})), f32[]{0.02}, u8[]{10})
      c = QuantizeLinear(Add(x, y), f32[]{0.04}, i8[]{5})
      d = QuantizeLinear(Relu(Sub(x, y)), f32[]{0.04}, i8[]{5})
      e = QuantizeLinear(Mul(y, x), f32[]{0.05}, u8[]{128})
      f = QuantizeLinear(Sigmoid(y), f32[]{0.004}, u8[]{0})
      g = QuantizeLinear(Concat<axis=0>(x, x), f32[]{0.03}, i8[]{1})
      return a, b, c, d, e, f, g })",
    R"((q: u8[1, 2, 9]) {
      a = QLinearConv<pads=[2, 1]>(q, f32[]{0.02}, u8[]{128}, i8[3, 2, 4]{-11..}, f32[3]{0.01, 0.02, 0.03}, i8[3]{0}, f32[]{0.02}, u8[]{128}, i32[3]{-800, 0, 900})
      b = QLinearMatMul(q, f32[]{0.02}, u8[]{128}, u8[9, 2]{0..}, f32[]{0.02}, u8[]{8}, f32[]{0.02}, u8[]{128})
      return a, b })",
};

/// Its outputs from 1 on feed its inputs from 1 on. Two of them trade places in each run.
inline constexpr std::string_view streaming_model =
    R"((x: f32[3], total: f32[3], p: f32[3], q: f32[3], last: f32[3]) {
  sum = Add(total, x)
  next_p = Identity(q)
  next_q = Identity(p)
  kept = Identity(x)
  y = Sum(Mul(sum, p), last)
  return y, sum, next_p, next_q, kept })";

}  // namespace opkit::test::firmware
