/* Preloaded into a process, this brings it to grief while it saves a file.
 *   KILL_AT=N     SIGKILL before the Nth of the calls below
 *   FAIL=NAME     that call fails as on a full disk
 *   NO_TMPFILE=1  a file system without nameless files
 *   TRACE=1       each call's name goes to standard error */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int fails(const char *name) {
  static int calls;
  if (getenv("TRACE")) dprintf(STDERR_FILENO, "%s\n", name);
  if (getenv("KILL_AT") && ++calls == atoi(getenv("KILL_AT"))) raise(SIGKILL);
  if (!getenv("FAIL") || strcmp(getenv("FAIL"), name) != 0) return 0;
  errno = ENOSPC;
  return 1;
}

/* Half of the bytes reach the file first. */
size_t fwrite(const void *bytes, size_t size, size_t count, FILE *file) {
  if (fileno(file) <= STDERR_FILENO) return REAL(fwrite)(bytes, size, count, file);
  const size_t half = REAL(fwrite)(bytes, size, count / 2, file);
  fflush(file);
  return fails("fwrite") ? half : half + REAL(fwrite)((const char *)bytes + half * size, size, count - half, file);
}

int fsync(int file) { return fails("fsync") ? -1 : REAL(fsync)(file); }

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
  return fails("linkat") ? -1 : REAL(linkat)(from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to) { return fails("rename") ? -1 : REAL(rename)(from, to); }

int open(const char *path, int flags, ...) {
  const int nameless = (flags & O_TMPFILE) == O_TMPFILE;
  va_list rest;
  va_start(rest, flags);
  const int mode = nameless || (flags & O_CREAT) ? va_arg(rest, int) : 0;
  va_end(rest);
  if (!nameless || !getenv("NO_TMPFILE")) return REAL(open)(path, flags, mode);
  errno = EOPNOTSUPP;
  return -1;
}
