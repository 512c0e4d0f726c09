// Prints docs/ops.md from the registry: everything in it comes from the ops' own definitions.
#include <algorithm>
#include <cstdio>
#include <string>
#include <tuple>
#include <vector>

#include "compiled/compiled.hpp"

namespace {

using namespace opkit;

constexpr std::string_view introduction = R"(# Ops

Generated from the registry: `op_table > docs/ops.md`.

Operands stand in the order of the op's latest version, which is how rules, kernels and visitors see them at every
opset. `?` marks an optional one and `...` a variadic one. *Runs by* says whether the CPU back end has a kernel for the
op, and whether the op has a decomposition into others. An op with neither is read as other ops, or needs a kernel
from you.
)";

void add_item(std::string& list, std::string_view item) { list += format(list.empty() ? "{}" : ", {}", item); }

bool is_current(OpsetRange range) { return range.contains(OpsetRange::latest); }

std::string operands(Span<OperandRow> rows) {
  std::string list;
  for (const OperandRow& row : rows) {
    const char* mark = row.is_variadic ? "..." : row.optional_from != OpsetRange::forever ? "?" : "";
    if (is_current(row.opsets)) add_item(list, format("{}{}", row.name, mark));
  }
  return list;
}

std::string attributes(const Schema& schema) {
  std::string list;
  for (const AttributeRow& row : schema.attributes) {
    if (is_current(row.opsets)) add_item(list, row.name);
  }
  return list;
}

std::string opsets(OpsetRange range) {
  return is_current(range) ? format("{}+", range.since) : format("{} to {}", range.since, range.until - 1);
}

std::string runs_by(const OpDef& op, const Backend& backend) {
  std::string list;
  const auto computes_it = [&](const KernelDef* kernel) { return kernel->op == op.id; };
  if (std::any_of(backend.kernels.begin(), backend.kernels.end(), computes_it)) add_item(list, "kernel");
  if (op.decompose != nullptr) add_item(list, "decomposition");
  return list;
}

std::string heading(const Domain& domain) {
  if (domain.name == any_domain.name) return "Glow's ops, in any domain";
  return format("`{}`, to opset {}", domain.name.empty() ? "ai.onnx" : domain.name, domain.latest_opset);
}

}  // namespace

int main() {
  const Span<const OpDef*> registered = compiled::all_ops().ops();
  std::vector<const OpDef*> ops(registered.begin(), registered.end());
  const auto key = [&](const OpDef* op) {
    return std::tuple(op->domain.name == any_domain.name, op->domain.name, op->name,
                      std::find(registered.begin(), registered.end(), op));
  };
  std::sort(ops.begin(), ops.end(), [&](const OpDef* a, const OpDef* b) { return key(a) < key(b); });

  const Backend backend = compiled::all_kernels();
  std::string page(introduction);
  const OpDef* previous = nullptr;
  for (const OpDef* op : ops) {
    if (previous == nullptr || previous->domain.name != op->domain.name) {
      page += format("\n## {}\n\n", heading(op->domain));
      page +=
          "| Op | Opsets | Inputs | Outputs | Attributes | Runs by |\n| --- | --- | --- | --- | --- | --- |\n";
    }
    const Schema& schema = op->schema();
    page +=
        format("| {} | {} | {} | {} | {} | {} |\n", op->name, opsets(schema.opsets), operands(schema.inputs),
               operands(schema.outputs), attributes(schema), runs_by(*op, backend));
    previous = op;
  }
  return std::fputs(page.c_str(), stdout) < 0 ? 1 : 0;
}
