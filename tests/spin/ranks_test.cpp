#include "support/ranks.h"

#include <gtest/gtest.h>

#include "problems.h"
#include "spinet/anneal.h"

namespace spinet::testing {
namespace {

/// Each rank's result. They have one or two threads, and only the first has the problem.
std::vector<AnnealResult> anneal_on(std::size_t count, const Problem& problem, const AnnealOptions& options,
                                    const std::function<void(spinet::Run&)>& adjust = {}) {
  std::vector<AnnealResult> results(count);
  on_ranks(count, [&](Ranks& ranks) {
    spinet::Run run{.threads = static_cast<int>(1 + ranks.index() % 2), .ranks = &ranks};
    if (adjust) adjust(run);
    results[ranks.index()] = anneal(ranks.index() == 0 ? problem : Problem{}, options, run);
  });
  return results;
}

void expect_same_reads(const AnnealResult& got, const AnnealResult& wanted) {
  EXPECT_EQ(got.energies, wanted.energies);
  EXPECT_EQ(got.states, wanted.states);
  ASSERT_EQ(got.top.size(), wanted.top.size());
  for (std::size_t i = 0; i < got.top.size(); ++i) EXPECT_EQ(got.top[i].state, wanted.top[i].state);
}

Problem glass() { return random_problem(ProblemKind::ising, 120, 0.08, 0, 1); }

TEST(AnnealOnRanks, GivesTheReadsOfOneProcess) {
  const Problem problem = glass();
  const std::vector<Assignment> starts{Assignment(120, 1), Assignment(120, -1), anneal(problem).best.state};
  const std::vector<AnnealOptions> requests{
      {.reads = 1, .sweeps = 10},
      {.reads = 33, .sweeps = 10, .top = 5},
      {.reads = 333, .sweeps = 10, .clamps = {{3, -1}}, .all = true},
      {.reads = 100, .sweeps = 32, .tempering = 3, .all = true},
      {.reads = 100, .sweeps = 5, .temperatures = {2}, .starts = starts, .all = true},
      {.target = anneal(problem).best.energy},
  };
  for (const AnnealOptions& options : requests) {
    const AnnealResult alone = anneal(problem, options);
    for (const std::size_t count : {2, 4}) {
      for (const AnnealResult& result : anneal_on(count, problem, options)) expect_same_reads(result, alone);
    }
  }
}

TEST(AnnealOnRanks, AgreeOnTheResultOfATimedSearch) {
  const std::vector<AnnealResult> results = anneal_on(3, glass(), {.time = 0.3, .trace = true});
  for (const AnnealResult& result : results) expect_same_reads(result, results[0]);
  EXPECT_GE(results[0].energies.size(), 3 * AnnealOptions::kReadsPerBlock);
  EXPECT_FALSE(results[0].trace.empty());
}

TEST(AnnealOnRanks, AStopOnOneRankEndsAll) {
  const std::atomic<bool> stop = true;
  const auto stop_last = [&](spinet::Run& run) { run.stop = run.ranks->index() == 2 ? &stop : nullptr; };
  for (const AnnealResult& result : anneal_on(3, glass(), {.sweeps = 1'000'000'000}, stop_last)) {
    EXPECT_TRUE(result.interrupted);
  }
}

TEST(AnnealOnRanks, AnErrorOnOneRankEndsAll) {
  const auto fail_first = [](spinet::Run& run) {
    if (run.ranks->index() == 0) run.on_progress = [](const Progress& /*progress*/) { throw std::range_error("no"); };
  };
  EXPECT_THROW(anneal_on(2, glass(), {.sweeps = 1'000'000'000}, fail_first), std::range_error);
  EXPECT_THROW(anneal_on(2, glass(), {.reads = 0}), InputError);
}

}  // namespace
}  // namespace spinet::testing
