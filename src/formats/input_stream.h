#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/file_bytes.h"

namespace spinet {

class Transcoder;

/// The bytes of a file, or of standard input for "-". gzip is recognised by its content and unpacked.
class InputStream {
 public:
  /// With an `encoding`, the bytes are text in that encoding, and come out as UTF-8. If `live` and it is a pipe,
  /// `peek` and `read_ready` make do with what has arrived.
  explicit InputStream(const std::filesystem::path& path, const std::string& encoding = {}, bool live = false);
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;
  ~InputStream();

  /// For messages.
  const std::string& name() const { return name_; }

  /// The first `count` bytes, or all if there are fewer. Only before reading; valid until the next call.
  /// A live pipe gives the whole lines that have arrived, once they reach past the offset `beyond`.
  std::string_view peek(std::size_t count, std::size_t beyond = 0);

  /// Fills `buffer`, unless the stream ends first. Returns the number of bytes read.
  std::size_t read(std::span<char> buffer);
  /// The same, but a live pipe gives only what has arrived: nothing, perhaps, unless the caller `waits`.
  std::size_t read_ready(std::span<char> buffer, bool waits);

  /// Everything that is left.
  std::string read_all();

  bool is_transcoded() const { return transcoder_ != nullptr; }
  bool is_live() const { return is_live_; }
  /// Whether the end has been met, and all before it is read.
  bool ended() const { return has_met_end_ && position_ == produced_; }
  /// Whether a pipe that had nothing more goes on, or ends, within the time.
  bool stirs_within(std::chrono::milliseconds time) const { return file_.wait(time); }

  /// Before reading, allows `restart`. What is read from a pipe is then copied to a nameless temporary file.
  void allow_restart() { restartable_ = true; }
  /// Allows `restart` from `offset` on only, which the stream must still be able to go back to. Where it cannot
  /// seek, the bytes from there on stay in memory.
  void allow_restart_from(std::size_t offset);

  /// Goes back to `offset`, which lies within the bytes that were peeked at, or as `allow_restart_from` says.
  void restart(std::size_t offset);

  /// A size that the stream cannot exceed, and its likely size. Unset for a pipe.
  std::optional<std::size_t> size_limit() const;
  std::optional<std::size_t> size_estimate() const;
  /// Of the file itself, before unpacking.
  std::size_t bytes_consumed() const { return file_.consumed(); }

 private:
  enum class Wait { for_all, for_some, briefly, not_at_all };

  bool can_seek() const { return file_.size() && !file_.is_packed() && !transcoder_; }
  std::size_t produce(std::span<char> buffer, Wait wait);
  std::size_t produce_from_spool(std::span<char> buffer);
  void extend_kept(std::size_t count, Wait wait);
  std::size_t hand_out(std::span<char> buffer, Wait wait);

  std::string name_;
  std::string encoding_;
  std::unique_ptr<Transcoder> transcoder_;
  FileBytes file_;
  bool is_live_;
  std::string kept_;            // what was peeked at, or must be remembered
  std::size_t kept_start_ = 0;  // its offset
  std::size_t position_ = 0;    // of the next byte to hand out
  std::size_t produced_ = 0;
  bool has_met_end_ = false;
  bool has_paused_ = false;  // in a peek
  bool remembers_ = false;
  bool restartable_ = false;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_{nullptr, std::fclose};  // a pipe's bytes after those kept
};

}  // namespace spinet
