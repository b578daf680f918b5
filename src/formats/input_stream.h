#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

struct gzFile_s;

namespace spinet {

/// The bytes of a file, or of standard input for "-". gzip is recognised by its content and unpacked.
class InputStream {
 public:
  explicit InputStream(const std::filesystem::path& path);
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;
  ~InputStream();

  /// For messages.
  const std::string& name() const { return name_; }

  /// Fills `buffer`, unless the stream ends first. Returns the number of bytes read.
  std::size_t read(std::span<char> buffer);

  /// Everything that is left.
  std::string read_all();

 private:
  std::string name_;
  gzFile_s* file_;
};

}  // namespace spinet
