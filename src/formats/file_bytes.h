#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/gzip_member.h"

namespace spinet {

/// How long to wait for a pipe that is empty. Unset: until something comes.
using Patience = std::optional<std::chrono::milliseconds>;

/// The bytes of a file or a pipe as they come, unpacked if they are gzip.
class FileBytes {
 public:
  /// "-" is standard input. `name` is for messages.
  FileBytes(const std::filesystem::path& path, std::string name);
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes();

  /// Reads at least one byte, or 0 at the end. Returns nothing if none came in time.
  std::optional<std::size_t> read_some(std::span<char> buffer, Patience patience);

  /// Whether the pipe has bytes or has ended, within the time.
  bool wait(Patience patience) const;
  /// Whether the last bytes came as a full block, as they do from a writer that has more.
  bool is_gushing() const { return last_count_ > 0 && (last_count_ % 4096 == 0 || last_count_ >= 32768); }

  /// In a regular file: to any byte if it is plain, and to 0 if it is packed.
  void seek(std::size_t offset);

  bool is_packed() const { return member_.has_value(); }
  /// Of a regular file, before unpacking.
  std::optional<std::size_t> size() const { return size_; }
  std::size_t consumed() const { return offset_ - pending_.size(); }

 private:
  std::optional<std::size_t> read_raw(std::span<char> buffer, Patience patience);
  std::optional<bool> find_gzip_start(Patience patience);
  std::optional<std::size_t> inflate_some(std::span<char> buffer, Patience patience);
  [[noreturn]] void refuse_unreadable() const;

  std::string name_;
  int descriptor_;
  std::optional<std::size_t> size_;
  std::size_t origin_ = 0;  // standard input may start in mid-file
  std::size_t offset_ = 0;
  std::size_t last_count_ = 0;
  bool is_known_ = false;  // whether it is packed
  bool ended_ = false;
  std::vector<char> raw_;
  std::span<char> pending_;           // in raw_
  std::optional<GzipMember> member_;  // joined gzip files are one
};

}  // namespace spinet
