"""Times the opkit tool beside ONNX Runtime and OpenVINO, in turns, and checks that their outputs agree.

    python tests/bench/peers.py build/release/bin/opkit model.onnx --dim seq=128
    python tests/bench/peers.py build/release/bin/opkit cases/*/ --threads 2

A case is a model file, whose inputs are made up, or a folder with `model.onnx` and `test_data_set_0/input_K.pb`.
Needs onnx and onnxruntime; OpenVINO is timed, in float32, if it is installed. Neither sends telemetry.
The exit status is 1 if opkit or ONNX Runtime refuses a model, or their outputs differ.
"""
import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # OpenVINO then uses its stub
import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as ort_state

try:
    import openvino
except ImportError:
    openvino = None

COLUMNS = ("opkit", "ORT", "OpenVINO", "vs ORT", "vs OV", "start", "ORT start", "difference")
PEER_ERRORS = (ort_state.Fail, ort_state.InvalidArgument, ort_state.InvalidGraph, ort_state.NotImplemented,
               ort_state.RuntimeException)


def read_tensor(path):
    return numpy_helper.to_array(onnx.load_tensor(path))


def made_up_tensor(declared, sizes):
    """Floats from 0 to 1, other elements of 1, and a size of 1 wherever none is fixed."""
    shape = [dim.dim_value if dim.dim_value > 0 else sizes.get(dim.dim_param, 1) for dim in declared.shape.dim]
    dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type)
    elements = np.random.default_rng(0).random(shape) if dtype.kind == "f" else np.ones(shape)
    return np.asarray(elements, dtype)


class Case:
    """A model and its inputs, which are also written to `scratch` for the tool."""

    def __init__(self, path, sizes, scratch):
        self.name = path.resolve().name
        self.model = path / "model.onnx" if path.is_dir() else path
        self.scratch = scratch
        self.feed = {}
        graph = onnx.load(self.model, load_external_data=False).graph
        weights = {tensor.name for tensor in graph.initializer}
        for k, value in enumerate(value for value in graph.input if value.name not in weights):
            given = path / "test_data_set_0" / f"input_{k}.pb"
            tensor = read_tensor(given) if given.exists() else made_up_tensor(value.type.tensor_type, sizes)
            self.feed[value.name] = tensor
            onnx.save_tensor(numpy_helper.from_array(tensor), scratch / f"input_{k}.pb")


def median_ms(run, seconds):
    run()
    times, end = [], time.perf_counter() + seconds
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def call_opkit(args, case, command, *options):
    words = [args.opkit.absolute(), command, case.model, "--inputs", case.scratch, "--threads", args.threads, *options]
    return json.loads(subprocess.run([*map(str, words), "--json"], capture_output=True, check=True).stdout)


def open_onnxruntime(args, case):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = args.threads
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(case.model, options, providers=["CPUExecutionProvider"])


# Each timer returns the milliseconds of a run, and from opening the file to the first result.

def time_opkit(args, case):
    report = call_opkit(args, case, "bench", "--seconds", args.seconds)
    return report["median_ms"], report["first_result_ms"]


def time_onnxruntime(args, case):
    start = time.perf_counter()
    session = open_onnxruntime(args, case)
    session.run(None, case.feed)
    first_ms = 1e3 * (time.perf_counter() - start)
    return median_ms(lambda: session.run(None, case.feed), args.seconds), first_ms


def time_openvino(args, case):
    if openvino is None or args.no_openvino:
        return math.nan, math.nan
    settings = {"INFERENCE_NUM_THREADS": args.threads, "INFERENCE_PRECISION_HINT": "f32"}
    try:
        start = time.perf_counter()
        request = openvino.Core().compile_model(case.model, "CPU", settings).create_infer_request()
        request.infer(case.feed)
    except RuntimeError:  # it lacks an op
        return math.nan, math.nan
    first_ms = 1e3 * (time.perf_counter() - start)
    return median_ms(request.infer, args.seconds), first_ms


