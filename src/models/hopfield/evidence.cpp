#include "models/hopfield/evidence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <unordered_map>

namespace spinet::hopfield {

Evidence::Evidence(Patterns patterns, std::span<const std::string> labels)
    : patterns_(std::move(patterns)), log_factorials_(patterns_.pixels() + 1), varying_(patterns_.words()) {
  std::unordered_map<std::string_view, size_t> first;
  for (const std::string& label : labels) classes_.push_back(first.try_emplace(label, classes_.size()).first->second);
  for (size_t k = 2; k < log_factorials_.size(); ++k) log_factorials_[k] = log_factorials_[k - 1] + std::log(k);
  for (size_t k = 1; k < patterns_.size(); ++k) {
    const ConstBits one = patterns_[0];
    const ConstBits other = patterns_[k];
    for (size_t w = 0; w < one.size(); ++w) varying_[w] |= one[w] ^ other[w];
  }
}

bool Evidence::beats_chance(size_t distance, size_t known) const {
  if (2 * distance >= known) return false;
  if (distance == 0) return true;
  // A geometric series bounds the binomial tail, and the sum over the patterns bounds the chance for any of them.
  const auto n = static_cast<double>(known);
  const auto d = static_cast<double>(distance);
  const double log_ways = log_factorials_[known] - log_factorials_[distance] - log_factorials_[known - distance];
  const double tail = std::exp(log_ways - n * std::numbers::ln2) * (n - d + 1) / (n - 2 * d + 1);
  // A few pixels can never be strong evidence, so of a close match less is asked.
  return tail * static_cast<double>(patterns_.size()) <= (5 * distance <= known ? 0.05 : 0.002);
}

// The G statistic for one rate of flips in three sets of pixels: those that are alike in all patterns, and of the rest
// those that are on and those that are off in this one.
double Evidence::unevenness(size_t pattern, const Pattern& probe) const {
  const ConstBits stored = patterns_[pattern];
  std::array<std::array<int, 2>, 3> counts{};  // pixels and flips: in all, varying, varying and on
  for (size_t w = 0; w < stored.size(); ++w) {
    const std::uint64_t known =
        probe.known.empty() ? ~std::uint64_t{0} >> (w < probe.size / 64 ? 0 : 64 - probe.size % 64) : probe.known[w];
    const std::array sets{known, known & varying_[w], known & varying_[w] & stored[w]};
    for (size_t k = 0; k < sets.size(); ++k) {
      counts[k][0] += std::popcount(sets[k]);
      counts[k][1] += std::popcount(sets[k] & (stored[w] ^ probe.on[w]));
    }
  }
  const auto x_log_x = [](int x) { return x > 0 ? x * std::log(x) : 0; };
  const auto fit = [&](int pixels, int flips) { return x_log_x(flips) + x_log_x(pixels - flips) - x_log_x(pixels); };
  const auto [all, varying, on] = counts;
  return 2 * (fit(all[0] - varying[0], all[1] - varying[1]) + fit(varying[0] - on[0], varying[1] - on[1]) +
              fit(on[0], on[1]) - fit(all[0], all[1]));
}

// Noise strikes all pixels alike. Other damage, such as an erased half, can turn one pattern into a likeness of
// another, so it is accepted only where no other label comes close.
bool Evidence::is_copy_of(size_t pattern, const Pattern& probe, std::span<const std::uint32_t> distances,
                          size_t known) const {
  constexpr double kUneven = 13.8;  // noise exceeds it once in 1,000 probes
  const size_t close = distances[pattern] + distances[pattern] / 2;
  bool has_rival = 2 * close > known;
  for (size_t k = 0; k < distances.size() && !has_rival; ++k)
    has_rival = distances[k] <= close && !same_label(k, pattern);
  return !has_rival || unevenness(pattern, probe) <= kUneven;
}

// Each further flip multiplies the likelihood by q / (1 - q). The nearest pattern gives the estimate of the rate q.
std::vector<Candidate> Evidence::rank(std::span<const std::uint32_t> distances, size_t known, size_t most,
                                      bool all) const {
  constexpr double kLeastLogOdds = -20;
  const size_t least = std::ranges::min(distances);
  const double rate =
      std::min(0.49, std::max(0.02, static_cast<double>(least)) / static_cast<double>(std::max<size_t>(known, 1)));
  const double per_flip = std::log(rate / (1 - rate));
  const size_t reach = all ? known : least + static_cast<size_t>(kLeastLogOdds / per_flip);

  struct Entry {
    size_t pattern;
    size_t distance;
    double weight;
  };
  std::vector<Entry> entries;
  std::vector<double> weights;  // by further flips
  double total = 0;
  for (size_t k = 0; k < distances.size(); ++k) {
    if (distances[k] > reach) continue;
    const size_t flips = distances[k] - least;
    while (weights.size() <= flips) weights.push_back(std::exp(per_flip * static_cast<double>(weights.size())));
    entries.push_back({k, distances[k], weights[flips]});
    total += weights[flips];
  }
  const auto by_label = [&](const Entry& e) { return std::tuple(classes_[e.pattern], e.distance, e.pattern); };
  if (!std::ranges::is_sorted(entries, {}, by_label)) std::ranges::sort(entries, {}, by_label);  // labels repeat
  size_t labels = 0;
  for (const Entry entry : entries) {
    if (labels > 0 && same_label(entries[labels - 1].pattern, entry.pattern)) {
      entries[labels - 1].weight += entry.weight;
    } else {
      entries[labels++] = entry;
    }
  }
  entries.resize(labels);
  std::vector<Candidate> candidates(std::min(most, labels));
  std::ranges::partial_sort(entries, entries.begin() + std::ssize(candidates), {},
                            [](const Entry& e) { return std::tuple(-e.weight, e.distance, e.pattern); });
  for (size_t k = 0; k < candidates.size(); ++k) {
    candidates[k] = {entries[k].pattern, {}, std::min(1.0, entries[k].weight / total), entries[k].distance};
  }
  return candidates;
}

}  // namespace spinet::hopfield
