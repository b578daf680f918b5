#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "command.h"
#include "parser.h"
#include "spinet/error.h"
#include "spinet/ranks.h"

namespace spinet::cli {
namespace {

constexpr std::string_view kAloneRemedy = "If each process has a job of its own, set SPINET_ALONE=1";

struct Ending {
  int status = 0;
  std::string cause;
  bool follows_another = false;  ///< It failed only because another rank had left.
};

void check_same_arguments(Ranks& ranks, int argc, char** argv) {
  std::string arguments;
  for (int i = 1; i < argc; ++i) (arguments += argv[i]) += '\0';
  const std::vector<std::string> all = ranks.gather(arguments);
  if (std::count(all.begin(), all.end(), arguments) == std::ssize(all)) return;
  throw InputError(fmt::format("the ranks share one job, but were given different arguments. {}", kAloneRemedy));
}

void run_command_line(int argc, char** argv, Console& console, Ranks* ranks) {
  if (ranks != nullptr) {
    console.join(*ranks);
    check_same_arguments(*ranks, argc, argv);
  }
  const auto commands = all_commands();
  const std::vector<Usage> usages = usages_of(commands, console);
  const auto chosen = parse_command_line(argc, argv, usages, build_name());
  if (!chosen) return;
  if (ranks != nullptr && !commands[*chosen]->shares_work()) {
    throw InputError(fmt::format("only train and anneal share their work among ranks; start {} as one process. {}",
                                 usages[*chosen].name, kAloneRemedy));
  }
  commands[*chosen]->run(console);
}

template <class Job>
Ending ending_of(const Job& job) {
  try {
    job();
    return {};
  } catch (const InputError& error) {
    return {2, error.what()};
  } catch (const RankLeft& error) {
    return {1, error.what(), true};
  } catch (const std::bad_alloc&) {
    return {1, "out of memory"};
  } catch (const std::exception& error) {
    return {1, error.what()};
  }
}

int end_alone(const Ending& ending, Console& console) {
  if (ending.status != 0) console.error(fmt::format("spinet: {}", ending.cause));
  return ending.status;
}

// Each cause is printed once, by the first rank that met it, and all ranks end with the status of the first to fail.
int end_together(const Ending& ending, Console& console, Ranks& ranks) {
  const bool failed = ending.status != 0 && !ending.follows_another;
  const Ending with_rank{ending.status, fmt::format("rank {}: {}", ranks.index(), ending.cause)};
  const std::string words = failed ? fmt::format("{}{}", ending.status, ending.cause) : "";
  const std::optional<std::vector<std::string>> all = ranks.leave(words, failed);
  if (!all) ranks.abort(end_alone(with_rank, console));

  const auto first = std::find_if(all->begin(), all->end(), [](const std::string& one) { return !one.empty(); });
  if (first == all->end()) return end_alone(with_rank, console);
  if (failed && std::find(all->begin(), all->end(), words) == all->begin() + std::ptrdiff_t(ranks.index())) {
    const bool met_by_all = std::count(all->begin(), all->end(), words) == std::ssize(*all);
    end_alone(met_by_all ? ending : with_rank, console);
  }
  return first->front() - '0';
}

}  // namespace
}  // namespace spinet::cli

int main(int argc, char** argv) {
  using namespace spinet::cli;
  std::unique_ptr<spinet::Ranks> ranks;
  Console console;
  const Ending ending = ending_of([&] {
    ranks = spinet::join_ranks();
    run_command_line(argc, argv, console, ranks.get());
  });
  return ranks ? end_together(ending, console, *ranks) : end_alone(ending, console);
}