def tensor_difference(got, expected):
    """The largest difference, as a share of the largest element. Other elements than floats must be equal."""
    if got.shape != expected.shape or got.dtype != expected.dtype:
        return math.inf
    if expected.dtype.kind != "f":
        return 0.0 if np.array_equal(got, expected) else math.inf
    finite = np.isfinite(expected) & np.isfinite(got)
    if not np.array_equal(got[~finite], expected[~finite], equal_nan=True):
        return math.inf
    got, expected = got[finite].astype(float), expected[finite].astype(float)
    return np.abs(got - expected).max(initial=0) / (np.abs(expected).max(initial=0) or 1)


def difference(args, case):
    """From ONNX Runtime, over the outputs that are tensors."""
    call_opkit(args, case, "run", "--outputs", case.scratch)
    outputs = open_onnxruntime(args, case).run(None, case.feed)
    return max((tensor_difference(read_tensor(case.scratch / f"output_{k}.pb"), expected)
                for k, expected in enumerate(outputs) if isinstance(expected, np.ndarray)), default=0.0)


def measure(args, case):
    """The best of each figure over the rounds, so that a disturbance spoils no ratio."""
    timers = (time_opkit, time_onnxruntime, time_openvino)
    rounds = [[timer(args, case) for timer in timers] for _ in range(args.rounds)]
    (ours, our_start), (ort, ort_start), (vino, _) = np.min(rounds, axis=0)
    return dict(zip(COLUMNS, (ours, ort, vino, ort / ours, vino / ours, our_start, ort_start,
                              difference(args, case))))


def print_row(name, cells, remark=""):
    print(f"{name:28}" + "".join(f"{cell:>11}" for cell in cells) + remark, flush=True)


def print_summary(rows):
    for peer, ratios in (("ONNX Runtime", [row["vs ORT"] for row in rows]),
                         ("OpenVINO", [row["vs OV"] for row in rows if not math.isnan(row["vs OV"])]),
                         ("ONNX Runtime to the first result", [row["ORT start"] / row["start"] for row in rows])):
        if ratios:
            mean = statistics.geometric_mean(ratios)
            print(f"{mean:.2f}x {peer} (geometric mean of {len(ratios)}, least {min(ratios):.2f}x)")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("opkit", type=Path, help="the tool, from a release build")
    parser.add_argument("cases", type=Path, nargs="+", metavar="case")
    parser.add_argument("--dim", action="append", default=[], metavar="NAME=N", help="a size of made-up inputs")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each engine in each round (0.5)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tolerance", type=float, default=1e-3, help="as a share of an output's largest (0.001)")
    parser.add_argument("--no-openvino", action="store_true")
    return parser.parse_args()


def main(args):
    sizes = {name: int(size) for name, size in (word.rsplit("=", 1) for word in args.dim)}
    onnxruntime.disable_telemetry_events()
    print_row("milliseconds", COLUMNS)
    rows = []
    for path in args.cases:
        with tempfile.TemporaryDirectory() as scratch:
            case = Case(path, sizes, Path(scratch))
            try:
                row = measure(args, case)
            except subprocess.CalledProcessError as refusal:
                print(f"{case.name:28}{refusal.stderr.decode().strip() or refusal}")
                continue
            except PEER_ERRORS as failure:
                print(f"{case.name:28}ONNX Runtime fails: {failure}")
                continue
        rows.append(row)
        cells = ("-" if math.isnan(value) else f"{value:.{4 if value > 1 else 3}g}" for value in row.values())
        print_row(case.name, cells, "  DIFFERS" if row["difference"] > args.tolerance else "")
    print_summary(rows)
    return len(rows) < len(args.cases) or any(row["difference"] > args.tolerance for row in rows)


if __name__ == "__main__":
    sys.exit(main(parse_arguments()))
