// Files for tests to write and read.
#pragma once

#include <filesystem>
#include <random>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

#include "opkit/io/pending_files.hpp"

namespace opkit::test {

/// A new folder, removed with this object. Its name has a space and an accent, as users' folders do.
class ScratchFolder {
 public:
  ScratchFolder()
      : path_(std::filesystem::temp_directory_path() / format("opkit é {}", std::random_device()())) {
    REQUIRE(std::filesystem::create_directory(path_));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

  /// Makes any folders that `name` is in.
  std::filesystem::path write(std::string_view name, std::string_view contents) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    REQUIRE(write_file(path_ / name, {contents}).ok());
    return path_ / name;
  }

  std::string read(std::string_view name) const {
    const Result<SharedBytes> file = map_file(path_ / name);
    REQUIRE(file.ok());
    return std::string(file->bytes);
  }

  std::int64_t entry_count() const { return std::distance(std::filesystem::directory_iterator(path_), {}); }

 private:
  std::filesystem::path path_;
};

}  // namespace opkit::test
