#include "spinet/output_file.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

#include "core/errors.h"

namespace spinet {

namespace fs = std::filesystem;

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  if (path == "-") {
    path_ = "standard output";
    file_ = stdout;
    return;
  }
  std::error_code absent;
  const fs::file_status older = fs::status(path, absent);
  if (fs::is_regular_file(older)) path_ = fs::canonical(path);  // replace a link's file, not the link
  if (fs::is_regular_file(older) || !fs::exists(older)) {
    static std::atomic<unsigned> counter;
    temporary_ = path_.parent_path() / fmt::format(".spinet-{}-{}.tmp", getpid(), counter++);
  }
  file_ = temporary_.empty() ? std::fopen(path_.c_str(), "wb") : std::fopen(temporary_.c_str(), "wbx");
  if (file_ == nullptr) refuse("cannot write {}: {}", path.string(), std::generic_category().message(errno));
  if (fs::is_regular_file(older)) fs::permissions(temporary_, older.permissions(), absent);
}

OutputFile::~OutputFile() {
  if (file_ != stdout) std::fclose(file_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fflush(file_) != 0) fail();
  if (temporary_.empty()) return;
  if (fsync(fileno(file_)) != 0 || std::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  temporary_.clear();
}

void OutputFile::fail() const {
  throw Error(fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(errno)));
}

}  // namespace spinet
