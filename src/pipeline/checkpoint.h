#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/pipeline.h"
#include "spinet/model.h"
#include "train/loop.h"

// A checkpoint is a model file of the weights so far, with one more tensor. Resuming repeats the run from its start,
// with the same rows, options and seed, and jumps to the saved state once the first epoch is about to begin.
namespace spinet {

/// Only the build that wrote it can read it.
struct Checkpoint {
  enum class Mode : char { in_memory, streamed };

  Settings options;  ///< Those that were given, for the columns and for training.
  Settings reading;
  std::uint64_t seed = 0;
  size_t memory = 0;  ///< `Run::memory`, which decides whether a validation file is sampled.
  Mode mode = Mode::in_memory;
  std::uint64_t fingerprint = 0;    ///< Of the training and validation rows.
  std::string start;                ///< The model that the run itself resumed, if any.
  std::vector<std::string> states;  ///< Of the epoch loop and the learner, one for each rank.
};

/// The options and the seed to train with: those asked for or, if they resume a checkpoint, that run's.
struct Resumption {
  /// Refuses an option that differs from the checkpoint's.
  Resumption(const TrainOptions& asked, const Run& asked_run);
  Resumption(const Resumption&) = delete;

  ReadOptions reading(ReadOptions asked) const;

  TrainOptions options;
  Run run;
  std::optional<Checkpoint> checkpoint;

 private:
  std::optional<Model> start_;
};

/// The options that are set, as text. The name of a file of labels is left out, since files move.
Settings given_settings(ReadOptions reading);

/// The checkpoints of a run. `model_so_far` is called for each one, on the first rank.
Checkpoints checkpoints_of(const TrainingInput& input, const TrainOptions& options, const Run& run,
                           std::function<Pipeline()> model_so_far);

}  // namespace spinet
