#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "formats/input_stream.h"

namespace spinet {

/// A stream, taken a byte or a line at a time.
class ByteReader {
 public:
  explicit ByteReader(InputStream& input) : input_(input) {}

  /// The next byte, or EOF.
  int peek() { return rest_.empty() && !refill() ? EOF : static_cast<unsigned char>(rest_.front()); }
  int get() {
    const int byte = peek();
    if (byte != EOF) rest_.remove_prefix(1);
    return byte;
  }

  /// Returns false if the stream ends first.
  bool read(std::span<char> bytes) {
    while (!bytes.empty() && peek() != EOF) {
      const std::size_t count = rest_.copy(bytes.data(), bytes.size());
      rest_.remove_prefix(count);
      bytes = bytes.subspan(count);
    }
    return bytes.empty();
  }

  /// The next line without its "\n", or its first part if it is longer than `limit`. Returns false at the end.
  bool read_line(std::string& line, std::size_t limit) {
    line.clear();
    if (peek() == EOF) return false;
    while (line.size() <= limit && peek() != EOF) {
      const std::size_t end = rest_.find('\n');
      line += rest_.substr(0, end);
      rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + 1);
      if (end != std::string_view::npos) break;
    }
    return true;
  }

 private:
  bool refill() {
    rest_ = {buffer_.data(), input_.read(buffer_)};
    return !rest_.empty();
  }

  InputStream& input_;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
  std::string_view rest_;
};

}  // namespace spinet
