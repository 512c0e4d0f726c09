// Writes files whole or not at all.
//
//   PendingFiles files;
//   OPKIT_TRY(files.add("a.txt", {"one ", "two"}));
//   OPKIT_TRY(files.add("b.txt", {"three"}));
//   return files.commit();
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "opkit/io/mapped_file.hpp"

namespace opkit {

/// Each file is written beside its destination, and `commit` renames them all into place. So a failure leaves
/// the old files as they were, and whoever has one mapped keeps its old contents.
class PendingFiles {
 public:
  PendingFiles() = default;
  PendingFiles(const PendingFiles&) = delete;
  PendingFiles& operator=(const PendingFiles&) = delete;

  ~PendingFiles() {
    std::error_code ignored;
    for (const File& file : files_) {
      if (!file.draft.empty()) std::filesystem::remove(file.draft, ignored);
    }
  }

  /// The file's contents are the pieces, one after another. After a failure, do not commit.
  Status add(const std::filesystem::path& path, Span<std::string_view> pieces) {
    std::error_code fault;
    const std::filesystem::file_status old = std::filesystem::status(path, fault);
    if (exists(old) && !is_regular_file(old))
      return detail::io::file_error("write", path, "it is not a regular file");
    File& file = files_.emplace_back();
    file.destination = std::filesystem::weakly_canonical(path, fault);  // a link stays a link
    if (!fault) fault = write_draft(file, pieces);
    if (!fault && exists(old)) std::filesystem::permissions(file.draft, old.permissions(), fault);
    return fault ? detail::io::file_error("write", path, fault.message()) : Status();
  }

  Status commit() {
    for (File& file : files_) {
      std::error_code fault;
      std::filesystem::rename(file.draft, file.destination, fault);
      if (fault) return detail::io::file_error("write", file.destination, fault.message());
      file.draft.clear();
    }
    files_.clear();
    return {};
  }

 private:
  struct File {
    std::filesystem::path destination;
    std::filesystem::path draft;
  };

  std::error_code write_draft(File& file, Span<std::string_view> pieces) {
    detail::io::OpenFile stream;
    while (!stream) {
      std::filesystem::path draft = file.destination.parent_path() / format(".opkit-{}.part", next_draft_++);
      stream.reset(std::fopen(draft.string().c_str(), "wbx"));  // "x" fails if the name is taken
      if (!stream && errno != EEXIST) return detail::io::last_system_error();
      if (stream) file.draft = std::move(draft);
    }
    for (const std::string_view piece : pieces) {
      if (!piece.empty() && std::fwrite(piece.data(), piece.size(), 1, stream.get()) != 1)
        return detail::io::last_system_error();
    }
    return std::fclose(stream.release()) == 0 ? std::error_code() : detail::io::last_system_error();
  }

  std::vector<File> files_;
  std::int64_t next_draft_ = 0;
};

inline Status write_file(const std::filesystem::path& path, Span<std::string_view> pieces) {
  PendingFiles files;
  OPKIT_TRY(files.add(path, pieces));
  return files.commit();
}

}  // namespace opkit
