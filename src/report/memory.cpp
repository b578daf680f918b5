// The page of a Hopfield memory.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/plots.h"
#include "report/sections.h"
#include "spinet/recall.h"

namespace spinet::report {
namespace {

void add_stored_patterns(Page& page, const Model& model, const MemoryContents& contents) {
  constexpr size_t kMostPixels = 400'000;
  const size_t pixels = contents.height * contents.width;
  const size_t shown = std::min({contents.labels.size(), std::max<size_t>(kMostPixels / pixels, 1), size_t{120}});
  Matrix<float> shades(shown, pixels);
  for (size_t k = 0; k < shown; ++k) {
    const Pattern pattern = stored_pattern(model, k);
    for (size_t i = 0; i < std::min(pixels, pattern.size); ++i)
      shades(k, i) = pattern.is_on(i) != contents.on_is_black ? 1 : 0;
  }
  const auto columns = static_cast<size_t>(
      std::ceil(std::sqrt(1.4 * static_cast<double>(shown * contents.height) / static_cast<double>(contents.width))));
  page.card(
      "Stored patterns",
      shown < contents.labels.size() ? fmt::format("The first {}.", shown) : "In the order of storing.",
      picture(shades.view(), std::array{contents.height, contents.width}, std::min(columns, shown), "stored patterns"));
}

void add_noise_trials(Page& page, std::span<const NoiseTrial> trials) {
  std::vector<Series> recall{{"nearest pattern: the best possible"},
                             {"right label", {}, Mark::line_and_dots},
                             {"exact recall", {}, Mark::line_and_dots}};
  std::vector<Series> outcomes;
  for (const std::string_view name : names_of(Outcome{})) outcomes.push_back({std::string(name)});
  for (const NoiseTrial& trial : trials) {
    recall[0].points.push_back({trial.noise, trial.nearest});
    recall[1].points.push_back({trial.noise, trial.accuracy});
    recall[2].points.push_back({trial.noise, trial.recall});
    for (size_t i = 0; i < outcomes.size(); ++i) outcomes[i].points.push_back({trial.noise, trial.outcomes[i]});
  }
  std::erase_if(outcomes,
                [](const Series& one) { return std::ranges::all_of(one.points, [](Point at) { return at.y == 0; }); });
  const Axis noise{"pixels flipped", true};
  const Guide floor{Guide::Kind::horizontal};
  page.card("Recall against noise", "For noisy copies of clean patterns. Curves that agree cover each other.",
            plot(noise, {"probes", true}, recall, floor));
  page.card("Outcomes against noise", "What the memory says of its own answers.",
            plot(noise, {"probes", true}, outcomes, floor));
}

}  // namespace

void add_memory(Page& page, const Model& model, const Table* data, const Run& run) {
  const MemoryContents& contents = memory_contents(model);
  const MemoryReview review = review_memory(model, run);
  page.tile("Patterns", fmt::to_string(contents.labels.size()));
  page.tile("Rule", name_of(contents.rule));
  page.tile("Not stable", fmt::to_string(review.unstable.size()));
  page.tile("Pairs easily confused", fmt::to_string(review.confusable_count));
  add_stored_patterns(page, model, contents);
  add_noise_trials(page, recall_against_noise(model, data, {}, run));
  std::vector<TextRow> pairs;
  for (const ConfusablePair& pair : review.confusable) {
    pairs.push_back({contents.labels[pair.first], contents.labels[pair.second], fmt::to_string(pair.distance)});
  }
  if (!pairs.empty())
    page.card("Easily confused", "The closest pairs.", table({"pattern", "and", "pixels apart"}, pairs));
}

}  // namespace spinet::report
