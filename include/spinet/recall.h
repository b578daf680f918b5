#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/hopfield_options.h"
#include "spinet/model.h"
#include "spinet/option.h"

// What a Hopfield memory does beyond any model. Each function refuses a model of another kind.
namespace spinet {

/// Pixels in reading order. Pixel i is bit i % 64 of word i / 64.
struct Pattern {
  std::size_t size = 0;
  std::vector<std::uint64_t> on;
  std::vector<std::uint64_t> known;  ///< Empty where every pixel is known.

  bool is_on(std::size_t pixel) const { return (on[pixel / 64] >> pixel % 64 & 1) != 0; }
  bool is_known(std::size_t pixel) const { return known.empty() || (known[pixel / 64] >> pixel % 64 & 1) != 0; }
  bool operator==(const Pattern&) const = default;
};

enum class Outcome {
  stored,     ///< The state is a stored pattern, and the probe leaves little doubt about its label.
  ambiguous,  ///< The state is a stored pattern, but the probe could well be another.
  unknown,    ///< The state is a stored pattern, but the probe is like nothing stored.
  inverted,   ///< The state is the negative of a stored pattern.
  spurious,   ///< The state is one that nobody stored.
  cycle,      ///< Synchronous updates swing between two states.
};
constexpr auto names_of(Outcome /*tag*/) {
  return std::to_array<std::string_view>({"stored", "ambiguous", "unknown", "inverted", "spurious", "cycle"});
}

/// `async` flips one pixel at a time (with weights, first those that lower the energy most); `sync` updates all at
/// once.
enum class Dynamics { async, sync };
constexpr auto names_of(Dynamics /*tag*/) { return std::to_array<std::string_view>({"async", "sync"}); }

struct RecallOptions {
  std::optional<double> noise;            ///< First flip each pixel of each probe with this probability.
  std::optional<Dynamics> dynamics;       ///< Unset: async.
  std::optional<double> temperature;      ///< Shake the state by Gibbs sweeps before it settles.
  std::optional<std::size_t> sweeps;      ///< At that temperature. Unset: 20.
  std::optional<std::size_t> steps;       ///< Stop after this many updates, settled or not.
  std::optional<std::size_t> candidates;  ///< How many to list. Unset: 5.
};

/// The fields, by name.
std::vector<Option> options_of(RecallOptions& options);

/// A stored pattern that a probe could be.
struct Candidate {
  std::size_t pattern = 0;  ///< Its place among the stored patterns, from 0.
  std::string label;
  double probability = 0;    ///< Of the label, given that the probe is a noisy copy of some stored pattern.
  std::size_t distance = 0;  ///< The known pixels of the probe that differ from it.
};

struct Recollection {
  Pattern probe;  ///< With the noise, if any was added.
  Pattern state;
  Outcome outcome = Outcome::unknown;
  double energy = 0;
  std::size_t steps = 0;              ///< Flips, or synchronous updates that changed the state.
  std::vector<Candidate> candidates;  ///< The likeliest first, and one for each label. Never empty.
  std::vector<std::size_t> deciding;  ///< If ambiguous: the pixels in which the two rivals differ.

  const std::string& label() const { return candidates.front().label; }
};

/// Repairs each row of `probes`. A missing value is an unknown pixel.
std::vector<Recollection> recall(const Model& model, const Table& probes, const RecallOptions& options = {},
                                 const Run& run = {});

/// The same, but hands the results over in order, on the calling thread, and keeps none.
void recall_each(const Model& model, const Table& probes, const RecallOptions& options, const Run& run,
                 const std::function<void(Recollection&&)>& receive);

/// What a memory holds.
struct MemoryContents {
  StorageRule rule = StorageRule::dense;
  std::vector<std::string> labels;  ///< One for each pattern, in the order of storing.
  std::size_t height = 0;           ///< For drawing. A guess, where the patterns came as rows of a table.
  std::size_t width = 0;
  int off_value = 0;         ///< 0 or -1, as the patterns were given. On is 1.
  bool on_is_black = false;  ///< In pictures, as it is in PBM files. Elsewhere on is white.
};
const MemoryContents& memory_contents(const Model& model);
/// Whether on is black in probes of this format. A memory that came from no pictures takes each format's own way.
bool on_is_black(const Model& model, FileFormat probes);
Pattern stored_pattern(const Model& model, std::size_t index);

struct ConfusablePair {
  std::size_t first = 0;
  std::size_t second = 0;
  std::size_t distance = 0;
};

/// How well a memory holds its patterns.
struct MemoryReview {
  double capacity = 0;                     ///< About how many random patterns the rule holds; at most 1e300.
  std::vector<std::size_t> unstable;       ///< Patterns that the dynamics move away from.
  std::vector<ConfusablePair> confusable;  ///< The closest pairs with different labels, closest first; at most 100.
  std::size_t confusable_count = 0;        ///< All such pairs.
};
MemoryReview review_memory(const Model& model, const Run& run = {});

/// What became of noisy copies of clean patterns, as shares of the probes.
struct NoiseTrial {
  double noise = 0;
  std::size_t probes = 0;
  double recall = 0;        ///< The state is the clean pattern.
  double nearest = 0;       ///< The nearest stored pattern is the clean one: the best that any rule can do.
  double accuracy = 0;      ///< The label is right.
  double wrong_stored = 0;  ///< Called `stored`, with the wrong label.
  std::array<double, names_of(Outcome{}).size()> outcomes{};
};

/// One trial at `options.noise`, or one at each of several levels from 0 to 40%. Null `clean` tries the stored
/// patterns.
std::vector<NoiseTrial> recall_against_noise(const Model& model, const Table* clean = nullptr,
                                             const RecallOptions& options = {}, const Run& run = {});

}  // namespace spinet
