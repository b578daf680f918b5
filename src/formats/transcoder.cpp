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

std::optional<std::size_t> Transcoder::read_some(std::span<char> buffer, Source source) {
  constexpr std::size_t kStep = 1 << 16;
  while (taken_ == text_.size()) {
    const std::size_t held = raw_.size();  // the start of a character
    raw_.resize(held + kStep);
    const std::optional<std::size_t> fresh = source({&raw_[held], kStep});
    raw_.resize(held + fresh.value_or(0));
    if (!fresh || raw_.empty()) return fresh;
    convert(*fresh == 0);
  }
  const std::size_t count = text_.copy(buffer.data(), buffer.size(), taken_);
  taken_ += count;
  return count;
}

void Transcoder::convert(bool is_last) {
  text_.resize(4 * raw_.size());
  char* in = raw_.data();
  char* out = text_.data();
  std::size_t in_left = raw_.size();
  std::size_t out_left = text_.size();
  const bool failed = iconv(converter_, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) &&
                      (errno == EILSEQ || (errno == EINVAL && is_last));
  raw_.erase(0, raw_.size() - in_left);
  text_.resize(text_.size() - out_left);
  taken_ = 0;
  line_ += static_cast<std::size_t>(std::ranges::count(text_, '\n'));
  if (failed) refuse("{}, line {}: the text is not {}; give its true --encoding", name_, line_, encoding_);
}

}  // namespace spinet
