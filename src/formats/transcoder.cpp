#include "formats/transcoder.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "core/errors.h"

namespace spinet {

Transcoder::Transcoder(std::string encoding, std::string name)
    : encoding_(std::move(encoding)), name_(std::move(name)), converter_(iconv_open("UTF-8", encoding_.c_str())) {
  if (reinterpret_cast<std::intptr_t>(converter_) == -1) {
    refuse("--encoding: '{}' is not known; `iconv --list` shows the names", encoding_);
  }
}

Transcoder::~Transcoder() { iconv_close(converter_); }

std::size_t Transcoder::read(std::span<char> buffer, FunctionRef<std::size_t(std::span<char>)> source) {
  std::size_t count = 0;
  while (count < buffer.size() && (taken_ < text_.size() || convert_more(source))) {
    const std::size_t copied = text_.copy(&buffer[count], buffer.size() - count, taken_);
    taken_ += copied;
    count += copied;
  }
  return count;
}

bool Transcoder::convert_more(FunctionRef<std::size_t(std::span<char>)> source) {
  constexpr std::size_t kStep = 1 << 16;
  const std::size_t held = raw_.size();  // the start of a character
  raw_.resize(held + kStep);
  const std::size_t fresh = source({&raw_[held], kStep});
  raw_.resize(held + fresh);
  if (raw_.empty()) return false;
  text_.resize(4 * raw_.size());
  char* in = raw_.data();
  char* out = text_.data();
  std::size_t in_left = raw_.size();
  std::size_t out_left = text_.size();
  const bool failed = iconv(converter_, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) &&
                      (errno == EILSEQ || (errno == EINVAL && fresh == 0));
  raw_.erase(0, raw_.size() - in_left);
  text_.resize(text_.size() - out_left);
  taken_ = 0;
  line_ += static_cast<std::size_t>(std::ranges::count(text_, '\n'));
  if (failed) refuse("{}, line {}: the text is not {}; give its true --encoding", name_, line_, encoding_);
  return true;
}

}  // namespace spinet
