#include "formats/input_stream.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/errors.h"
#include "core/huge_pages.h"
#include "core/limits.h"
#include "formats/transcoder.h"

namespace spinet {
namespace {

[[noreturn]] void fail_to_spool(const std::string& name) {
  throw Error(fmt::format("cannot keep a temporary copy of {}: {}; give it as a file", name,
                          std::generic_category().message(errno)));
}

}  // namespace

InputStream::InputStream(const std::filesystem::path& path, const std::string& encoding, bool live)
    : name_(path == "-" ? "standard input" : path.string()),
      encoding_(encoding),
      transcoder_(encoding.empty() ? nullptr : std::make_unique<Transcoder>(encoding, name_)),
      file_(path, name_),
      is_live_(live && !file_.size()) {}

InputStream::~InputStream() = default;

// A fast writer leaves its pipe empty for a moment too. It writes full blocks, and is given time; one that waits for
// an answer to each row is not kept waiting, but for the first rows, on which the guesses rest.
std::size_t InputStream::produce(std::span<char> buffer, Wait wait) {
  using namespace std::chrono_literals;
  std::size_t count = 0;
  const auto source = [&](std::span<char> raw) {
    if (wait == Wait::for_all || (wait == Wait::for_some && count == 0)) return file_.read_some(raw, std::nullopt);
    return file_.read_some(raw, wait == Wait::briefly ? 10ms : (file_.is_gushing() ? 2ms : 0ms));
  };
  while (count < buffer.size() && !has_met_end_) {
    const std::span<char> rest = buffer.subspan(count);
    const std::optional<std::size_t> more = transcoder_ ? transcoder_->read_some(rest, source) : source(rest);
    if (!more) break;
    count += *more;
    has_met_end_ = *more == 0;
  }
  produced_ += count;
  return count;
}

std::size_t InputStream::produce_from_spool(std::span<char> buffer) {
  const std::size_t again = position_ < produced_ ? std::min(buffer.size(), produced_ - position_) : 0;
  const auto offset = static_cast<off_t>(position_ - kept_.size());
  if (again > 0 && pread(fileno(spool_.get()), buffer.data(), again, offset) != static_cast<ssize_t>(again)) {
    fail_to_spool(name_);
  }
  const std::size_t fresh = produce(buffer.subspan(again), Wait::for_all);
  if (fresh == 0) return again;
  if (!spool_) spool_.reset(std::tmpfile());
  if (!spool_ || std::fwrite(&buffer[again], 1, fresh, spool_.get()) != fresh || std::fflush(spool_.get()) != 0) {
    fail_to_spool(name_);
  }
  return again + fresh;
}

void InputStream::extend_kept(std::size_t count, Wait wait) {
  const std::size_t held = kept_.size();
  if (held >= count || has_met_end_) return;
  kept_.resize(count);
  kept_.resize(held + produce({&kept_[held], count - held}, wait));
}

std::string_view InputStream::peek(std::size_t count, std::size_t beyond) {
  if (!is_live_) extend_kept(count, Wait::for_all);
  while (kept_.size() < count && !has_met_end_) {
    if (kept_.find('\n', beyond) == kept_.npos) {
      extend_kept(count, Wait::for_some);
      has_paused_ = false;
    } else if (!has_paused_) {
      extend_kept(count, Wait::briefly);
      has_paused_ = kept_.size() < count;
    } else {
      return std::string_view(kept_).substr(0, kept_.rfind('\n') + 1);
    }
  }
  return std::string_view(kept_).substr(0, count);
}

std::size_t InputStream::hand_out(std::span<char> buffer, Wait wait) {
  const std::size_t at = position_ - kept_start_;
  const std::size_t held = at < kept_.size() ? kept_.copy(buffer.data(), buffer.size(), at) : 0;
  position_ += held;
  if (held == buffer.size()) return held;
  if (held > 0 && wait == Wait::for_some) wait = Wait::not_at_all;
  const std::span<char> rest = buffer.subspan(held);
  const std::size_t count = restartable_ && !file_.size() ? produce_from_spool(rest) : produce(rest, wait);
  if (remembers_) kept_.append(rest.data(), count);
  position_ += count;
  return held + count;
}

std::size_t InputStream::read(std::span<char> buffer) { return hand_out(buffer, Wait::for_all); }

std::size_t InputStream::read_ready(std::span<char> buffer, bool waits) {
  return hand_out(buffer, !is_live_ ? Wait::for_all : (waits ? Wait::for_some : Wait::not_at_all));
}

std::string InputStream::read_all() {
  std::string bytes;
  for (std::size_t size = 0, step = file_.size().value_or(1 << 16) + 1;; step = size) {
    require_memory(static_cast<double>(2 * size + step), name_, "is it the right file?");
    bytes.reserve(size + step);
    prefer_huge_pages(bytes.data() + size, step);
    bytes.resize(size + step);
    size += read({bytes.data() + size, step});
    if (size < bytes.size()) {
      bytes.resize(size);
      return bytes;
    }
  }
}

void InputStream::allow_restart_from(std::size_t offset) {
  remembers_ = !can_seek();
  if (!remembers_) return;
  const std::size_t passed = std::min(offset - kept_start_, kept_.size());
  kept_.erase(0, passed);
  kept_start_ += passed;
}

void InputStream::restart(std::size_t offset) {
  position_ = offset;
  if (remembers_ || !file_.size() || produced_ == kept_.size()) return;
  has_met_end_ = false;
  produced_ = can_seek() ? std::max(offset, kept_.size()) : 0;
  file_.seek(produced_);
  if (can_seek()) return;
  if (transcoder_) transcoder_ = std::make_unique<Transcoder>(encoding_, name_);
  produce(kept_, Wait::for_all);
}

std::optional<std::size_t> InputStream::size_limit() const {
  constexpr std::size_t kBestDeflateRatio = 1032;
  if (!file_.size() || transcoder_) return std::nullopt;
  return *file_.size() * (file_.is_packed() ? kBestDeflateRatio : 1);
}

std::optional<std::size_t> InputStream::size_estimate() const {
  const auto consumed = static_cast<double>(file_.consumed());
  if (!file_.size() || consumed <= 0) return std::nullopt;
  return static_cast<std::size_t>(static_cast<double>(produced_) / consumed * static_cast<double>(*file_.size()));
}

}  // namespace spinet
