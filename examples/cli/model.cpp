#include "cli/model.hpp"

#include <cstdlib>
#include <system_error>
#include <utility>

#include "opkit/io/onnx_file.hpp"

namespace opkit::cli {
namespace {

Result<simd::Target> chosen_target() {
  const char* name = std::getenv("OPKIT_TARGET");
  if (name == nullptr || *name == '\0') return simd::best_target();
  if (const auto target = simd::parse_target(name)) return *target;
  return invalid("OPKIT_TARGET is \"{}\", expected one of {}", name, simd::all_targets);
}

}  // namespace

Result<OpenModel> open_model(const Request& request) {
  OPKIT_TRY_ASSIGN(Graph read, read_onnx(request.model, request.limits()));
  auto graph = std::make_shared<const Graph>(std::move(read));
  OPKIT_TRY_ASSIGN(compiled::Model model, compiled::analyze(graph, request.sizes));
  return OpenModel{std::move(graph), std::move(model)};
}

Status fix_input_sizes(Graph& graph, const AnalysisOptions& sizes) {
  if (sizes.dims.empty() && sizes.shapes.empty()) return {};
  OPKIT_TRY_ASSIGN(const compiled::Model model, compiled::analyze(std::make_shared<const Graph>(graph), sizes));
  for (const Value* input : model.inputs()) {
    if (!input->type.is_tensor() || !input->type.has_rank) continue;
    auto& shape = graph.value(input->name).type.shape;
    if (!shape) shape.emplace(to_size(input->type.rank()));
    for (std::int64_t axis = 0; axis < input->type.rank(); ++axis) {
      if (const auto size = input->type.dim(axis).known()) (*shape)[to_size(axis)] = *size;
    }
  }
  return {};
}

Result<Program> load_program(const Request& request) {
  OPKIT_TRY_ASSIGN(const simd::Target target, chosen_target());
  OPKIT_TRY_ASSIGN(const OpenModel opened, open_model(request));
  return compiled::compile(opened.model, {.target = target, .limits = request.limits()});
}

Result<std::unique_ptr<ThreadPool>> start_threads(const Request& request) {
  try {
    return std::make_unique<ThreadPool>(request.threads);
  } catch (const std::system_error& failure) {
    return error(ErrorCode::limit, "cannot start {} threads: {}", request.threads, failure.what());
  }
}

}  // namespace opkit::cli
