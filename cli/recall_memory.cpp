// What `train` and `info` say about a Hopfield memory.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "recall.h"
#include "text_table.h"

namespace spinet::cli {
namespace {

constexpr std::size_t kMostListed = 30;
constexpr std::size_t kMostListedPairs = 10;

std::string some_of(const std::vector<std::string>& items, std::size_t count) {
  const std::string listed = fmt::format("{}", fmt::join(items, ", "));
  return count > items.size() ? fmt::format("{} and {} more", listed, count - items.size()) : listed;
}

}  // namespace

std::string memory_text(const Model& model, const Run& run) {
  const MemoryContents& contents = memory_contents(model);
  const MemoryReview review = review_memory(model, run);
  const std::size_t count = contents.labels.size();
  const double full = 100 * static_cast<double>(count) / review.capacity;
  std::vector<std::string> unstable;
  for (const std::size_t k : review.unstable) {
    if (unstable.size() < kMostListed) unstable.push_back(contents.labels[k]);
  }
  std::vector<std::string> pairs;
  for (const ConfusablePair& pair : review.confusable) {
    if (pairs.size() == kMostListedPairs) break;
    pairs.push_back(
        fmt::format("{} and {} ({})", contents.labels[pair.first], contents.labels[pair.second], pair.distance));
  }
  TextRows rows{
      {"patterns", fmt::format("{}, of {} pixels", count, contents.width * contents.height)},
      {"how full", fmt::format("{}: the {} rule holds {} {:.3g} random patterns",
                               full < 0.1 ? "under 0.1%" : fmt::format("{:.1f}%", full), name_of(contents.rule),
                               review.capacity < 1e300 ? "about" : "over", review.capacity)},
      {"not stable", unstable.empty() ? "none"
                                      : fmt::format("{} of {}: {}", review.unstable.size(), count,
                                                    some_of(unstable, review.unstable.size()))},
      {"easily confused", pairs.empty() ? "none" : "(pixels apart) " + some_of(pairs, review.confusable_count)}};
  const bool has_remedy = !unstable.empty() && contents.rule != StorageRule::dense;
  return format_table(rows) +
         (has_remedy ? "A pattern that is not stable cannot be recalled. --rule dense holds them all.\n" : "");
}

Json memory_json(const Model& model, const Run& run) {
  const MemoryContents& contents = memory_contents(model);
  const MemoryReview review = review_memory(model, run);
  Json json{{"rule", name_of(contents.rule)},
            {"patterns", contents.labels.size()},
            {"pixels", contents.width * contents.height},
            {"capacity", review.capacity},
            {"fullness", static_cast<double>(contents.labels.size()) / review.capacity},
            {"unstable", Json::array()},
            {"confusable", Json::array()},
            {"confusable_count", review.confusable_count},
            {"labels", contents.labels}};
  for (const std::size_t k : review.unstable) json["unstable"].push_back(contents.labels[k]);
  for (const ConfusablePair& pair : review.confusable) {
    json["confusable"].push_back({{"labels", Json::array({contents.labels[pair.first], contents.labels[pair.second]})},
                                  {"distance", pair.distance}});
  }
  return json;
}

}  // namespace spinet::cli
