#include "stream/shared_notices.h"

#include "core/archive.h"
#include "spinet/ranks.h"

namespace spinet {

void with_shared_notices(const Run& run, FunctionRef<void(const Run&)> job) {
  if (run.ranks == nullptr) return job(run);
  std::vector<std::string> notices;
  Run own = run;
  own.on_notice = [&](std::string_view text) { notices.emplace_back(text); };
  job(own);
  for (const std::string& message : run.ranks->gather(pack(notices))) {
    unpack(message, notices);
    for (const std::string& text : notices) run.notice(text);
  }
}

}  // namespace spinet
