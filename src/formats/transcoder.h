#pragma once

#include <iconv.h>

#include <cstddef>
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

  /// Fills `buffer`, unless `source` ends first. Returns the number of bytes written.
  std::size_t read(std::span<char> buffer, FunctionRef<std::size_t(std::span<char>)> source);

 private:
  bool convert_more(FunctionRef<std::size_t(std::span<char>)> source);

  std::string encoding_;
  std::string name_;
  iconv_t converter_;
  std::string raw_;
  std::string text_;
  std::size_t taken_ = 0;  // of text_
  std::size_t line_ = 1;
};

}  // namespace spinet
