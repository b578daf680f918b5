#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

struct gzFile_s;

namespace spinet {

class Transcoder;

/// The bytes of a file, or of standard input for "-". gzip is recognised by its content and unpacked.
class InputStream {
 public:
  /// With an `encoding`, the bytes are text in that encoding, and come out as UTF-8.
  explicit InputStream(const std::filesystem::path& path, const std::string& encoding = {});
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;
  ~InputStream();

  /// For messages.
  const std::string& name() const { return name_; }

  /// The first `count` bytes, or all if there are fewer. Only before reading; valid until the next call.
  std::string_view peek(std::size_t count);

  /// Fills `buffer`, unless the stream ends first. Returns the number of bytes read.
  std::size_t read(std::span<char> buffer);

  /// Everything that is left.
  std::string read_all();

  /// Before reading, allows `restart`. What is read from a pipe is then copied to a nameless temporary file.
  void allow_restart() { restartable_ = true; }

  /// Goes back to `offset`, which lies within the bytes that were peeked at.
  void restart(std::size_t offset);

  /// A size that the stream cannot exceed, and its likely size. Unset for a pipe.
  std::optional<std::size_t> size_limit() const;
  std::optional<std::size_t> size_estimate() const;

 private:
  std::size_t unpack(std::span<char> buffer);
  std::size_t produce(std::span<char> buffer);
  std::size_t produce_from_pipe(std::span<char> buffer);

  std::string name_;
  std::string encoding_;
  std::unique_ptr<Transcoder> transcoder_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::optional<std::size_t> file_size_;
  std::string head_;          // what was peeked at
  std::size_t position_ = 0;  // of the next byte to hand out
  std::size_t produced_ = 0;
  bool restartable_ = false;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_{nullptr, std::fclose};  // a pipe's bytes after the head
};

}  // namespace spinet
