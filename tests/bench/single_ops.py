"""Writes a case folder for each common op, at a size that a real model would have, for `peers.py` to time.

    python tests/bench/single_ops.py /tmp/ops && python tests/bench/peers.py build/release/bin/opkit /tmp/ops/*
"""
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

RANDOM = np.random.default_rng(0)
IMAGE = (1, 64, 56, 56)
TOKENS = (1, 128, 768)


def floats(*shape):
    return RANDOM.uniform(0.1, 1, shape).astype(np.float32)


def indices(limit, *shape):
    return RANDOM.integers(0, limit, shape)


def flags(*shape):
    return RANDOM.random(shape) < 0.5


def case(name, inputs, constants=(), outputs=1, **attributes):
    """The op's name is the part of `name` before any underscore. A constant of None is an absent input."""
    return name, inputs, [None if c is None else np.asarray(c) for c in constants], outputs, attributes


def cases():
    x, image, f32 = floats(*TOKENS), floats(*IMAGE), np.float32
    for op in ("Relu Sigmoid Tanh Erf Exp Log Sqrt Sin Cos Atan Floor Round Sign Softplus Softsign Mish Selu Celu "
               "Gelu IsNaN Softmax LogSoftmax LpNormalization Trilu").split():
        yield case(op, [x])
    for op in "Add Div Max Equal Less Pow".split():
        yield case(op, [x, floats(*TOKENS)])
    for op in "ReduceSum ReduceMax ReduceL2 ReduceSumSquare ReduceProd ReduceLogSumExp".split():
        yield case(op, [x], [[-1]])
    for exponent in (0.5, 3, 1.7):
        yield case(f"Pow_{exponent}", [x], [f32(exponent)])
    for mode in ("nearest", "linear", "cubic"):
        yield case(f"Resize_{mode}", [image], [None, f32([1, 1, 2, 2])], mode=mode)
    for mode in ("constant", "reflect"):
        yield case(f"Pad_{mode}", [image], [[0, 0, 1, 1] * 2], mode=mode)
    for name, source, to in (("from_f16", x.astype(np.float16), TensorProto.FLOAT),
                             ("from_u8", indices(256, *IMAGE).astype(np.uint8), TensorProto.FLOAT),
                             ("from_i64", indices(256, *TOKENS), TensorProto.FLOAT),
                             ("from_bool", flags(*TOKENS), TensorProto.FLOAT),
                             ("to_f16", x, TensorProto.FLOAT16), ("to_i32", x, TensorProto.INT32),
                             ("to_i64", x, TensorProto.INT64), ("to_bool", x, TensorProto.BOOL),
                             ("i64_to_i32", indices(256, *TOKENS), TensorProto.INT32),
                             ("i64_to_bool", indices(2, *TOKENS), TensorProto.BOOL),
                             ("bool_to_i64", flags(*TOKENS), TensorProto.INT64)):
        yield case(f"Cast_{name}", [source], to=to)
    yield case("Add_i64", [indices(9, *TOKENS), indices(9, *TOKENS)])
    yield case("Add_i32_bias", [indices(9, *TOKENS).astype(np.int32)], [indices(9, 768).astype(np.int32)])
    yield case("Add_f16", [x.astype(np.float16)] * 2)
    yield case("Equal_i64", [indices(9, *TOKENS)], [0])
    yield case("Where_mask", [np.tri(128, dtype=bool), floats(12, 128, 128)], [f32(-1e9)])
    yield case("Mul_short_rows", [floats(20000, 4)], [floats(4)])
    yield case("Greater_scalar", [x], [f32(0.5)])
    yield case("And", [flags(*TOKENS), flags(*TOKENS)])
    yield case("Not", [flags(*TOKENS)])
    yield case("Where", [flags(*TOKENS), x], [f32(0)])
    yield case("PRelu", [image], [floats(64, 1, 1)])
    yield case("ReduceSum_short_rows", [floats(50000, 2)], [[-1]])
    yield case("ReduceMean_apart", [floats(8, 64, 200)], [[0, 2]])
    yield case("Softmax_short_rows", [floats(20000, 2)])
    yield case("ArgMax", [floats(16, 32000)], axis=1)
    yield case("ArgMax_channels", [image], axis=1)
    yield case("ArgMax_classes", [floats(2100, 80)], axis=1)
    yield case("Softmax_channels", [floats(1, 21, 64, 64)], axis=1)
    yield case("ReduceSum_i64", [indices(9, *TOKENS)], [[-1]])
    yield case("TopK_sort", [floats(8400)], [[1000]], outputs=2)
    yield case("TopK_experts", [floats(1024, 64)], [[2]], outputs=2)
    yield case("TopK", [floats(4, 32000)], [[50]], outputs=2)
    yield case("CumSum", [x], [2])
    yield case("NonZero", [flags(300, 300)])
    yield case("Gather", [floats(2000, 384), indices(2000, 256)])
    yield case("Gather_columns", [x, indices(768, 384)], axis=2)
    yield case("GatherElements", [x, indices(768, *TOKENS)], axis=2)
    yield case("GatherND", [floats(300, 300), indices(300, 20000, 2)])
    yield case("ScatterND", [floats(300, 300), np.argwhere(flags(300, 300)[:50] | True), floats(15000)])
    yield case("ScatterElements", [x, np.argsort(x), x], axis=2)
    yield case("OneHot", [indices(100, 1000)], [100, f32([0, 1])])
    yield case("Tile", [floats(1, 128, 64)], [[12, 1, 1]])
    yield case("RandomNormalLike", [x], mean=1.0, scale=1e-9)  # so that the engines agree
    yield case("Transpose_heads", [floats(1, 256, 12, 32)], perm=[0, 2, 1, 3])
    yield case("Transpose_bytes", [indices(256, 1, 224, 224, 3).astype(np.uint8)], perm=[0, 3, 1, 2])
    yield case("Transpose_colours", [floats(1, 224, 224, 3)], perm=[0, 3, 1, 2])
    yield case("Concat_short_rows", [floats(20000, 2), floats(20000, 3)], axis=1)
    yield case("Transpose", [image], perm=[0, 2, 3, 1])
    yield case("Transpose_pairs", [floats(62, 513, 2)], perm=[1, 0, 2])
    yield case("Slice_strided", [image], [[0, 0], [56, 56], [2, 3], [2, 2]])
    yield case("Concat", [x, x], axis=2)
    yield case("Split", [x], outputs=3, axis=2, num_outputs=3)
    yield case("Expand", [floats(1, 128, 1)], [TOKENS])
    yield case("DepthToSpace", [image], blocksize=2)
    yield case("BatchNormalization", [image], [floats(64)] * 4)
    yield case("InstanceNormalization", [image], [floats(64)] * 2)
    yield case("LayerNormalization", [x], [floats(768)] * 2)
    yield case("LayerNormalization_short_rows", [floats(3136, 32)], [floats(32)] * 2)
    yield case("QuantizeLinear", [x], [f32(0.01), np.uint8(3)])
    yield case("DequantizeLinear", [indices(256, *TOKENS).astype(np.uint8)], [f32(0.01), np.uint8(3)])
    yield case("DynamicQuantizeLinear", [x], outputs=3)
    yield case("STFT", [floats(1, 16000, 1)], [160, floats(400)])
    yield case("NonMaxSuppression", [floats(1, 2000, 4), floats(1, 4, 2000)], [[100], f32([0.5]), f32([0.5])])
    yield case("RoiAlign", [image, np.sort(floats(20, 4) * 56), np.zeros(20, np.int64)], output_height=7,
               output_width=7, sampling_ratio=2)
    yield case("LRN", [image], size=5)
    yield case("GlobalAveragePool", [image])
    yield case("GlobalMaxPool", [image])
    yield case("MaxPool", [image], kernel_shape=[3, 3], strides=[2, 2])
    yield case("AveragePool", [image], kernel_shape=[2, 2], strides=[2, 2])
    yield case("ConvTranspose", [image], [floats(64, 32, 4, 4)], strides=[2, 2], pads=[1] * 4)
    yield case("Conv_signal", [floats(1, 64, 4000)], [floats(64, 64, 7)], dilations=[3], pads=[9, 9])
    yield case("Conv_1x7", [floats(1, 128, 17, 17)], [floats(128, 128, 1, 7)], pads=[0, 3, 0, 3])
    yield case("Conv_one_filter", [image], [floats(1, 64, 3, 3)], pads=[1] * 4)
    yield case("Conv_dilated_depthwise", [floats(1, 256, 33, 33)], [floats(256, 1, 3, 3)], group=256,
               dilations=[12, 12], pads=[12] * 4)
    yield case("Conv_depthwise_signal", [floats(1, 256, 200)], [floats(256, 1, 31)], group=256, pads=[15, 15])
    for rows in (1, 64):
        yield case(f"MatMulNBits_{rows}", [floats(rows, 2048)],
                   [indices(256, 2048, 64, 16).astype(np.uint8), floats(2048, 64)],
                   domain="com.microsoft", K=2048, N=2048, bits=4, block_size=32)
    yield case("GridSample", [image, floats(1, 56, 56, 2)])
    yield case("GridSample_colours", [floats(1, 3, 128, 128), floats(1, 128, 128, 2)])
    yield case("Einsum", [floats(12, 128, 64), floats(12, 128, 64)], equation="hid,hjd->hij")
    yield case("GRU", [floats(50, 1, 128)], [floats(1, 384, 128) / 128] * 2, hidden_size=128)
    for size in (32, 256):
        signal = floats(50, 1, size)
        yield case(f"LSTM_{size}", [signal], [(floats(1, 4 * size, size) - 0.55) / 8] * 2, hidden_size=size)
        levels = (indices(127, 1, size, 4 * size) - 63).astype(np.int8)  # wider ones saturate ONNX Runtime's sums
        yield case(f"DynamicQuantizeLSTM_{size}", [signal],
                   [levels, levels, *[None] * 5, *[f32([0.0005]), np.int8([0])] * 2],
                   domain="com.microsoft", hidden_size=size)


def write(folder, name, inputs, constants, outputs, attributes):
    names = [f"x{k}" for k in range(len(inputs))]
    weights = {f"c{k}": tensor for k, tensor in enumerate(constants)}
    operands = names + ["" if tensor is None else key for key, tensor in weights.items()]
    results = [f"y{k}" for k in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(name.split("_")[0], operands, results, **attributes)], name,
        [helper.make_tensor_value_info(key, helper.np_dtype_to_tensor_dtype(tensor.dtype), tensor.shape)
         for key, tensor in zip(names, inputs)],
        [helper.make_empty_tensor_value_info(key) for key in results],
        [numpy_helper.from_array(tensor, key) for key, tensor in weights.items() if tensor is not None])
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, ir_version=10, opset_imports=opsets)
    data = folder / name / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    onnx.save(onnx.shape_inference.infer_shapes(model), folder / name / "model.onnx")
    for k, tensor in enumerate(inputs):
        onnx.save_tensor(numpy_helper.from_array(tensor), data / f"input_{k}.pb")


if __name__ == "__main__":
    for fields in cases():
        write(Path(sys.argv[1]), *fields)
