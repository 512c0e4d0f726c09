// Opens a model's external data files, and no others.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "opkit/core/hash_index.hpp"
#include "opkit/io/mapped_file.hpp"

namespace opkit::detail::io {

/// A location is relative and, with links followed, names a file in or under the model's folder. If the model
/// is itself a link, a file right beside its target also counts: a Hugging Face cache links both into `blobs/`.
class ModelFolder {
 public:
  explicit ModelFolder(std::filesystem::path model) : model_(std::move(model)) {}

  /// Each file is mapped once, however many tensors lie in it.
  Result<SharedBytes> open(std::string_view location) {
    const auto known =
        index_.find(hash_of(location), [&](std::size_t k) { return files_[k].location == location; });
    if (known) return files_[*known].contents;

    OPKIT_TRY_ASSIGN(const std::filesystem::path path, resolve(location));
    OPKIT_TRY_ASSIGN(SharedBytes contents, map_file(path));
    OPKIT_TRY(refuse_lfs_pointer(contents.bytes).within(format("the external data file \"{}\"", location)));
    index_.insert(hash_of(location), files_.size());
    files_.push_back({std::string(location), contents});
    return contents;
  }

 private:
  struct File {
    std::string location;
    SharedBytes contents;
  };

  static bool holds(const std::filesystem::path& folder, const std::filesystem::path& file) {
    return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first == folder.end();
  }

  static Status outside(std::string_view location) {
    return invalid("its external data is at \"{}\", expected a file inside the model's folder", location);
  }

  Result<std::filesystem::path> resolve(std::string_view location) const {
    namespace fs = std::filesystem;
    const fs::path relative = fs::path(location).lexically_normal();
    const bool has_null = location.find('\0') != std::string_view::npos;
    if (relative.empty() || has_null || relative.has_root_path() || *relative.begin() == "..")
      return outside(location);

    std::error_code fault;
    const fs::path folder = fs::canonical(model_.parent_path() / ".", fault);
    if (fault) return file_error("read", model_.parent_path(), fault.message());
    fs::path file = fs::canonical(folder / relative, fault);
    if (fault == std::errc::no_such_file_or_directory) {
      return error(ErrorCode::io,
                   "the external data file \"{}\" is missing; it belongs in the model's folder, \"{}\"",
                   location, folder.string());
    }
    if (fault) return file_error("read", folder / relative, fault.message());
    if (holds(folder, file) || file.parent_path() == fs::canonical(model_, fault).parent_path()) return file;
    return outside(location);
  }

  std::filesystem::path model_;
  std::vector<File> files_;
  HashIndex index_;
};

}  // namespace opkit::detail::io
