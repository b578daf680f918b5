#include <array>
#include <numeric>
#include <thread>

#include "core/denormals.h"
#include "core/random.h"
#include "core/text.h"
#include "core/threads.h"
#include "core/watch.h"
#include "spinet/columns.h"
#include "spinet/output_file.h"
#include "support/files.h"
#include "support/simd.h"

namespace spinet::testing {
namespace {

TEST(Random, NormalDrawsHaveUnitVariance) {
  Random random(1, "test");
  double sum = 0;
  double squares = 0;
  constexpr int kDraws = 100000;
  for (int i = 0; i < kDraws; ++i) {
    const double x = random.normal();
    sum += x;
    squares += x * x;
  }
  EXPECT_NEAR(sum / kDraws, 0, 0.01);
  EXPECT_NEAR(squares / kDraws, 1, 0.02);
}

TEST(Random, StreamsDependOnSeedTaskAndPart) {
  EXPECT_EQ(Random(1, "a").fork(2).bits(), Random(1, "a").fork(2).bits());
  EXPECT_NE(Random(1, "a").bits(), Random(2, "a").bits());
  EXPECT_NE(Random(1, "a").bits(), Random(1, "b").bits());
  EXPECT_NE(Random(1, "a").fork(0).bits(), Random(1, "a").fork(1).bits());
}

TEST(Threads, BlocksCoverEachItemOnce) {
  std::vector<int> visits(1001);
  parallel_blocks(visits.size(), 64, [&](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) ++visits[i];
  });
  EXPECT_THAT(visits, ::testing::Each(1));
  EXPECT_EQ(with_threads(1, [] { return thread_count(); }), 1U);
}

TEST(Denormals, AreFlushedOnlyInsideTheScope) {
  volatile double tiny = 1e-323;
  volatile double inside = 0;
  {
    const FlushDenormals flush;
    inside = tiny * 2;
  }
  EXPECT_EQ(inside, 0);
  EXPECT_GT(tiny * 2, 0);
}

TEST(Text, ParsesWholeNumbersAndFoldsCase) {
  EXPECT_EQ(parse_double("+1.5e3"), 1500);
  EXPECT_EQ(parse_double("12 kg"), std::nullopt);
  EXPECT_EQ(fold_case("GRÖSSE"), fold_case("Größe"));
}

TEST(Option, SetsFieldsFromText) {
  std::vector<std::string> names;
  option("ignore", "COLS", names, "").set("a, b\\,c");
  EXPECT_THAT(names, ::testing::ElementsAre("a", "b,c"));

  std::optional<Task> task;
  const Option choice = option("task", task, "");
  EXPECT_FALSE(choice.given());
  choice.set("Regression");
  EXPECT_EQ(task, Task::regression);
  EXPECT_REFUSED(choice.set("ranking"), "classification, regression");
}

TEST(Watch, ALongJobReportsOnItsOwnThreadAndStopsMidway) {
  constexpr size_t kTasks = 100'000;
  std::atomic<bool> stop = false;
  std::atomic<size_t> done = 0;
  const auto ask_to_stop = [&, caller = std::this_thread::get_id()](const Progress& progress) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_EQ(progress.status, "waiting");
    stop = true;
  };
  const auto wait = [&](size_t /*task*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ++done;
  };
  const auto job = [&] { parallel_for(kTasks, wait); };
  EXPECT_THROW(run_watched({.threads = 2, .stop = &stop, .on_progress = ask_to_stop}, "waiting", job), Error);
  EXPECT_LT(done, kTasks / 2);
  EXPECT_NO_THROW(parallel_for(2, wait));
}

TEST(OutputFile, ReplacesAnOlderFileOnlyOnCommit) {
  const TempFolder folder;
  const auto path = folder.write("out", "old");
  OutputFile(path).write("lost");
  EXPECT_EQ(contents(path), "old");

  OutputFile file(path);
  file.write("new");
  file.commit();
  EXPECT_EQ(contents(path), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(OutputFile, ReportsAFullDisk) {
  OutputFile file("/dev/full");
  file.write("x");
  EXPECT_THROW(file.commit(), Error);
}

TEST(Simd, EveryLevelCanBeForced) {
  size_t levels = 0;
  for_each_simd_level([&] { ++levels; });
  EXPECT_EQ(levels, kernels::simd_levels().size());
  EXPECT_FALSE(kernels::use_simd_level("no such level"));
}

}  // namespace
}  // namespace spinet::testing
