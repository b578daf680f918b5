#pragma once

#include <iconv.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "core/function_ref.h"

namespace spinet {

/// Turns a stream of text in a named encoding into UTF-8, with iconv.
class Transcoder {
 public:
  /// `name` is the stream's, for messages.
  Transcoder(std::string encoding, std::string name);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  /// A source gives at least one byte, or 0 at its end, or nothing for now. So does this.
  using Source = FunctionRef<std::optional<std::size_t>(std::span<char>)>;
  std::optional<std::size_t> read_some(std::span<char> buffer, Source source);

 private:
  void convert(bool is_last);

  std::string encoding_;
  std::string name_;
  iconv_t converter_;
  std::string raw_;
  std::string text_;
  std::size_t taken_ = 0;  // of text_
  std::size_t line_ = 1;
};

}  // namespace spinet
