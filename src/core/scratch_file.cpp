#include "core/scratch_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "spinet/error.h"

namespace spinet {

ScratchFile::ScratchFile() {
  const char* chosen = std::getenv("TMPDIR");
  folder_ = chosen != nullptr && *chosen != 0 ? chosen : (access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp");
  std::string name = folder_ / "spinet-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail("create");
  unlink(name.c_str());
}

ScratchFile::~ScratchFile() { close(descriptor_); }

ScratchFile::Extent ScratchFile::append(std::string_view bytes) {
  const Extent extent{size_, bytes.size()};
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail("write");
    if (count > 0) bytes.remove_prefix(count);
  }
  size_ += extent.size;
  return extent;
}

std::string_view ScratchFile::read(Extent extent, std::string& buffer) const {
  if (buffer.size() < extent.size) buffer.resize(extent.size);
  for (std::size_t done = 0; done < extent.size;) {
    const ssize_t count =
        pread(descriptor_, &buffer[done], extent.size - done, static_cast<off_t>(extent.offset + done));
    if (count == 0 || (count < 0 && errno != EINTR)) fail("read");
    if (count > 0) done += count;
  }
  return {buffer.data(), extent.size};
}

void ScratchFile::prefetch([[maybe_unused]] Extent extent) const {
#ifdef POSIX_FADV_WILLNEED
  posix_fadvise(descriptor_, static_cast<off_t>(extent.offset), static_cast<off_t>(extent.size), POSIX_FADV_WILLNEED);
#endif
}

void ScratchFile::fail(std::string_view action) const {
  throw Error(fmt::format("cannot {} the cache of rows in {}: {}. Set TMPDIR to a folder with room for it", action,
                          folder_.string(), std::generic_category().message(errno)));
}

}  // namespace spinet
