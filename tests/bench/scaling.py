"""Times each command of the tool on generated models of size N and 10 N, to find what grows faster than its job.

    python scaling.py path/to/opkit [--size N] [--only FAMILY ...] [--commands NAME ...]

Each cell is the CPU time at 10 N in milliseconds, and its ratio to that at N: about 10 is linear.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto as T
from onnx import helper, numpy_helper
from onnx.helper import make_node as node

FAMILIES = {}


def family(make):
    FAMILIES[make.__name__] = make
    return make


def value(name, shape=(4,), dtype=T.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def graph(nodes, inputs, outputs, constants=None):
    initializers = [numpy_helper.from_array(array, name) for name, array in (constants or {}).items()]
    return helper.make_graph(nodes, "g", inputs, [value(name, None) for name in outputs], initializers)


def model(main, functions=()):
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
    return helper.make_model(main, opset_imports=opsets, functions=functions, ir_version=9)


def names(prefix, n):
    return [f"{prefix}{k}" for k in range(n)]


def floats(*shape):
    return np.full(shape, 0.5, np.float32)


def chain_of(n, link, shape=(4,), inputs=(), constants=None, functions=()):
    """`link(k, before, after)` gives the nodes from one value to the next."""
    nodes = [made for k in range(n) for made in link(k, f"v{k}", f"v{k + 1}")]
    return model(graph(nodes, [value("v0", shape), *inputs], [f"v{n}"], constants), functions)


@family
def chain(n):
    return chain_of(n, lambda k, x, y: [node(["Relu", "Neg", "Tanh"][k % 3], [x], [y])])


@family
def alternating(n):
    """Every other node is one that no built-in profile takes as it is."""
    return chain_of(n, lambda k, x, y: [node(["Relu", "Mish", "Relu", "Acosh"][k % 4], [x], [y])])


@family
def convolutions(n):
    def link(k, x, y):
        return [node("Conv", [x, f"w{k}"], [f"c{k}"], pads=[1] * 4), node("Relu", [f"c{k}"], [y])]

    return chain_of(n // 2, link, (1, 2, 4, 4), constants={w: floats(2, 2, 3, 3) for w in names("w", n // 2)})


@family
def initializers(n):
    return chain_of(n, lambda k, x, y: [node("Add", [x, f"w{k}"], [y])], constants={w: floats(4) for w in names("w", n)})


@family
def folded_chain(n):
    nodes = [node("Neg", [f"v{k}"], [f"v{k + 1}"]) for k in range(n)] + [node("Add", ["x", f"v{n}"], ["y"])]
    return model(graph(nodes, [value("x")], ["y"], {"v0": floats(4)}))


@family
def reshapes(n):
    def link(k, x, y):
        return [node("Shape", [x], [f"s{k}"]), node("Reshape", [x, f"s{k}"], [f"r{k}"]), node("Neg", [f"r{k}"], [y])]

    return chain_of(n // 3, link, ("batch", 4))


@family
def fan_out(n):
    nodes = [node(["Relu", "Acosh"][k % 2], ["x"], [y]) for k, y in enumerate(names("y", n))]
    return model(graph(nodes + [node("Sum", names("y", n), ["sum"])], [value("x")], ["sum"]))


@family
def ports(n):
    nodes = [node("Relu", [x], [y]) for x, y in zip(names("x", n), names("y", n))]
    return model(graph(nodes, [value(x) for x in names("x", n)], names("y", n)))


@family
def symbols(n):
    """Each input has a size of its own, which must broadcast with the one before."""
    inputs = [value(x, (f"size_{x}",)) for x in names("x", n)]
    nodes = [node("Add", [f"x{k}", f"x{k + 1}"], [f"y{k}"]) for k in range(n - 1)]
    return model(graph(nodes, inputs, names("y", n - 1)))


@family
def equal_symbols(n):
    inputs = [value(x, (1, f"size_{x}")) for x in names("x", n)]
    return model(graph([node("Concat", names("x", n), ["y"], axis=0)], inputs, ["y"]))


@family
def concat(n):
    inputs = [value(x, (f"size_{x}",)) for x in names("x", n)]
    return model(graph([node("Concat", names("x", n), ["y"], axis=0)], inputs, ["y"]))


@family
def split(n):
    nodes = [node("Split", ["x"], names("p", n), num_outputs=n), node("Concat", names("p", n), ["y"], axis=0)]
    return model(graph(nodes, [value("x", (n,))], ["y"]))


@family
def functions(n):
    body = [node("Neg", ["a"], ["b"])]
    defined = [helper.make_function("local", f, ["a"], ["b"], body, [helper.make_opsetid("", 18)]) for f in names("F", n)]
    return chain_of(n, lambda k, x, y: [node(f"F{k}", [x], [y], domain="local")], functions=defined)


@family
def idle_functions(n):
    """Each calls the next, and the model calls none."""
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
    bodies = [[node(f"F{k + 1}", ["a"], ["b"], domain="local")] for k in range(n)]
    defined = [helper.make_function("local", f"F{k}", ["a"], ["b"], bodies[k], opsets) for k in range(n)]
    return model(chain(1).graph, defined)


@family
def shared_function(n):
    """Converting it down depends on the rank, which differs from call to call."""
    body = [node("Softmax", ["a"], ["b"], axis=1)]
    defined = helper.make_function("local", "F", ["a"], ["b"], body, [helper.make_opsetid("", 18)])
    nodes = [node("F", [f"x{k % 2}"], [y], domain="local") for k, y in enumerate(names("y", n // 2))]
    return model(graph(nodes, [value("x0", (2, 2)), value("x1", (2, 2, 2))], names("y", n // 2)), [defined])


@family
def branches(n):
    def link(k, x, y):
        then, otherwise = (graph([node(op, [x], [f"{op}{k}"])], [], [f"{op}{k}"]) for op in ("Neg", "Relu"))
        return [node("If", ["flag"], [y], then_branch=then, else_branch=otherwise)]

    return chain_of(n // 3, link, inputs=[value("flag", (), T.BOOL)])


@family
def loop_state(n):
    inputs = [value("i", (), T.INT64), value("go", (), T.BOOL), *(value(a) for a in names("a", n))]
    body = graph([node("Neg", [a], [b]) for a, b in zip(names("a", n), names("b", n))], inputs, names("b", n))
    body.output.insert(0, inputs[1])
    loop = node("Loop", ["trips", "", *names("x", n)], names("y", n), body=body)
    return model(graph([loop], [value(x) for x in names("x", n)], names("y", n), {"trips": np.array(2)}))


@family
def attributes(n):
    keys = list(range(20 * n))
    encoder = node("LabelEncoder", ["x"], ["y"], domain="ai.onnx.ml", keys_int64s=keys, values_floats=floats(len(keys)))
    made = model(graph([encoder], [value("x", dtype=T.INT64)], ["y"]))
    made.opset_import.append(helper.make_opsetid("ai.onnx.ml", 2))
    return made


@family
def unknown_ops(n):
    return chain_of(n, lambda k, x, y: [node(f"Op{k}", [x], [y], domain="local")])


@family
def faults(n):
    nodes = [node("Flatten", ["x"], [y], axis=9) for y in names("y", n)]
    return model(graph(nodes, [value("x")], names("y", n)))


@family
def late_sizes(n):
    """All sizes depend on data."""

    def link(k, x, y):
        return [node("Less", [x, "one"], [f"m{k}"]), node("Compress", [x, f"m{k}"], [y])]

    return chain_of(n // 2, link, constants={"one": np.float32(1)})


@family
def slices(n):
    """Each size is an expression of the one before."""
    constants = {"start": np.array([1]), "end": np.array([1 << 40])}
    return chain_of(n, lambda k, x, y: [node("Slice", [x, "start", "end"], [y])], ("size",), constants=constants)


@family
def quantized(n):
    def link(k, x, y):
        return [
            node("QuantizeLinear", [x, "scale", "zero"], [f"q{k}"]),
            node("DequantizeLinear", [f"q{k}", "scale", "zero"], [f"d{k}"]),
            node("MatMul", [f"d{k}", "w"], [y]),
        ]

    constants = {"scale": np.float32(0.1), "zero": np.int8(0), "levels": np.ones((4, 4), np.int8)}
    made = chain_of(n // 3, link, (1, 4), constants=constants)
    made.graph.node.insert(0, node("DequantizeLinear", ["levels", "scale", "zero"], ["w"]))
    return made


@family
def loop_trips(n):
    """A sequence that grows by an item in each trip."""
    items = [helper.make_tensor_sequence_value_info(name, T.FLOAT, None) for name in ("items", "more")]
    inputs = [value("i", (), T.INT64), value("go", (), T.BOOL), items[0]]
    body = helper.make_graph([node("SequenceInsert", ["items", "x"], ["more"])], "body", inputs, [inputs[1], items[1]])
    nodes = [
        node("SequenceEmpty", [], ["none"]),
        node("Loop", ["trips", "", "none"], ["all"], body=body),
        node("ConcatFromSequence", ["all"], ["y"], axis=0),
    ]
    return model(graph(nodes, [value("x")], ["y"], {"trips": np.array(n)}))


COMMANDS = {
    "shapes": "shapes m.onnx --cost -o out.onnx",
    "check": "check m.onnx",
    "profile": "check m.onnx --profile rknpu --json",
    "fix": "check m.onnx --profile rknpu --fix -o out.onnx",
    "down": "convert m.onnx --opset 11 -o out.onnx",
    "up": "convert m.onnx --opset 23 -o out.onnx",
    "bench": "bench m.onnx --seconds 0 --profile",
    "embed": "embed m.onnx -o out.hpp",
}


def cpu_seconds(tool, command, folder, patience):
    words = ["prlimit", f"--cpu={patience}", tool, *command.split()]
    child = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    return usage.ru_utime + usage.ru_stime, os.waitstatus_to_exitcode(status)


def cell(small, large):
    seconds, status = large
    mark = "" if status == 0 else "*" if status == 1 else "!"
    return f"{1e3 * seconds:.0f} {seconds / small[0]:.0f}x{mark}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tool", type=lambda path: Path(path).resolve())
    parser.add_argument("--size", type=int, default=2000)
    parser.add_argument("--only", nargs="+", choices=FAMILIES, default=FAMILIES)
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--patience", type=int, default=5, help="CPU seconds after which a command is stopped")
    options = parser.parse_args()

    print(f"{'':14}" + "".join(f"{name:>12}" for name in options.commands))
    for name in options.only:
        times = []
        for size in (options.size, 10 * options.size):
            with tempfile.TemporaryDirectory() as folder:
                onnx.save(FAMILIES[name](size), f"{folder}/m.onnx")
                times.append([cpu_seconds(options.tool, COMMANDS[c], folder, options.patience) for c in options.commands])
        print(f"{name:14}" + "".join(f"{cell(*pair):>12}" for pair in zip(*times)), flush=True)
    print("* refused, or found unsupported nodes; ! stopped or crashed")


if __name__ == "__main__":
    main()
