#include "formats/input_stream.h"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <system_error>

#include "core/errors.h"

namespace spinet {

InputStream::InputStream(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb")) {
  if (file_ == nullptr) refuse("cannot read {}: {}", name_, std::generic_category().message(errno));
  gzbuffer(file_, 1 << 16);
}

InputStream::~InputStream() { gzclose(file_); }

std::size_t InputStream::read(std::span<char> buffer) {
  const std::size_t count = gzfread(buffer.data(), 1, buffer.size(), file_);
  int status = Z_OK;
  gzerror(file_, &status);
  if (status == Z_ERRNO) refuse("cannot read {}: {}", name_, std::generic_category().message(errno));
  if (status != Z_OK) refuse("{}: the gzip data is cut short or damaged; copy or download it again", name_);
  return count;
}

std::string InputStream::read_all() {
  std::string bytes;
  for (std::size_t size = 0, step = 1 << 16;; step = size) {
    bytes.resize(size + step);
    size += read({bytes.data() + size, step});
    if (size < bytes.size()) {
      bytes.resize(size);
      return bytes;
    }
  }
}

}  // namespace spinet
