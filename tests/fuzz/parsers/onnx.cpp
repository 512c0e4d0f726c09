// A model that can be read can be written and read again, and analysis, checking, conversion and compiling end
// with a result or an error.
#include "compiled/convert.hpp"
#include "compiled/support.hpp"
#include "opkit/analysis/cost.hpp"
#include "opkit/io/parse_onnx.hpp"
#include "opkit/io/serialize_onnx.hpp"
#include "target.hpp"

void fuzz(std::string_view bytes) {
  using namespace opkit;
  constexpr Limits limits{.max_memory = 1 << 18};
  Result<Graph> graph = parse_onnx(as_bytes(bytes), limits);
  if (!graph) return;
  if (auto written = serialize_onnx(*graph)) expect(parse_onnx(*std::move(written)).ok());

  const Result<compiled::Model> model = compiled::analyze(std::make_shared<Graph>(*graph), {.limits = limits});
  if (!model) return;
  static_cast<void>(cost_of(*model));

  static const Profile profile = *compiled::parse_profile("units quantized\naccept *: rank(out0) < 3");
  const Result<compiled::Report> report = compiled::check(*model, profile);
  expect(report.ok());
  static_cast<void>(compiled::partition(*model, {&*report}));

  const int targets = onnx_domain.latest_opset + 1 - oldest_target_opset;
  static_cast<void>(compiled::convert(
      *graph, oldest_target_opset + static_cast<int>(bytes.size() % to_size(targets)), {.limits = limits}));
  static_cast<void>(compiled::compile(*model, {.limits = limits}, compiled::reference_kernels()));
}
