#include "formats/input_stream.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/errors.h"
#include "formats/limits.h"
#include "formats/transcoder.h"

namespace spinet {
namespace {

std::string system_reason() { return std::generic_category().message(errno); }

[[noreturn]] void fail_to_spool(const std::string& name) {
  throw Error(fmt::format("cannot keep a temporary copy of {}: {}; give it as a file", name, system_reason()));
}

}  // namespace

InputStream::InputStream(const std::filesystem::path& path, const std::string& encoding)
    : name_(path == "-" ? "standard input" : path.string()),
      encoding_(encoding),
      transcoder_(encoding.empty() ? nullptr : std::make_unique<Transcoder>(encoding, name_)),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose) {
  if (file_ == nullptr) refuse("cannot read {}: {}", name_, system_reason());
  gzbuffer(file_.get(), 1 << 14);  // larger reads bypass it
  std::error_code not_regular;
  if (const auto size = std::filesystem::file_size(path, not_regular); path != "-" && !not_regular) file_size_ = size;
}

InputStream::~InputStream() = default;

std::size_t InputStream::unpack(std::span<char> buffer) {
  const std::size_t count = gzfread(buffer.data(), 1, buffer.size(), file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) refuse("cannot read {}: {}", name_, system_reason());
  if (status != Z_OK) refuse("{}: the gzip data is cut short or damaged; copy or download it again", name_);
  return count;
}

std::size_t InputStream::produce(std::span<char> buffer) {
  const auto source = [this](std::span<char> raw) { return unpack(raw); };
  const std::size_t count = transcoder_ ? transcoder_->read(buffer, source) : unpack(buffer);
  produced_ += count;
  return count;
}

std::size_t InputStream::produce_from_pipe(std::span<char> buffer) {
  const std::size_t again = position_ < produced_ ? std::min(buffer.size(), produced_ - position_) : 0;
  const auto offset = static_cast<off_t>(position_ - head_.size());
  if (again > 0 && pread(fileno(spool_.get()), buffer.data(), again, offset) != static_cast<ssize_t>(again)) {
    fail_to_spool(name_);
  }
  const std::size_t fresh = produce(buffer.subspan(again));
  if (fresh == 0) return again;
  if (!spool_) spool_.reset(std::tmpfile());
  if (!spool_ || std::fwrite(&buffer[again], 1, fresh, spool_.get()) != fresh || std::fflush(spool_.get()) != 0) {
    fail_to_spool(name_);
  }
  return again + fresh;
}

std::string_view InputStream::peek(std::size_t count) {
  if (const std::size_t held = head_.size(); held < count) {
    head_.resize(count);
    head_.resize(held + produce({&head_[held], count - held}));
  }
  return std::string_view(head_).substr(0, count);
}

std::size_t InputStream::read(std::span<char> buffer) {
  const std::size_t held = position_ < head_.size() ? head_.copy(buffer.data(), buffer.size(), position_) : 0;
  position_ += held;
  if (held == buffer.size()) return held;
  const std::span<char> rest = buffer.subspan(held);
  const std::size_t count = restartable_ && !file_size_ ? produce_from_pipe(rest) : produce(rest);
  position_ += count;
  return held + count;
}

std::string InputStream::read_all() {
  std::string bytes;
  for (std::size_t size = 0, step = 1 << 16;; step = size) {
    check_memory(static_cast<double>(size + step), name_);
    bytes.resize(size + step);
    size += read({bytes.data() + size, step});
    if (size < bytes.size()) {
      bytes.resize(size);
      return bytes;
    }
  }
}

void InputStream::restart(std::size_t offset) {
  position_ = offset;
  if (!file_size_ || produced_ == head_.size()) return;
  if (gzrewind(file_.get()) != 0) refuse("cannot read {} again: {}", name_, system_reason());
  if (transcoder_) transcoder_ = std::make_unique<Transcoder>(encoding_, name_);
  produced_ = 0;
  produce(head_);
}

std::optional<std::size_t> InputStream::size_limit() const {
  constexpr std::size_t kBestDeflateRatio = 1032;
  if (!file_size_ || transcoder_) return std::nullopt;
  return *file_size_ * (gzdirect(file_.get()) != 0 ? 1 : kBestDeflateRatio);
}

std::optional<std::size_t> InputStream::size_estimate() const {
  const auto consumed = static_cast<double>(gzoffset(file_.get()));
  if (!file_size_ || consumed <= 0) return std::nullopt;
  return static_cast<std::size_t>(static_cast<double>(produced_) / consumed * static_cast<double>(*file_size_));
}

}  // namespace spinet
