#include "support/ranks.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/random.h"

namespace spinet::testing {
namespace {

std::vector<float> terms_of(std::size_t rank, std::size_t size) {
  Random random(rank, "terms");
  std::vector<float> terms(size);
  for (float& term : terms) term = static_cast<float>(random.normal());
  return terms;
}

TEST(Ranks, ExchangeGivesEachRankItsParts) {
  const auto letter = [](std::size_t from, std::size_t to) {
    return std::string(from * to, char('a' + 3 * from + to));
  };
  on_ranks(3, [&](Ranks& ranks) {
    const std::size_t me = ranks.index();
    const std::string to_0 = letter(me, 0), to_1 = letter(me, 1), to_2 = letter(me, 2);
    EXPECT_THAT(ranks.exchange(std::vector<std::string_view>{to_0, to_1, to_2}),
                ::testing::ElementsAre(letter(0, me), letter(1, me), letter(2, me)));
    EXPECT_EQ(ranks.broadcast(fmt::format("from {}", me)), "from 0");
  });
}

TEST(Ranks, SumIsRightAndHasTheSameBitsOnEveryRank) {
  for (const std::size_t count : {1, 2, 5}) {
    for (const std::size_t size : {0, 1, 3, 1001}) {
      std::vector<std::vector<float>> sums(count);
      on_ranks(count, [&](Ranks& ranks) { ranks.sum(sums[ranks.index()] = terms_of(ranks.index(), size)); });
      std::vector<double> truth(size);
      for (std::size_t rank = 0; rank < count; ++rank) {
        const std::vector<float> terms = terms_of(rank, size);
        for (std::size_t i = 0; i < size; ++i) truth[i] += terms[i];
        EXPECT_EQ(sums[rank], sums[0]);
      }
      for (std::size_t i = 0; i < size; ++i) EXPECT_NEAR(sums[0][i], truth[i], 1e-5);
    }
  }
}

TEST(Ranks, ThoseThatWaitLearnThatOneHasLeft) {
  on_ranks(3, [](Ranks& ranks) {
    const bool fails = ranks.index() == 1;
    if (!fails) {
      EXPECT_THROW(ranks.gather("work"), RankLeft);
    }
    EXPECT_THAT(ranks.leave(fails ? "no disk" : "", fails).value(), ::testing::ElementsAre("", "no disk", ""));
  });
}

TEST(Ranks, SumsOfDifferentLengthsAreAnError) {
  on_ranks(2, [](Ranks& ranks) {
    std::vector<double> values(4 + ranks.index());
    EXPECT_THROW(ranks.sum(values), Error);
  });
}

TEST(Ranks, ThoseOnOneHostDivideItsCores) {
  int alone = 0;
  on_ranks(1, [&](Ranks& ranks) { alone = share_of_cores(ranks); });
  on_ranks(2, [&](Ranks& ranks) { EXPECT_EQ(share_of_cores(ranks), std::max(1, alone / 2)); });
}

}  // namespace
}  // namespace spinet::testing
