#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace spinet {

/// A temporary file without a name, so that it is gone however the process ends. It lies in TMPDIR, or else in
/// /var/tmp, since /tmp is often memory. Any thread may read.
class ScratchFile {
 public:
  /// Where some bytes lie.
  struct Extent {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  std::size_t size() const { return size_; }

  Extent append(std::string_view bytes);
  /// Returns the bytes, which it has put in `buffer`.
  std::string_view read(Extent extent, std::string& buffer) const;
  /// Has the system start reading bytes that are wanted soon.
  void prefetch(Extent extent) const;

 private:
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path folder_;
  int descriptor_ = -1;
  std::size_t size_ = 0;
};

}  // namespace spinet
