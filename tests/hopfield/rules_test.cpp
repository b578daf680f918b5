#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hopfield/memories.h"
#include "models/hopfield/patterns.h"
#include "support/files.h"

namespace spinet::testing {
namespace {

void expect_weights(const Model& model, const std::vector<double>& expected, double tolerance) {
  const std::vector<float> weights = floats_of(model, "weights");
  ASSERT_EQ(weights.size(), expected.size());
  for (size_t k = 0; k < weights.size(); ++k) ASSERT_NEAR(weights[k], expected[k], tolerance) << k;
}

TEST(HopfieldRules, HebbAndStorkeyFollowTheirFormulas) {
  constexpr size_t kN = 37;
  const Table patterns = random_patterns(9, kN, 4);
  std::vector<double> hebb(kN * kN);
  std::vector<double> storkey(kN * kN);
  for (const std::vector<double>& x : stored_signs(store(patterns, {}))) {
    const auto field_without = [&, w = storkey](size_t i, size_t j) {
      return std::inner_product(x.begin(), x.end(), &w[i * kN], 0.0) - w[i * kN + j] * x[j];
    };
    for (size_t i = 0; i < kN; ++i) {
      for (size_t j = 0; j < kN; ++j) {
        if (i == j) continue;
        hebb[i * kN + j] += x[i] * x[j] / kN;
        storkey[i * kN + j] += (x[i] * x[j] - x[i] * field_without(j, i) - field_without(i, j) * x[j]) / kN;
      }
    }
  }
  expect_weights(store(patterns, {StorageRule::hebb}), hebb, 1e-7);
  expect_weights(store(patterns, {StorageRule::storkey}), storkey, 1e-4);
}

// Below capacity a pattern keeps an overlap of 0.97 with the state that it settles in; above, the overlap is lost.
TEST(HopfieldRules, HebbianRecallCollapsesNearFourteenPercent) {
  const auto share_retrieved = [](size_t count) {
    const Model model = store(random_patterns(count, 1000, 5), {StorageRule::hebb});
    const std::vector<Recollection> results = recall(model, random_patterns(100, 1000, 5));
    return std::ranges::count_if(results,
                                 [](const auto& r) { return hopfield::distance(r.probe.on, r.state.on) < 50; });
  };
  EXPECT_EQ(share_retrieved(100), 100);
  EXPECT_GE(share_retrieved(130), 90);
  EXPECT_LE(share_retrieved(170), 60);
  EXPECT_LE(share_retrieved(200), 15);
}

TEST(HopfieldRules, ProjectionHoldsAnySet) {
  EXPECT_TRUE(rc::check([] {
    const auto pixels = *rc::gen::resize(100, rc::gen::inRange<size_t>(2, 64));
    const auto count = *rc::gen::resize(100, rc::gen::inRange<size_t>(1, pixels + 3));
    // Each is a few flips from the one before, which is as hard as patterns get.
    Random random(*rc::gen::arbitrary<std::uint32_t>(), "walk");
    std::vector<std::uint64_t> words{random.bits() >> (64 - pixels)};
    while (words.size() < count) {
      words.push_back(words.back());
      for (size_t flips = 1 + random.below(5); flips > 0; --flips) words.back() ^= 1ULL << random.below(pixels);
    }
    const Table patterns = table_of_bits(words, pixels);
    const Model model = store(patterns, {StorageRule::projection});
    RC_ASSERT(review_memory(model).unstable.empty());
    for (const Recollection& result : recall(model, patterns)) RC_ASSERT(result.state == result.probe);
    // They are held by the weights, not by the allowance for rounding.
    const auto rounding = std::get<std::vector<double>>(model.tensors().at("rounding").values);
    RC_ASSERT(rounding[0] * rounding[1] < 0.01);
  }));
}

TEST(HopfieldRules, ProjectionRepairsWhereHebbCannot) {
  const Table patterns = random_patterns(60, 200, 6);
  const auto repaired = [&](StorageRule rule) {
    const auto results = recall(store(patterns, {rule}), patterns, {.noise = 0.1});
    return std::ranges::count(results, Outcome::stored, &Recollection::outcome);
  };
  EXPECT_GE(repaired(StorageRule::projection), 58);
  EXPECT_LE(repaired(StorageRule::hebb), 2);
}

TEST(HopfieldRules, UnlearningCutsSpuriousStatesAndRaisesRecall) {
  const auto count = [](StorageRule rule, size_t stored, const Table& probes, double noise, Outcome outcome) {
    const auto results = recall(store(random_patterns(stored, 100, 7), {rule}), probes, {.noise = noise});
    return std::ranges::count(results, outcome, &Recollection::outcome);
  };
  const Table starts = random_patterns(300, 100, 8);
  EXPECT_LT(count(StorageRule::unlearning, 10, starts, 0, Outcome::spurious),
            count(StorageRule::hebb, 10, starts, 0, Outcome::spurious) * 2 / 3);
  const Table patterns = random_patterns(25, 100, 7);
  EXPECT_GE(count(StorageRule::unlearning, 25, patterns, 0.1, Outcome::stored), 22);
  EXPECT_LE(count(StorageRule::hebb, 25, patterns, 0.1, Outcome::stored), 8);
}

TEST(HopfieldRules, TooManyWeightsAreRefusedWithTheRemedy) {
  const Table patterns = random_patterns(2, 65536, 9);
  EXPECT_REFUSED(store(patterns, {StorageRule::hebb}), "Use --rule dense");
  EXPECT_EQ(recall(store(patterns, {}), patterns, {.noise = 0.4})[1].label(), "2");
}

TEST(HopfieldRules, ConfusablePairsAreThoseThatAFullSearchFinds) {
  Random random(10, "near");
  std::vector<std::uint64_t> words(2 * 80);
  for (size_t k = 0; k < 80 * 5; ++k) flip_bit(Bits(words).subspan(k / 5 * 2), random.below(100));
  const Model model = store(table_of_bits(words, 100), {});
  std::vector<size_t> distances;
  for (size_t a = 0; a < memory_contents(model).labels.size(); ++a) {
    for (size_t b = 0; b < a; ++b)
      distances.push_back(hopfield::distance(stored_pattern(model, a).on, stored_pattern(model, b).on));
  }
  std::ranges::sort(distances);
  const MemoryReview review = review_memory(model);
  EXPECT_EQ(review.confusable_count, std::ranges::upper_bound(distances, 8U) - distances.begin());
  ASSERT_EQ(review.confusable.size(), 100U);
  for (size_t k = 0; k < 100; ++k) EXPECT_EQ(review.confusable[k].distance, distances[k]);
}

}  // namespace
}  // namespace spinet::testing
