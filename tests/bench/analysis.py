"""Times opkit's analysis beside its peers, in turns, on the same models.

    python tests/bench/analysis.py build/release/bin/bench_analysis MODEL...

Needs onnx, onnxruntime and sympy; onnx-shape-inference is timed if it is installed. Weights are removed first, since
ONNX's inference would otherwise spend its time copying them.
"""
import contextlib
import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnx
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

PEERS = {"onnx": lambda model: onnx.shape_inference.infer_shapes(model, data_prop=True),
         "onnxruntime": SymbolicShapeInference.infer_shapes}
with contextlib.suppress(ImportError):
    import onnx_ir
    from onnx_shape_inference import infer_symbolic_shapes
    PEERS["onnx-shape-inference"] = lambda model: infer_symbolic_shapes(onnx_ir.from_proto(model))


def bare_graph(path):
    """The model with no declared inner shapes, and its large weights turned into inputs."""
    model = onnx.load(path)
    graph = model.graph
    del graph.value_info[:]
    for tensor in [t for t in graph.initializer if t.ByteSize() > 1024]:
        if all(tensor.name != i.name for i in graph.input):
            graph.input.append(onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
        graph.initializer.remove(tensor)
    return model


def least_microseconds(infer, model):
    """None if the peer gives up on the model."""
    times, end = [], time.perf_counter() + 0.1
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        try:
            infer(model)
        except Exception:
            return None
        times.append(1e6 * (time.perf_counter() - start))
    return min(times)


def main(binary, paths):
    ratios = {peer: [] for peer in PEERS}
    print(f"{'microseconds a node':24}{'opkit':>8}" + "".join(f"{peer:>22}" for peer in PEERS))
    for path in paths:
        model = bare_graph(path)
        onnx.save(model, "bare.onnx")
        nodes, ours = map(float, subprocess.check_output([binary, "bare.onnx"]).split())
        row = f"{path.parent.name if path.stem == 'model' else path.stem:24}{ours / nodes:8.2f}"
        for peer, infer in PEERS.items():
            theirs = least_microseconds(infer, model)
            row += f"{theirs / nodes:22.1f}" if theirs else f"{'fails':>22}"
            ratios[peer] += [theirs / ours] if theirs else []
        print(row)
    for peer, found in ratios.items():
        print(f"{geometric_mean(found):.1f}x {peer} (least {min(found):.1f}x, {len(found)} models)")


if __name__ == "__main__":
    logging.disable(logging.CRITICAL)
    binary, *paths = (Path(word).resolve() for word in sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):  # a peer leaves files behind
        main(binary, paths)
