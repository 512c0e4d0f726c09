// A file's contents as memory: mapped where the system is POSIX, and read whole elsewhere.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "opkit/io/bytes.hpp"

#if defined(__unix__) || defined(__APPLE__)
#include <sys/mman.h>
#endif

namespace opkit {
namespace detail::io {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

inline std::error_code last_system_error() { return {errno, std::generic_category()}; }

inline Status file_error(std::string_view verb, const std::filesystem::path& path, std::string_view reason) {
  return error(ErrorCode::io, "cannot {} \"{}\": {}", verb, path.string(), reason);
}

/// No owner if the system cannot map this file.
inline SharedBytes try_to_map([[maybe_unused]] std::FILE* file, [[maybe_unused]] std::size_t size) {
#if defined(__unix__) || defined(__APPLE__)
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, ::fileno(file), 0);
  if (start != MAP_FAILED) {
    return {{static_cast<const char*>(start), size},
            std::shared_ptr<void>(start, [size](void* mapping) { ::munmap(mapping, size); })};
  }
#endif
  return {};
}

}  // namespace detail::io

/// While the bytes are in use the file may be removed or replaced, but not changed in place.
inline Result<SharedBytes> map_file(const std::filesystem::path& path) {
  std::error_code fault;
  const std::filesystem::file_status kind = std::filesystem::status(path, fault);
  if (fault) return detail::io::file_error("read", path, fault.message());
  if (is_directory(kind)) return detail::io::file_error("read", path, "it is a folder, expected a file");
  if (!is_regular_file(kind)) return detail::io::file_error("read", path, "it is not a regular file");
  const auto size = static_cast<std::size_t>(std::filesystem::file_size(path, fault));
  if (fault) return detail::io::file_error("read", path, fault.message());
  const detail::io::OpenFile file(std::fopen(path.string().c_str(), "rb"));
  if (!file) return detail::io::file_error("read", path, detail::io::last_system_error().message());

  // A small file gains nothing from a mapping, and a model may have more files than a process may map.
  constexpr std::size_t smallest_mapped = std::size_t{64} << 10;
  if (size >= smallest_mapped) {
    if (SharedBytes mapped = detail::io::try_to_map(file.get(), size); mapped.owner) return mapped;
  }
  OPKIT_TRY_ASSIGN(const std::shared_ptr<std::byte> memory,
                   MemoryBudget().allocate(static_cast<std::int64_t>(size)));
  if (std::fread(memory.get(), 1, size, file.get()) != size)
    return detail::io::file_error("read", path, "it ended early");
  return SharedBytes{{reinterpret_cast<const char*>(memory.get()), size}, memory};
}

}  // namespace opkit
