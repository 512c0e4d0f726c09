// The grammar of random models: the notation of `support/notation.hpp`, with these additions.
//
//   a|b       one of the alternatives; `#{a|b}` within a line
//   &rule     a new draw from the rule
//   $rule     the same draw throughout one motif
//   ~{a}      `a` for each spatial axis of x, with commas between
//   ={2*3/2}  the value of a product
//
// `Generator` supplies `x` (the value that a motif reads), its `rank`, size `c` on axis 1 and size `d`
// on the last; `twin` (a value of the same type), `spread` (a shape that broadcasts to it), `axis`, `perm`, and
// `g` and `heads` (divisors of `c` and `d`).
#pragma once

#include <string_view>

namespace opkit::test {

struct Rule {
  std::string_view name;
  std::string_view text;
};

// Weights shrink with their depth and epsilons are large, so that rounding errors stay small along a chain.
// clang-format off
inline constexpr Rule grammar[] = {
  {"image_input", "f32[&batch, &width, #{&side, &side|&side, &side|h, w|h, 6|&side|t|#{3|4}, 5, &side}]"},
  {"large_input", "f32[#{1|2|n}, #{3|8|17}, #{67|96}, #{90|101}]"},
  {"tokens_input", "f32[#{&batch, |&batch, |&batch, 2, |}#{t|t|1|5|19|0}, &width]"},
  {"batch", "1|1|1|2|3|n|n"},
  {"width", "1|2|3|4|6|8|12|16|17|24|33|48"},
  {"side", "1|2|3|4|5|7|8|9|13|16"},
  {"m", "&width"},
  {"k", "1|1|2|3|3|3|5|7"},
  {"data", "{random}|{random}|{random}|{random}|{random}|"},
  {"scalar", "f32[#{||1|1, 1}]{#{0.5|2|-1|0|1|3}}"},
  {"flag", "0|1"},

  {"image", "&conv|&conv|&conv|&block|&block|&pool|&pool|&image_op|&image_op|&arithmetic|&activation|&any"},
  {"large", "&wide_conv|&wide_conv|&wide_conv|&depthwise|&depthwise|&pool|&activation|Add(&same, $twin)"},
  {"tokens", "&linear|&linear|&attention|&norm|&recurrent|&arithmetic|&activation|&any"},

  {"pads", "|, pads=[~{$half}, ~{$half}]|, pads=[~{$half}, ~{$half}]|, pads=[~{#{0|1|2|4}}, ~{#{0|1|2}}]"
           "|, auto_pad=\"#{SAME_UPPER|SAME_LOWER|VALID}\""},
  {"half", "={$k/2}"},
  {"window", "strides=[#{~{1}|~{1}|~{2}|~{#{1|2|3}}}]#{|||, dilations=[~{#{1|2|3}}]}&pads"},
  {"taps", "~{$k}|~{$k}|~{&k}"},
  {"bias", "|, f32[$m]&data"},
  {"conv", "&dense|&dense|&depthwise"
           "|Conv<group=$g, &window>($x, Div(f32[={$g*$few}, ={$c/$g}, &taps]&data, f32[]{$k}))"
           "|ConvTranspose<&window#{|, output_padding=[~{&flag}]}>($x, Div(f32[$c, $m, &taps]&data, f32[]{$c})&bias)"
           "|ConvTranspose<group=$g, &window>($x, Div(f32[$c, $few, &taps]&data, f32[]{$k}))"},
  {"few", "1|1|2|3|5"},
  {"dense", "Conv<&window>($x, Div(f32[$m, $c, &taps]&data, Sqrt(f32[]{={$c*$k*$k}}))&bias)"},
  {"wide_conv", "Conv<&window>($x, Div(f32[#{16|24|33}, $c, ~{#{1|1|3}}]{random}, Sqrt(f32[]{$c})))"},
  {"depthwise", "Conv<group=$c, &window>($x, Div(f32[$c, 1, &taps]&data, f32[]{$k})#{|, f32[$c]&data})"},
  {"same", "Conv<auto_pad=\"SAME_UPPER\">($x, Div(f32[$c, $c, ~{#{1|$k|3}}]{random}, f32[]{$c})#{|, f32[$c]&data})"},
  {"branch", "$x|$twin|&same|&same|Relu(&same)|Add(&same, $twin)|MaxPool<kernel_shape=[~{3}], pads=[~{1}, ~{1}]>($x)"},
  {"block", "#{Add|Add|Sum|Sub|Mul}(&branch, &branch)|Concat<axis=#{1|1|1|&axis}>(&branch, &branch#{|, &branch})"
            "|Mul($x, Sigmoid(Conv(GlobalAveragePool($x), f32[$c, $c, ~{1}]{random})))"
            "|Conv(Mul($x, Sigmoid(GlobalMaxPool($x))), f32[$few, $c, ~{1}]{random})"
            "|Reshape(Transpose<perm=[0, 2, 1, 3, 4]>(Reshape($x, Concat<axis=0>(Shape<end=1>($x), "
              "i64[2]{$g, ={$c/$g}}, Shape<start=2>($x)))), Shape($x))"},
  {"pool", "MaxPool<kernel_shape=[~{$k}], ceil_mode=&flag, strides=[~{#{1|2|3}}], pads=[~{#{0|$half}}, ~{$half}]>($x)"
           "|Max(MaxPool<kernel_shape=[&taps], ceil_mode=&flag, &window>($x), f32[]{-9})|Global#{Average|Max}Pool($x)"
           "|AveragePool<kernel_shape=[&taps], ceil_mode=&flag, count_include_pad=&flag, &window>($x)"},
  {"row_c", "f32[$c]{random}"},
  {"image_op", "BatchNormalization($x, f32[$c]&data, &row_c, &row_c, Exp(&row_c))"
               "|BatchNormalization($x, &row_c, &row_c, &row_c, Exp(&row_c))"
               "|InstanceNormalization<epsilon=0.1>($x, &row_c, &row_c)"
               "|GroupNormalization<epsilon=0.1, num_groups=$g>($x, &row_c, &row_c)"
               "|#{Mul|Add|Sub|PRelu}($x, f32[$c, ~{1}]&data)|#{Mul|Add|Sub}(f32[1, $c, ~{1}]&data, $x)"
               "|Pad#{|||<mode=\"edge\">}($x, i64[={2*$rank}]{0, #{0|0|1}, ~{&amount}, 0, 0, ~{&amount}}#{||, f32[]{&flag}})"
               "|Resize<mode=\"#{nearest|linear|cubic}\">($x, _, f32[$rank]{1, #{1|1|2}, ~{#{2|2|0.5|1.5}}})"
               "|#{DepthToSpace|SpaceToDepth}<blocksize=2>($x)|Flatten($x)"
               "|Transpose<perm=[0, 2, 1]>(Reshape($x, i64[3]{0, #{0|$c}, -1}))"},
  {"amount", "0|1|1|2|-1"},

  {"matrix", "Div(f32[$d, $m]&data, Sqrt(f32[]{$d}))"},
  {"square", "MatMul($x, Div(f32[$d, $d]{random}, Sqrt(f32[]{$d})))"},
  {"linear", "MatMul($x, &matrix)|Add(MatMul($x, &matrix), f32[$m]&data)|Add(&square, #{$twin|$x|&square})"
             "|MatMul($x, Transpose(&matrix))|MatMul($x, f32[#{|1, |2, |2, 1, }$d#{|, $m}]&data)"
             "|MatMul(f32[$m, $c]&data, $x)|MatMul($x, Transpose<perm=[&perm]>($twin))"
             "|Gemm<&scales>(Flatten<axis=-1>($x), &matrix&addend)"
             "|Gemm<transB=1, &scales>(Flatten<axis=-1>($x), f32[$m, $d]&data&addend)"
             "|Gemm<transA=1, transB=&flag, &scales>($x, $twin#{|, &scalar})"},
  {"scales", "alpha=#{1.0|1.0|0.5|0.0}, beta=#{1.0|1.0|-2.0|0.0}"},
  {"addend", "|, f32[#{$m|1, $m|1|}]&data|, MatMul(Flatten<axis=-1>($x), f32[$d, #{1|$m}]{random})"},
  {"split", "Reshape(#{&square|$x|$twin}, i64[4]{0, 0, $heads, ={$d/$heads}})"},
  {"headed", "Transpose<perm=[0, 2, 1, 3]>(&split)"},
  {"scores", "MatMul(#{&headed|Mul(&headed, &scalar)}, Transpose<perm=[0, 2, 3, 1]>(&split))"},
  {"scaled", "&scores|Div(&scores, f32[]{4})|Mul(&scalar, &scores)"},
  {"mask", "&scalar|f32[#{|1, |2, 1, 1, }$heads, 1, 1]&data|Unsqueeze(ReduceMax<keepdims=0>($x, i64[1]{2}), i64[2]{1, #{2|3}})"
           "|Trilu(Expand(f32[]{#{-inf|-10000}}, Gather(Shape($x), i64[2]{1, 1})), i64[]{1})"},
  {"mixed", "MatMul(Softmax(#{&scaled|Add(&scaled, &mask)|Add(&mask, &scaled)}), &headed)"},
  {"attention", "&mixed|Reshape(Transpose<perm=[0, 2, 1, 3]>(&mixed), Shape($x))|Transpose<perm=[&order]>(&mixed)"
                "|MatMul(Softmax(MatMul(#{$x|f32[3, $d]{random}}, Transpose<perm=[0, 2, 1]>($twin))), #{$x|ReduceMax($x, i64[1]{0})})"
                "|Attention<q_num_heads=$heads, kv_num_heads=$heads, is_causal=&flag>($x, &square, $twin)"},
  {"order", "1, 0, 2, 3|2, 0, 1, 3|0, 1, 3, 2"},
  {"along", "i64[1]{#{-1|-1|-1|&axis}}"},
  {"centered", "Sub($x, ReduceMean($x, $along))|$x"},
  {"deviation", "Sqrt(Add(ReduceMean(Pow($centered, f32[]{2}), $along), f32[]{0.1}))"},
  {"normal", "Div($centered, &deviation)|Mul($centered, Reciprocal(&deviation))"
             "|#{Layer|RMS}Normalization<epsilon=0.1, axis=#{-1|&axis}>($x, f32[#{$d|$d|1|&spread}]&data)"},
  {"norm", "&normal|Mul(&normal, f32[$d]&data)|Add(Mul(f32[$d]{random}, &normal), f32[#{$d|&spread}]&data)"},
  {"ways", "1|2"},
  {"recurrent", "&lstm|&gru|RNN<&cell>($x, f32[$ways, $m, $d]&data, Div(f32[$ways, $m, $m]&data, f32[]{$m}))"},
  {"cell", "hidden_size=$m, layout=$flag, direction=\"#{forward|reverse|bidirectional|bidirectional}\"#{||, clip=0.5}"},
  {"lengths", "_|_|Expand(i32[]{#{0|1|2}}, Gather(Shape($x), Sub(i64[1]{1}, i64[1]{$flag})))"},
  {"lstm", "LSTM<&cell#{||, input_forget=1}>($x, f32[$ways, ={4*$m}, $d]&data, Div(f32[$ways, ={4*$m}, $m]&data, f32[]{$m}), "
           "#{_|f32[$ways, ={8*$m}]&data}, &lengths#{||, _, _, f32[$ways, ={3*$m}]{random}})"},
  {"gru", "GRU<&cell, linear_before_reset=&flag>($x, f32[$ways, ={3*$m}, $d]&data, "
          "Div(f32[$ways, ={3*$m}, $m]&data, f32[]{$m}), #{_|f32[$ways, ={6*$m}]&data}, &lengths)"},

  // Scales are powers of two, so integer and float arithmetic are both exact, and round alike. A bias is a whole
  // number of the largest step of a sum, since integer kernels round it to that.
  // No volumes: their quantized convolutions run in floats, which may round a tie the other way.
  {"quantized_input", "f32[&batch, &width, #{&side, &side|&side, &side|h, w|h, 6|&side|t}]"},
  {"grid", "f32[]{#{0.03125|0.0625|0.25}}#{, u8[]{#{0|128|7|255}}|, u8[]{128}|, i8[]{#{0|-128|5}}|}"},
  {"in_grid", "&grid"},
  {"twin_grid", "&grid"},
  {"q", "DequantizeLinear(QuantizeLinear($x, $in_grid), $in_grid)"},
  {"q_twin", "DequantizeLinear(QuantizeLinear($twin, $twin_grid), $twin_grid)"},
  {"weight_grid", "f32[]{0.0078125}, #{i8[]{0}|i8[]{0}|i8[]{3}|u8[]{128}|u8[]{100}}"},
  {"q_bias", "|, DequantizeLinear(i32[$m]{-9..}, f32[]{#{0.001953125|0.00390625}})"},
  {"q_product", "Conv<&window>(&q, DequantizeLinear(QuantizeLinear(f32[$m, $c, &taps]&data, $weight_grid), $weight_grid)&q_bias)"
                "|Conv<&window>(&q, DequantizeLinear<axis=0>(i8[$m, $c, &taps]{random}, f32[$m]{0.0078125})&q_bias)"
                "|Conv<group=$g, &window>(&q, DequantizeLinear(QuantizeLinear(f32[$c, ={$c/$g}, &taps]{random}, $weight_grid), $weight_grid))"
                "|Conv<group=$c, &window>(&q, DequantizeLinear(QuantizeLinear(f32[$c, 1, &taps]{random}, $weight_grid), $weight_grid))"
                "|MatMul(&q, DequantizeLinear(QuantizeLinear(f32[$d, $m]&data, $weight_grid), $weight_grid))"
                "|Gemm<transB=1>(Flatten<axis=-1>(&q), DequantizeLinear<axis=0>(i8[$m, $d]{random}, f32[$m]{0.0078125})&q_bias)"},
  {"q_op", "&q_product|&q_product|&q_product|Relu(&q_product)|Clip(&q_product, f32[]{-0.5}, f32[]{1})|#{Add|Mul}(&q, &q_twin)"
           "|Concat<axis=&axis>(&q, &q_twin)|MaxPool<kernel_shape=[~{2}], strides=[~{#{1|2}}]>(&q)"
           "|AveragePool<kernel_shape=[~{2}]>(&q)|Transpose<perm=[&perm]>(&q)"},
  {"quantized", "DequantizeLinear(QuantizeLinear(&q_op, $grid), $grid)|DequantizeLinear(QuantizeLinear(&q_op, $grid), $grid)|&q_op"},

  {"operand", "$twin|$twin|$x|&scalar|f32[&spread]&data|f32[&spread]&data|f32[$d]&data|ReduceMean($twin, i64[1]{&axis})"},
  {"binary", "Add|Add|Mul|Mul|Sub|Max|Min|Sum|Mean"},
  {"arithmetic", "&binary($x, &operand)|&binary(&operand, $x)|Div($x, Exp(Tanh(&operand)))|Sum($x, &operand, &operand)"
                 "|PRelu($x, &operand)|Where(Less(f32[&spread]{random}, f32[]{0}), $x, &operand)"},
  {"activation", "#{Relu|Relu|Sigmoid|Tanh|HardSwish|HardSigmoid|LeakyRelu|Elu|Gelu|Softplus|Erf|Abs|Neg|Identity}($x)"
                 "|Clip($x, #{_|f32[]{0}|f32[]{1}}, #{_|f32[]{6}|f32[]{0.5}})|Mul($x, #{Sigmoid|HardSigmoid}(#{$x|$twin}))"
                 "|Mul(Mul($x, #{f32[]{0.5}|&scalar}), Add(Erf(Div($x, f32[]{1.4142135})), f32[]{1}))"
                 "|Div(Mul($x, Clip(Add($x, f32[]{3}), f32[]{0}, f32[]{6})), f32[]{6})"},
  {"any", "#{Softmax|LogSoftmax}<axis=&axis>($x)|Transpose<perm=[&perm]>($x)|Transpose<perm=[&perm]>($x)"
          "|Reduce#{Mean|Sum|Max|L2}<keepdims=&flag>($x#{|, i64[1]{&axis}|, i64[2]{&axis, &axis}|, i64[2]{-1, -2}})"
          "|Slice($x, i64[1]{#{0|1|-2}}, i64[1]{#{1|-1|99|-99}}#{|, i64[1]{&axis}|, i64[1]{&axis}, i64[1]{#{2|-1}}})"
          "|Split<axis=&axis, num_outputs=2>($x)|Concat<axis=&axis>($x, $twin)|Gather<axis=&axis>($x, i64[#{|2}]{#{0|-1}})"
          "|Unsqueeze($x, i64[1]{&axis})|Squeeze($x, i64[1]{&axis})|Reshape($x, i64[3]{0, #{0|-1|1}, #{-1|$d}})"
          "|Cast<to=f32>(Cast<to=f64>($x))|Expand(ReduceSum($x, i64[1]{&axis}), Shape($twin))"
          "|If<then_branch={ return &activation }, else_branch={ return &arithmetic }>(Less(Size($x), i64[]{200}))"
          "|Loop<body=(i, go, s) { return go, Tanh(Add(s, &operand)) }>(i64[]{#{0|1|3}}, _, $x)"},
};
// clang-format on

}  // namespace opkit::test
