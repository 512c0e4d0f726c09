// The profiles of two execution providers of ONNX Runtime. docs/profiles.md says where they differ from those.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/support/parse_profile.hpp"

namespace opkit {

struct ProfileText {
  std::string_view name;
  std::string_view text;
};

inline constexpr ProfileText rknpu_profile{"rknpu", R"(profile rknpu

[R01] accept Add, AveragePool, BatchNormalization, Clip, Concat, Conv, DequantizeLinear, Flatten, Gather, Gemm,
  GlobalAveragePool, GlobalMaxPool, LeakyRelu, LRN, MaxPool, Mul, PRelu, QLinearConv, Relu, Reshape, Softmax,
  Squeeze, Sub, Transpose, Unsqueeze

[R02] require *: dtype(in0) in [f32, u8, i32]
[R03] require Add, Mul: dtype(in1) in [f32, u8, i32]
[R04] require Conv: all(written(dilations), it == 1) or all(written(strides), it == 1)
[R05] require Conv: constant(in1)
[R06] require Conv: @group == 1 or dim(in1, 1) == 1
[R07] require Conv: rank(in1) == 4
[R08] reject AveragePool, MaxPool: @count_include_pad == 1
[R09] reject AveragePool, MaxPool: @storage_order == 1
[R10] require AveragePool, MaxPool: @auto_pad == "NOTSET"
[R11] require AveragePool, MaxPool: count(written(kernel_shape)) == 2
[R12] reject AveragePool, MaxPool: @ceil_mode == 1
[R13] require AveragePool, MaxPool: all(written(dilations), it == 1)
[R14] require AveragePool, MaxPool: count(outputs) == 1
[R15] require GlobalAveragePool, GlobalMaxPool: known(rank(in0)) and rank(in0) == 4
[R16] require PRelu: constant(in1)
[R17] require PRelu: shape(in1) == [1]
[R18] require Gemm: @transA == 0 and @transB == 1 and @alpha == 1 and @beta == 1
[R19] require BatchNormalization: count(outputs) == 1
[R20] reject BatchNormalization: any([in1, in2, in3, in4], varying(it))
[R21] reject LRN: written(size) % 2 == 0
[R22] require Reshape: all(consumers(out0), op == "Gemm")
[R23] require Reshape: known(rank(in1)) and rank(in1) == 1
[R24] require Reshape: dim(in1, 0) >= 2
[R25] require Softmax: @axis == 1
[R26] require Flatten: @axis >= 0
[R27] require Flatten: @axis <= rank(in0)
[R28] require Squeeze: all(written(axes), it >= -1)
[R29] require Squeeze: all(written(axes), it < rank(in0))
[R30] require Squeeze: all(written(axes), dim(in0, it) == 1)
[R31] require Unsqueeze: all(written(axes), it >= 0)
[R32] require Unsqueeze: all(written(axes), it < rank(in0) + count(written(axes)))
[R33] require Gather, Concat: @axis >= -rank(in0) and @axis < rank(in0)
[R34] require Concat: @axis < 4
[R35] require Concat: rank(in0) <= 4
)"};

inline constexpr ProfileText openvino_profile{"openvino", R"(profile openvino
versions 2020.4, 2021.1, 2021.2, 2021.3, 2021.4
devices CPU, GPU, MYRIAD
parts connected

[G1] accept Add, And, AveragePool, BatchNormalization, Cast, Clip, Concat, Constant, ConstantOfShape, Conv,
  ConvInteger, ConvTranspose, DepthToSpace, Div, Dropout, Elu, Equal, Erf, Exp, Flatten, Floor, Gather, Gemm,
  GlobalAveragePool, Greater, Identity, InstanceNormalization, LeakyRelu, Less, Log, LRN, LSTM, MatMul,
  MatMulInteger, Max, MaxPool, Mean, Min, Mul, Neg, OneHot, Pad, Pow, PRelu, QLinearMatMul, Reciprocal,
  ReduceMax, ReduceMean, ReduceMin, ReduceSum, Relu, Reshape, Shape, Sigmoid, Slice, Softmax, SpaceToDepth,
  Split, Sqrt, Squeeze, Sub, Sum, Tanh, TopK, Transpose, Unsqueeze
[G1] accept Abs, Asin, Asinh, Atan, GlobalLpPool, HardSigmoid, Not, Selu, Tan on CPU, GPU
[G1] accept ReduceLogSum, ReduceSumSquare on CPU, MYRIAD
[G1] accept Acos, Acosh, ArgMax, ArgMin, Atanh, Cos, Cosh, ReduceProd, Resize, Sign, Sinh, Softsign on CPU
[G1] accept Ceil on GPU
[G1] accept ArgMax, NonMaxSuppression, Not, RoiAlign since 2021.1
[G1] accept NonZero since 2021.1 on CPU, MYRIAD
[G1] accept Upsample since 2021.1 on CPU
[G1] accept Expand, Scatter since 2021.1 on MYRIAD
[G1] accept ArgMin, Ceil, GatherND, Range, Round, ScatterElements, Where since 2021.2 on MYRIAD
[G1] accept GatherElements, Loop, Resize, Tile since 2021.3 on MYRIAD
[G1] accept Ceil, GatherND, Loop, Round, Upsample since 2021.4
[G1] accept DequantizeLinear, QuantizeLinear since 2021.4 on CPU, GPU
[G1] accept Mod in 2020.4, 2021.2

[G2] require *: all(operands, tensor(it) and known(dtype(it)))
[G2] require * in 2020.4: all(operands, dtype(it) in [bool, f32, i32, i64] if fixed(it))
[G2] require * since 2021.1 through 2021.3: all(operands, dtype(it) in [bool, f16, f32, i32, i64] if fixed(it))
[G2] require * since 2021.4: all(operands, dtype(it) in [bool, f16, f32, i8, u8, i32, i64] if fixed(it))
[G2] require * on CPU: all(operands, dtype(it) in [bool, f32, i8, u8, i16, i32, i64] if not fixed(it))
[G2] require * in 2020.4 on GPU: all(operands, dtype(it) in [f32, i32, i64] if not fixed(it))
[G2] require * since 2021.1 through 2021.3 on GPU: all(operands, dtype(it) in [f16, f32, i32, i64] if not fixed(it))
[G2] require * since 2021.4 on GPU: all(operands, dtype(it) in [f16, f32, i8, u8, i32, i64] if not fixed(it))
[G2] require * in 2020.4 on MYRIAD: all(operands, dtype(it) in [bool, f32, i8, u8, i16, i32, i64] if not fixed(it))
[G2] require * since 2021.1 on MYRIAD: all(operands, dtype(it) in [bool, f16, f32, i8, u8, i16, i32, i64] if not fixed(it))

[G3] require *: all(operands, rank(it) >= 1 if not fixed(it))
[G3] waive Cast, Div, Floor, Gather, Min, Mul, Squeeze, Sub, Unsqueeze
[G3] waive Range, Where since 2021.2
[G3] waive Add, ArgMin, Clip, Equal, Greater, Less, Max, Resize since 2021.2 on MYRIAD
[G3] waive Ceil, Loop, ReduceMin, Reshape since 2021.3 on MYRIAD
[G3] waive Ceil, DequantizeLinear, Loop, QuantizeLinear, ReduceMax, ReduceMin since 2021.4

[G4] require *: all(operands, all(shape(it), it != 0 if static(it)) if not fixed(it))
[G4] waive Resize on MYRIAD

[V01] require Abs: dtype(in0) == f32
[V02] require ArgMax, ArgMin: @select_last_index == 0
[V03] require ArgMax, ArgMin: dtype(in0) == f32
[V04] require AveragePool: @ceil_mode == 0
[V05] require AveragePool, MaxPool: rank(in0) in [4, 5]
[V06] reject AveragePool, Conv, ConvTranspose since 2021.1: @auto_pad == ""
[V07] require Clip: dtype(in0) in [f16, f32, f64]
[V08] require Conv, ConvTranspose through 2021.3: count(inputs, varying(it)) <= 1
[V09] require Conv in 2021.4 on MYRIAD: rank(in1) == 4
[V10] reject Conv in 2021.4 on GPU: count(written(kernel_shape)) == 1 and present(in2) and dtype(out0) == f32
[V11] require Conv in 2021.4 on GPU: present(in2) if count(written(kernel_shape)) == 3
[V12] require ConvTranspose in 2021.4 on MYRIAD: count(inputs, varying(it)) <= 1
[V13] reject ConvTranspose in 2021.4 on GPU: count(written(kernel_shape)) == 3
[V14] require ConvTranspose in 2021.4 on GPU: written(pads)[0] == written(pads)[1] if count(written(kernel_shape)) == 1
[V15] require ConvTranspose in 2021.4 on GPU: (written(pads) == [1, 1, 1, 1]
  if count(written(kernel_shape)) == 2 and not present(in2) and has(dilations) and has(pads))
[V16] require ConvTranspose in 2021.2 on MYRIAD: static(dim(in0, 0)) if known(rank(in0))
[V17] reject ConvInteger, MatMulInteger: varying(in2) or varying(in3)
[V18] require And, Equal through 2021.1: all(operands, known(dtype(it)))
[V18] require And, Equal through 2021.1: ([dtype(out0), dtype(in0), dtype(in1)] in [
    [f32, f32, f32], [f32, i8, f32], [f32, f32, i8], [i8, i8, i8], [i32, i32, i32],
    [f32, u8, f32], [f32, f32, u8], [i8, i8, u8], [i8, u8, i8],
    [f32, bool, f32], [f32, f32, bool], [i8, i8, bool], [i8, bool, i8]]
  if not (op == "Equal" and dtype(out0) in [bool, u8] and [dtype(in0), dtype(in1)] in [[i32, i32], [f32, f32]]))
[V19] reject Gather since 2021.1 on GPU: graph_input(in0) and dtype(in1) == i64
[V20] reject Gather, ReduceMax in 2021.4 on GPU: dtype(out0) in [i8, u8]
[V21] require GatherElements since 2021.3: dtype(in0) == dtype(out0)
[V22] require GatherElements since 2021.3: dtype(in0) in [f16, f32]
[V23] reject Identity: graph_input(in0) and graph_output(out0)
[V24] require Loop since 2021.3: constant(in1)
[V25] require MatMul: all(inputs, dtype(it) in [f16, f32])
[V26] reject Max, Mean, Min, Sum through 2021.1: count(inputs, varying(it)) == 1
[V27] reject Max, Mean, Min, Sum since 2021.2 on CPU, GPU: count(inputs, varying(it)) == 1
[V28] reject Max, Min through 2021.1: any(inputs, dtype(it) in [u8, i16])
[V29] require MaxPool through 2021.2: count(outputs) <= 1
[V30] require MaxPool through 2021.2: @ceil_mode == 0
[V31] reject MaxPool: @auto_pad == ""
[V32] reject MaxPool: has(dilations)
[V33] reject MaxPool since 2021.3 on GPU: dtype(out0) == u8
[V34] require Mod in 2020.4, 2021.2: @fmod == 1
[V35] require Mod in 2020.4, 2021.2: all(inputs, dtype(it) == f32)
[V36] reject Neg, Transpose in 2021.4 on GPU: dtype(out0) == i8
[V37] reject NonMaxSuppression since 2021.2: graph_output(out0)
[V38] require Pow through 2021.1: dtype(in0) == dtype(in1)
[V39] require Pow since 2021.2 on GPU: dtype(in0) == dtype(in1)
[V40] reject Pow since 2021.2 on CPU, MYRIAD: [dtype(in0), dtype(in1)] in [[i32, i32], [i64, i64]]
[V41] require PRelu: constant(in1) or any(producer(in1), count(inputs, varying(it)) == 0)
[V42] reject QLinearMatMul: any([in2, in5, in7], varying(it))
[V43] require ReduceMin through 2021.1: dtype(in0) in [f32, i32, u8]
[V44] require ReduceSum since 2021.3: count(written(axes)) >= 1
[V45] require Reshape in 2021.4 on MYRIAD: all(shape(in1), it != 0 if static(it))
[V46] reject Resize through 2021.1: present(in2) or present(in3)
[V47] require Scatter, ScatterElements since 2021.2: @axis >= 0
[V48] require Scatter, ScatterElements since 2021.2 on MYRIAD: dim(in2, 1) <= dim(out0, 1) if rank(in2) == 2
[V49] reject Slice: graph_input(in0) and any([in1, in2, in3], varying(it))
[V50] require Squeeze: has(axes)
[V51] reject TopK in 2020.4: present(in1)
[V52] require Unsqueeze in 2020.4, 2021.2, 2021.3, 2021.4: count(written(axes)) >= 1
[V53] require Unsqueeze in 2020.4, 2021.2, 2021.3, 2021.4: rank(in0) + count(written(axes)) <= 5
[V54] require Upsample since 2021.1: written(scales)[0] == 1 and written(scales)[1] == 1 if count(written(scales)) > 2
[V55] reject Upsample since 2021.1: rank(in0) == 1
[V56] require Upsample since 2021.1: dtype(in0) in [f16, f32, i8]
[V57] reject Where in 2021.2: dtype(in1) in [f16, f32]

# A model of a single node.
[P1] decline Cast, Concat, ConstantOfShape, Dropout, Exp, Expand, EyeLike, GatherND, Identity, Loop,
  NonMaxSuppression, NonZero, Not, OneHot, Pad, QuantizeLinear, Range, ReduceMin, Resize, RoiAlign, Round,
  Shape, Split, Tile, TopK: model_size == 1
[P1] decline Reshape: model_size == 1 and not constant(in1)
[P1] decline Greater, Less on MYRIAD: model_size == 1
[P1] decline Where on MYRIAD: model_size == 1 and dtype(in1) == f32
[P1] decline MaxPool on MYRIAD: model_size == 1 and dtype(out0) not in [f16, f32]

# A part of a model.
[P2] decline *: part_size < 3 and part_size < model_size
[P3] decline Cast, Concat, Gather, Mul, Transpose, Unsqueeze: any(inputs, varying(it) and outside(it)) and part_size < model_size
[P3] decline Div, Sub on MYRIAD: any(inputs, varying(it) and outside(it)) and part_size < model_size
[P3] decline Div, Identity, Sub since 2021.1 on CPU: any(inputs, varying(it) and outside(it)) and part_size < model_size
)"};

inline constexpr std::array builtin_profiles{openvino_profile, rknpu_profile};

inline Result<Profile> builtin_profile(std::string_view name) {
  std::vector<std::string> names;
  for (const ProfileText& builtin : builtin_profiles) {
    if (builtin.name == name) return parse_profile(builtin.text);
    names.emplace_back(builtin.name);
  }
  return detail::support::check_among("profile", name, names);
}

}  // namespace opkit
