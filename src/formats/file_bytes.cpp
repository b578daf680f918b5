#include "formats/file_bytes.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "core/errors.h"

namespace spinet {
namespace {

constexpr std::size_t kMostAtOnce = 1 << 30;

}  // namespace

FileBytes::FileBytes(const std::filesystem::path& path, std::string name)
    : name_(std::move(name)),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse_unreadable();
  if (struct stat status{}; fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) {
    origin_ = static_cast<std::size_t>(std::clamp<off_t>(lseek(descriptor_, 0, SEEK_CUR), 0, status.st_size));
    size_ = static_cast<std::size_t>(status.st_size) - origin_;
  }
#ifdef F_SETPIPE_SZ
  if (!size_) fcntl(descriptor_, F_SETPIPE_SZ, 1 << 20);  // so that the writer goes on while a batch is worked on
#endif
}

FileBytes::~FileBytes() { close(descriptor_); }

void FileBytes::refuse_unreadable() const {
  refuse("cannot read {}: {}", name_, std::generic_category().message(errno));
}

bool FileBytes::wait(Patience patience) const {
  pollfd request{.fd = descriptor_, .events = POLLIN};
  int ready = 0;
  while ((ready = poll(&request, 1, patience ? static_cast<int>(patience->count()) : -1)) < 0 && errno == EINTR) {
  }
  return ready != 0;
}

std::optional<std::size_t> FileBytes::read_raw(std::span<char> buffer, Patience patience) {
  if (ended_) return 0;
  for (bool must_ask = patience.has_value();; must_ask = true) {
    if (must_ask && !wait(patience)) return std::nullopt;
    const ssize_t count = read(descriptor_, buffer.data(), std::min(buffer.size(), kMostAtOnce));
    if (count < 0 && errno != EINTR && errno != EAGAIN) refuse_unreadable();
    if (count < 0) continue;
    last_count_ = static_cast<std::size_t>(count);
    offset_ += last_count_;
    ended_ = count == 0;
    return last_count_;
  }
}

// Whether the next two bytes are gzip's mark.
std::optional<bool> FileBytes::find_gzip_start(Patience patience) {
  if (raw_.empty()) raw_.resize(1 << 15);
  while (!ended_ && (pending_.empty() || (pending_.size() == 1 && pending_[0] == '\x1F'))) {
    if (!pending_.empty()) raw_[0] = pending_[0];
    pending_ = std::span(raw_).first(pending_.size());
    const auto count = read_raw(std::span(raw_).subspan(pending_.size()), patience);
    if (!count) return std::nullopt;
    pending_ = std::span(raw_).first(pending_.size() + *count);
  }
  return pending_.size() >= 2 && pending_[0] == '\x1F' && pending_[1] == '\x8B';
}

std::optional<std::size_t> FileBytes::inflate_some(std::span<char> buffer, Patience patience) {
  for (;;) {
    if (!member_->is_open()) {
      const auto starts = find_gzip_start(patience);
      if (!starts) return std::nullopt;
      if (!*starts) {
        const bool is_padding = std::ranges::all_of(pending_, [](char c) { return c == 0 || c == '\n'; });
        if (!is_padding) refuse("{}: other data follows the gzip data; give the parts as separate files", name_);
        return 0;
      }
      member_->start();
    }
    const auto written = member_->unpack(pending_, buffer);
    if (written > 0U) return written;
    if (!written || (member_->is_open() && ended_))
      refuse("{}: the gzip data is cut short or damaged; copy or download it again", name_);
    if (!member_->is_open() || !pending_.empty()) continue;
    const auto count = read_raw(raw_, patience);
    if (!count) return std::nullopt;
    pending_ = std::span(raw_).first(*count);
  }
}

std::optional<std::size_t> FileBytes::read_some(std::span<char> buffer, Patience patience) {
  if (!is_known_) {
    const auto is_gzip = find_gzip_start(patience);
    if (!is_gzip) return std::nullopt;
    is_known_ = true;
    if (*is_gzip) member_.emplace();
  }
  if (member_) return inflate_some(buffer, patience);
  if (pending_.empty()) return read_raw(buffer, patience);
  const std::size_t count = std::min(buffer.size(), pending_.size());
  std::memcpy(buffer.data(), pending_.data(), count);
  pending_ = pending_.subspan(count);
  return count;
}

void FileBytes::seek(std::size_t offset) {
  if (lseek(descriptor_, static_cast<off_t>(origin_ + offset), SEEK_SET) < 0) refuse_unreadable();
  offset_ = offset;
  pending_ = {};
  if (member_) member_.emplace();
  ended_ = false;
}

}  // namespace spinet
