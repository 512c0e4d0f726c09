// A model that can be read can be written and read again, and analysis ends with a result or an error.
#include "compiled/compiled.hpp"
#include "opkit/io/parse_onnx.hpp"
#include "opkit/io/serialize_onnx.hpp"
#include "target.hpp"

void fuzz(std::string_view bytes) {
  opkit::Result<opkit::Graph> graph = opkit::parse_onnx(opkit::as_bytes(bytes));
  if (!graph) return;
  if (auto written = opkit::serialize_onnx(*graph)) expect(opkit::parse_onnx(*std::move(written)).ok());
  static_cast<void>(compiled::analyze(std::make_shared<opkit::Graph>(*std::move(graph))));
}
