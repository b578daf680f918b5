#include "core/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>

#include "core/errors.h"
#include "core/limits.h"

namespace spinet {
namespace {

// The number after the word `key` in a file, or the file's first word if there is no key.
std::optional<std::size_t> number_in_file(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

std::size_t room_under(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

struct CgroupFiles {
  const char *root, *limit, *used, *cache_key;
};

// The tightest limit of the group and those above it. Cached files count as used, but give way.
std::size_t room_in_cgroup(const CgroupFiles& files, std::string group, std::size_t room) {
  for (;; group.resize(group.rfind('/'))) {
    const std::string folder = files.root + group + '/';
    if (const auto limit = number_in_file(folder + files.limit); limit && *limit / 16 < room) {
      const std::size_t cache = number_in_file(folder + "memory.stat", files.cache_key).value_or(0);
      room = std::min(room, room_under(*limit, room_under(number_in_file(folder + files.used).value_or(0), cache)));
    }
    if (group.size() <= 1 || group.find('/') == group.npos) return room;
  }
}

std::size_t free_memory() {
  constexpr CgroupFiles kVersion1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                                  "total_inactive_file"};
  constexpr CgroupFiles kVersion2{"/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"};
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const auto kilobytes = number_in_file("/proc/meminfo", "MemAvailable:");
  std::size_t room = kilobytes ? *kilobytes * 1024 : static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::")) room = room_in_cgroup(kVersion2, line.substr(3), room);
    if (const auto at = line.find(":memory:"); at != line.npos)
      room = room_in_cgroup(kVersion1, line.substr(at + 8), room);
  }
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY) {
    room = std::min(room, room_under(cap.rlim_cur, number_in_file("/proc/self/statm").value_or(0) * page));
  }
  return room;
}

}  // namespace

std::size_t memory_budget(const Run& run, std::size_t least) {
  if (run.memory == 0) return std::max(least, free_memory() / 2);
  if (run.memory < least) {
    refuse("--memory: {} bytes are too little to work in; give {}M or more", run.memory, (least + 999'999) / 1'000'000);
  }
  return run.memory;
}

void require_room_for_model(const Run& run, double bytes) {
  require_memory(bytes, "training this model",
                 "use fewer units, classes, categories (--max-categories) or words (--max-words)");
  const double needed = bytes + kStreamMemory;
  if (run.memory == 0 || needed <= static_cast<double>(run.memory)) return;
  refuse(
      "training this model takes --memory {:.0f}M or more; fewer units, categories (--max-categories) or words "
      "(--max-words) would take less",
      needed / 1e6 + 1);
}

}  // namespace spinet
