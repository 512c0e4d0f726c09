// Reads and writes ONNX models.
//
//   Result<Graph> graph = read_onnx("model.onnx");
//   Status saved = write_onnx(*graph, "copy.onnx");
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "opkit/io/model_folder.hpp"
#include "opkit/io/parse_onnx.hpp"
#include "opkit/io/pending_files.hpp"
#include "opkit/io/serialize_onnx.hpp"

namespace opkit {

/// No weight is copied: the graph's tensors view the mapped files and keep them alive.
inline Result<Graph> read_onnx(const std::filesystem::path& path, const Limits& limits = {}) {
  return catching_bad_alloc([&]() -> Result<Graph> {
    OPKIT_TRY_ASSIGN(const SharedBytes model, map_file(path));
    detail::io::ModelFolder folder(path);
    const auto open = [&](std::string_view location) { return folder.open(location); };
    Result<Graph> graph = parse_onnx(model, open, limits);
    if (!graph) return graph.status().within(path.string());
    return graph;
  });
}

struct WriteOptions {
  /// A larger model gets its weights in a second file, `<path>.data`. With 0, every model does, as does one
  /// that `has_external_data`.
  std::int64_t max_single_file_bytes = max_protobuf_bytes;
};

/// Writes whole or not at all, straight from the graph's tensors. `path` may be the file that they view.
inline Status write_onnx(const Graph& graph, const std::filesystem::path& path,
                         const WriteOptions& options = {}) {
  return catching_bad_alloc([&]() -> Status {
    PendingFiles files;
    detail::io::WireWriter model = detail::io::ModelWriter().encode_model(graph);
    if (graph.has_external_data || model.size() > options.max_single_file_bytes) {
      const std::filesystem::path data_path = std::filesystem::path(path) += ".data";
      detail::io::ExternalData weights(data_path.filename().string());
      model = detail::io::ModelWriter(&weights).encode_model(graph);
      if (!weights.pieces().empty()) OPKIT_TRY(files.add(data_path, weights.pieces()));
    }
    if (model.size() > max_protobuf_bytes) {
      return error(ErrorCode::limit, "the model's own file would take {} bytes, and protobuf allows {}",
                   model.size(), max_protobuf_bytes);
    }
    OPKIT_TRY(files.add(path, model.pieces()));
    return files.commit();
  });
}

}  // namespace opkit
