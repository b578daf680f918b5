#pragma once

#include <mutex>
#include <optional>

#include "core/function_ref.h"
#include "models/hopfield/dense.h"
#include "models/hopfield/evidence.h"
#include "models/hopfield/rules.h"

namespace spinet::hopfield {

/// Stored patterns with their labels, and the dynamics of a rule. Any thread may use it.
class Memory {
 public:
  /// `net` is absent for the dense rule.
  Memory(Patterns patterns, MemoryContents contents, const Storage& storage, std::optional<Net> net);
  static std::unique_ptr<Memory> load(const State& state, size_t pixels);
  State state() const;

  const Patterns& patterns() const { return patterns_; }
  const MemoryContents& contents() const { return contents_; }
  const Storage& storage() const { return storage_; }

  /// Takes the row that a probe came from, and its result.
  using Receiver = FunctionRef<void(size_t, Recollection&&)>;

  /// Recalls `count` probes, spread evenly over the rows of `probes`, in parallel. `receive` gets them in order.
  void recall(const Patterns& probes, size_t count, const RecallOptions& options, const Run& run,
              Receiver receive) const;

  MemoryReview review(const Run& run) const;

  /// A label is right if it is the clean pattern's own, among `labels` if there are any, or that of its stored twin.
  NoiseTrial try_noise(const Patterns& clean, std::span<const std::string> labels, size_t count,
                       const RecallOptions& options, const Run& run) const;

 private:
  struct Anchor {
    std::once_flag made;
    Fields fields;
  };

  void recall_block(std::span<Recollection> results, size_t first, const RecallOptions& options, const Run& run) const;
  void recall_one(Recollection& result, std::span<std::uint32_t> distances, const RecallOptions& options,
                  Random random) const;
  Fields fields_near(size_t pattern, ConstBits state) const;
  std::optional<size_t> find(ConstBits state) const;
  void judge(Recollection& result, bool familiar) const;

  Patterns patterns_;
  MemoryContents contents_;
  Storage storage_;
  Evidence evidence_;
  std::optional<DenseDynamics> dense_;
  std::optional<Net> net_;
  // A probe's fields are found from those of its nearest pattern, which are kept once they have been needed.
  mutable std::vector<Anchor> anchors_;
};

}  // namespace spinet::hopfield
