#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace spinet {

/// A file that appears whole or not at all: it has no name until it is written and synced.
/// It takes an older file's place and permissions, behind any symbolic links.
/// "-" is standard output; that, a device and a pipe are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Without a `commit`, leaves an older file as it was.
  ~OutputFile();

  void write(std::string_view bytes);
  /// Passes on what is written, for a reader that waits at a pipe.
  void flush();
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path target_;     // empty where the bytes go directly to their place
  std::filesystem::path temporary_;  // empty while the file has no name
  std::FILE* file_ = nullptr;
};

}  // namespace spinet
