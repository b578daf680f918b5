#include <algorithm>
#include <tuple>

#include "core/threads.h"
#include "models/hopfield/memory.h"

namespace spinet::hopfield {
namespace {

constexpr size_t kMostPairs = 100;

void keep_closest(std::vector<ConfusablePair>& pairs) {
  std::ranges::sort(pairs, {}, [](const ConfusablePair& p) { return std::tuple(p.distance, p.first, p.second); });
  pairs.resize(std::min(pairs.size(), kMostPairs));
}

/// A hash of every `parts`-th bit of each pattern, for each start.
Matrix<std::uint64_t> hash_parts(const Patterns& patterns, size_t parts) {
  std::uint64_t comb = 0;
  for (size_t bit = 0; bit < 64; bit += parts) comb |= std::uint64_t{1} << bit;
  Matrix<std::uint64_t> hashes(patterns.size(), parts);
  parallel_blocks(patterns.size(), 256, [&](size_t first, size_t count) {
    for (size_t k = first; k < first + count; ++k) {
      std::uint64_t* hash = hashes.row(k);
      for (const std::uint64_t word : patterns[k]) {
        for (size_t part = 0; part < parts; ++part) {
          hash[part] = std::rotl((hash[part] ^ (word & comb << part)) * 0x9e3779b97f4a7c15, 29);
        }
      }
    }
  });
  return hashes;
}

// Two patterns within d pixels agree in one of any d + 1 parts. So only those that share a part's hash are compared.
void find_confusable(const Patterns& patterns, const Evidence& evidence, MemoryReview& review) {
  // At 10% noise, one of two patterns that are 8 pixels apart is nearer to the other once in 400 probes.
  const size_t reach = std::min<size_t>(8, patterns.pixels() / 5);
  const Matrix<std::uint64_t> hashes = hash_parts(patterns, reach + 1);
  std::vector<MemoryReview> found(hashes.cols());
  parallel_for(found.size(), [&](size_t part) {
    std::vector<std::pair<std::uint64_t, size_t>> order(patterns.size());
    for (size_t k = 0; k < order.size(); ++k) order[k] = {hashes(k, part), k};
    std::ranges::sort(order);
    for (auto one = order.begin(); one != order.end(); ++one) {
      for (auto other = one + 1; other != order.end() && other->first == one->first; ++other) {
        const size_t a = one->second;
        const size_t b = other->second;
        const bool met_before = !std::equal(hashes.row(a), hashes.row(a) + part, hashes.row(b), std::not_equal_to());
        if (met_before || evidence.same_label(a, b)) continue;
        const size_t apart = distance(patterns[a], patterns[b]);
        if (apart > reach) continue;
        ++found[part].confusable_count;
        found[part].confusable.push_back({a, b, apart});
        if (found[part].confusable.size() > 2 * kMostPairs) keep_closest(found[part].confusable);
      }
    }
  });
  for (const MemoryReview& part : found) {
    review.confusable_count += part.confusable_count;
    review.confusable.insert(review.confusable.end(), part.confusable.begin(), part.confusable.end());
  }
  keep_closest(review.confusable);
}

}  // namespace

MemoryReview Memory::review(const Run& run) const {
  MemoryReview review{storage_.capacity(patterns_.pixels())};
  std::vector<std::uint8_t> moves(patterns_.size());
  if (net_) {
    parallel_for(moves.size(), [&](size_t k) { moves[k] = net_->is_stable(patterns_[k]) ? 0 : 1; });
  } else if (!dense_->is_decisive()) {
    recall(patterns_, patterns_.size(), {.steps = 1}, run, [&](size_t k, Recollection&& r) { moves[k] = r.steps; });
  }
  for (size_t k = 0; k < moves.size(); ++k) {
    if (moves[k] != 0) review.unstable.push_back(k);
  }
  find_confusable(patterns_, evidence_, review);
  return review;
}

NoiseTrial Memory::try_noise(const Patterns& clean, std::span<const std::string> labels, size_t count,
                             const RecallOptions& options, const Run& run) const {
  NoiseTrial trial{options.noise.value_or(0)};
  recall(clean, count, options, run, [&](size_t row, Recollection&& result) {
    const auto is_clean = [&](ConstBits bits) { return std::ranges::equal(bits, clean[row]); };
    const bool right =
        is_clean(patterns_[result.candidates[0].pattern]) || (!labels.empty() && result.label() == labels[row]);
    const size_t nearest = std::ranges::min_element(result.candidates, {}, &Candidate::distance)->pattern;
    ++trial.probes;
    trial.recall += is_clean(result.state.on) && result.outcome != Outcome::cycle ? 1 : 0;
    trial.nearest += is_clean(patterns_[nearest]) ? 1 : 0;
    trial.accuracy += right ? 1 : 0;
    trial.wrong_stored += !right && result.outcome == Outcome::stored ? 1 : 0;
    ++trial.outcomes[static_cast<size_t>(result.outcome)];
  });
  const auto probes = static_cast<double>(std::max<size_t>(trial.probes, 1));
  for (double* share : {&trial.recall, &trial.nearest, &trial.accuracy, &trial.wrong_stored}) *share /= probes;
  for (double& share : trial.outcomes) share /= probes;
  return trial;
}

}  // namespace spinet::hopfield
