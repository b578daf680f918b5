#include "spinet/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <cerrno>
#include <charconv>
#include <optional>
#include <system_error>
#include <utility>

#include "core/errors.h"
#include "core/function_ref.h"

namespace spinet {

namespace fs = std::filesystem;

namespace {

/// 1 for /dev/fd/1, which /dev/stdout links to.
std::optional<int> descriptor_named(const fs::path& path) {
  const std::string name = path.filename();
  int descriptor = 0;
  std::error_code absent;
  if (std::from_chars(name.data(), name.data() + name.size(), descriptor).ec != std::errc() ||
      fs::canonical(path.parent_path(), absent) != fs::weakly_canonical("/dev/fd", absent)) {
    return std::nullopt;
  }
  return descriptor;
}

/// Where a chain of links ends, even if no file is there yet. It must not be a loop.
fs::path behind_links(const fs::path& path) {
  fs::path end = fs::absolute(path);
  for (std::error_code absent; fs::is_symlink(end, absent) && !descriptor_named(end);) {
    end = end.parent_path() / fs::read_symlink(end);
  }
  return end;
}

std::string link_to(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

/// Fails on other systems, and on some file systems, such as NFS.
int open_nameless([[maybe_unused]] const fs::path& folder, [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) return open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
#endif
  return -1;
}

/// The first hidden name beside `target` that `create` finds free. Empty if it fails for another reason.
fs::path create_beside(const fs::path& target, FunctionRef<bool(const fs::path&)> create) {
  for (unsigned number = 0;; ++number) {
    fs::path name = target.parent_path() / fmt::format(".spinet-{}-{}.tmp", getpid(), number);
    if (create(name)) return name;
    if (errno != EEXIST) return {};
  }
}

/// Nobody may come to read the new file who could not read the older one.
void copy_access([[maybe_unused]] const fs::path& path, const struct stat& older, int descriptor) {
  const bool keeps_group = fchown(descriptor, older.st_uid, older.st_gid) == 0 ||
                           fchown(descriptor, static_cast<uid_t>(-1), older.st_gid) == 0;
#ifdef __linux__
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::string list(std::max<ssize_t>(getxattr(path.c_str(), kAccessList, nullptr, 0), 0), 0);
  if (list.empty()) {
    fremovexattr(descriptor, kAccessList);  // the folder's default
  } else if (getxattr(path.c_str(), kAccessList, list.data(), list.size()) != std::ssize(list) ||
             fsetxattr(descriptor, kAccessList, list.data(), list.size(), 0) != 0) {
    return;
  }
#endif
  fchmod(descriptor, older.st_mode & (S_IRWXU | S_IRWXO | (keeps_group ? S_IRWXG : 0)));
}

/// So that the new name outlasts a power cut. The file is in place already, and not every system can do this.
void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  if (path == "-") {
    path_ = "standard output";
    file_ = stdout;
    return;
  }
  const auto require = [&](bool succeeded) {
    if (!succeeded) refuse("cannot write {}: {}", path.string(), std::generic_category().message(errno));
  };
  struct stat older {};
  const bool exists = stat(path.c_str(), &older) == 0;
  require(exists || (errno == ENOENT && path.has_filename()));
  const fs::path target = behind_links(path);
  int descriptor = -1;
  if (const auto inherited = descriptor_named(target)) {  // the shell may have opened it for appending
    descriptor = fcntl(*inherited, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(older.st_mode)) {
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    require(!exists || faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0);
    target_ = target;
    const mode_t mode = exists ? 0600 : 0666;
    if ((descriptor = open_nameless(target.parent_path(), mode)) < 0) {
      temporary_ = create_beside(target, [&](const fs::path& name) {
        return (descriptor = open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode)) >= 0;
      });
    }
    if (exists && descriptor >= 0) copy_access(target, older, descriptor);
  }
  require(descriptor >= 0);
  if ((file_ = fdopen(descriptor, "wb")) == nullptr) close(descriptor);
  require(file_ != nullptr);
}

OutputFile::~OutputFile() {
  if (file_ != stdout) std::fclose(file_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::flush() {
  if (std::fflush(file_) != 0) fail();
}

void OutputFile::commit() {
  flush();
  if (target_.empty()) return;
  if (std::ferror(file_) != 0 || fsync(fileno(file_)) != 0) fail();
  const auto link_as = [&](const fs::path& name) {
    return linkat(AT_FDCWD, link_to(fileno(file_)).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  // A link cannot replace a file, so the whole new file then bears another name for an instant.
  if (temporary_.empty() && !link_as(target_) && (temporary_ = create_beside(target_, link_as)).empty()) fail();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
  sync_folder(std::exchange(target_, {}).parent_path());
}

void OutputFile::fail() const {
  const int cause = errno;
  throw Error(fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(cause)));
}

}  // namespace spinet
