// Reads and writes a model's inputs and outputs. A name that ends in `.npy` is NumPy's format; any other is
// protobuf, as in ONNX's test data.
//
//   Result<Data> x = read_data("x.npy");
//   Status saved = write_data("output_0.pb", y, Container::sequence, "y");
#pragma once

#include <filesystem>
#include <string_view>
#include <utility>

#include "opkit/io/data_proto.hpp"
#include "opkit/io/npy.hpp"
#include "opkit/io/pending_files.hpp"

namespace opkit {
namespace detail::io {

inline Result<Data> parse_data_file(const SharedBytes& file, bool is_npy, Container container,
                                    const Limits& limits) {
  OPKIT_TRY(refuse_lfs_pointer(file.bytes));
  const bool wants_tensor = container == Container::tensor;
  if (file.bytes.empty() && (wants_tensor || is_npy)) return invalid("the file is empty, expected a tensor");
  if (!is_npy) return parse_data(file, container, limits);
  if (!wants_tensor && container != Container::optional_tensor) {
    return invalid("a .npy file holds one tensor, expected a sequence or a map in a .pb file");
  }
  OPKIT_TRY_ASSIGN(Tensor tensor, parse_npy(file));
  return Data(std::move(tensor));
}

}  // namespace detail::io

/// `container` is what the model declares for the value. Tensors come out aligned.
inline Result<Data> read_data(const std::filesystem::path& path, Container container = Container::tensor,
                              const Limits& limits = {}) {
  return catching_bad_alloc([&]() -> Result<Data> {
    OPKIT_TRY_ASSIGN(const SharedBytes file, map_file(path));
    const bool is_npy = path.extension() == ".npy" || path.extension() == ".npz" ||
                        file.bytes.starts_with(detail::io::npy_magic);
    Result<Data> data = detail::io::parse_data_file(file, is_npy, container, limits);
    if (!data) return data.status().within(path.string());
    return data;
  });
}

/// For several files that are to appear together. A .pb file records `name`.
inline Status add_data_file(PendingFiles& files, const std::filesystem::path& path, const Data& data,
                            Container container = Container::tensor, std::string_view name = {}) {
  if (path.extension() == ".npy") {
    if (!data.is_tensor())
      return unsupported("{}: a .npy file holds one tensor; write a .pb file", path.string());
    const Result<detail::io::NpyEncoding> file = detail::io::encode_npy(data.tensor());
    return file ? files.add(path, {file->head, file->elements}) : file.status().within(path.string());
  }
  const Result<detail::io::WireWriter> message = detail::io::DataWriter::encode(data, container, name);
  return message ? files.add(path, message->pieces()) : message.status().within(path.string());
}

/// Writes whole or not at all.
inline Status write_data(const std::filesystem::path& path, const Data& data,
                         Container container = Container::tensor, std::string_view name = {}) {
  return catching_bad_alloc([&]() -> Status {
    PendingFiles files;
    OPKIT_TRY(add_data_file(files, path, data, container, name));
    return files.commit();
  });
}

}  // namespace opkit
