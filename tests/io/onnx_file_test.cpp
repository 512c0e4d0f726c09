#include "opkit/io/onnx_file.hpp"

#include "io/messages.hpp"
#include "support/files.hpp"

namespace opkit::test::io::onnx_file {

namespace fs = std::filesystem;

std::string external_model(const std::string& location, const std::string& offset = "1") {
  const auto entry = [](const std::string& key, const std::string& value) {
    return text(13, text(1, key) + text(2, value));
  };
  return model_with_weight(tensor_head(DType::u8, {2}) + entry("location", location) + entry("offset", offset) +
                           number(14, 1));
}

/// Large enough to be mapped.
Graph graph_with_weights(const std::vector<float>& weights) {
  Graph graph;
  graph.set_opset(17);
  graph.add_initializer("small", Tensor::scalar(1.5F));
  graph.add_initializer("w", Tensor::vector<float>(weights));
  graph.add_node("Constant", {}, {"c"}, {{"value", Tensor::vector<float>(weights)}});
  return graph;
}

TEST_CASE("a model may be written over the files that it views") {
  std::vector<float> weights(20001, 1);
  weights.back() = 2;
  for (const std::int64_t largest : {max_protobuf_bytes, std::int64_t{0}}) {
    const ScratchFolder folder;
    REQUIRE(write_onnx(graph_with_weights(weights), folder / "m.onnx", {largest}).ok());
    Graph graph = must(read_onnx(folder / "m.onnx"));
    graph.add_initializer("small", Tensor::vector<float>(std::vector<float>(5000)));  // moves the rest
    REQUIRE(write_onnx(graph, folder / "m.onnx", {largest}).ok());

    const Tensor kept = *must(read_onnx(folder / "m.onnx")).find("w")->initializer;  // outlives its graph
    CHECK(detail::io::bytes_of(kept) == raw<float>(weights));
    CHECK(detail::io::bytes_of(*graph.find("w")->initializer) == raw<float>(weights));
    CHECK(folder.entry_count() == (largest == 0 ? 2 : 1));
    CHECK((fs::file_size(folder / "m.onnx") < 1000) == (largest == 0));
  }
}

TEST_CASE("a model with external data is written with external data") {
  const ScratchFolder folder;
  const std::vector<float> weights(20001, 1);
  REQUIRE(write_onnx(graph_with_weights(weights), folder / "m.onnx", {0}).ok());
  REQUIRE(write_onnx(must(read_onnx(folder / "m.onnx")), folder / "copy.onnx").ok());
  fs::remove(folder / "m.onnx.data");
  CHECK(fs::file_size(folder / "copy.onnx") < 1000);

  Graph copy = must(read_onnx(folder / "copy.onnx"));
  CHECK(detail::io::bytes_of(*copy.find("w")->initializer) == raw<float>(weights));
  copy.has_external_data = false;
  REQUIRE(write_onnx(copy, folder / "whole.onnx").ok());
  CHECK(!fs::exists(folder / "whole.onnx.data"));
}

TEST_CASE("a model over 2 GB is read in place, and is too large for one buffer") {
  const ScratchFolder folder;
  constexpr std::int64_t size = std::int64_t{3} << 30;
  fs::resize_file(folder.write("big", ""), size);  // a hole, which takes no disk
  const std::string weight =
      tensor_head(DType::u8, {size}) + text(13, text(1, "location") + text(2, "big")) + number(14, 1);
  const Graph graph = must(read_onnx(folder.write("m.onnx", model_with_weight(weight))));
  CHECK(graph.find("w")->initializer->at<std::uint8_t>(size - 1) == 0);
  CHECK(serialize_onnx(graph).status().is(ErrorCode::limit));
}

TEST_CASE("external data is read from inside the model's folder only") {
  const ScratchFolder folder;
  const fs::path outside = folder.write("model-private/data", "xyz");
  folder.write("model/sub/data", "abc");
  fs::create_symlink(outside, folder / "model/file-link");
  fs::create_directory_symlink(outside.parent_path(), folder / "model/folder-link");
  const auto read = [&](const std::string& location, const std::string& offset = "1") {
    return read_onnx(folder.write("model/m.onnx", external_model(location, offset)));
  };

  CHECK(weight_of(must(read("./sub/data"))) == "u8[2] [98, 99]");
  for (const std::string& location :
       std::vector<std::string>{outside.string(), "../model-private/data", "sub/../../model-private/data",
                                "file-link", "folder-link/data", "", std::string("sub/data\0x", 10)}) {
    check_refusal(read(location).status(), "expected a file inside the model's folder");
  }
  check_refusal(read("gone.bin").status(), "external data file \"gone.bin\" is missing");
  check_refusal(read("sub").status(), "is a folder");
  check_refusal(read("sub/data", "2").status(), "is truncated");
  check_refusal(read("sub/data", "9223372036854775807").status(), "is truncated");
  check_refusal(read("sub/data", "-1").status(), "expected a number of bytes");
  folder.write("model/pointer", "version https://git-lfs.github.com/spec/v1\n");
  check_refusal(read("pointer").status(), "Git LFS pointer");
  check_refusal(parse(external_model("data")).status(), "only read_onnx");
}

TEST_CASE("a Hugging Face cache loads through its links") {
  const ScratchFolder folder;
  folder.write("blobs/1", external_model("model.onnx_data"));
  folder.write("blobs/2", "abc");
  fs::create_directories(folder / "snapshots/main/onnx");
  fs::create_symlink("../../../blobs/1", folder / "snapshots/main/onnx/model.onnx");
  fs::create_symlink("../../../blobs/2", folder / "snapshots/main/onnx/model.onnx_data");
  CHECK(weight_of(must(read_onnx(folder / "snapshots/main/onnx/model.onnx"))) == "u8[2] [98, 99]");
}

TEST_CASE("a file that cannot be read is named") {
  const ScratchFolder folder;
  CHECK(read_onnx(folder / "none.onnx").status().is(ErrorCode::io));
  check_refusal(read_onnx(folder.path()).status(), "is a folder");
  check_refusal(read_onnx(folder.write("empty.onnx", "")).status(), "empty.onnx: the file is empty");
}

TEST_CASE("a failed write leaves the folder as it was") {
  const ScratchFolder folder;
  folder.write("m.onnx.data", "old");
  fs::create_directory(folder / "m.onnx");
  const Graph graph = graph_with_weights(std::vector<float>(1000));
  CHECK(write_onnx(graph, folder / "m.onnx", {0}).is(ErrorCode::io));
  CHECK(write_onnx(graph, folder / "none/m.onnx").is(ErrorCode::io));
  CHECK(folder.read("m.onnx.data") == "old");
  CHECK(folder.entry_count() == 2);
}

TEST_CASE("a replaced file keeps its permissions and its links") {
  const ScratchFolder folder;
  fs::permissions(folder.write("file", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("file", folder / "link");
  REQUIRE(write_file(folder / "link", {"n", "", "ew"}).ok());
  CHECK(folder.read("file") == "new");
  CHECK(fs::status(folder / "file").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

}  // namespace opkit::test::io::onnx_file
