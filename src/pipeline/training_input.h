#pragma once

#include "spinet/read.h"
#include "spinet/tensor.h"
#include "spinet/train_options.h"

namespace spinet {

class Model;
class RowStream;
struct Checkpoint;
struct Kind;

/// What a model is trained on.
struct TrainingInput {
  const Table& table;                      ///< Every row, or the stream's sample.
  const RowStream* stream = nullptr;       ///< Only for a supervised kind.
  Settings reading;                        ///< The options that the files were read with.
  const Checkpoint* checkpoint = nullptr;  ///< To go on from.
};

/// The kind that the options ask for. Refuses an option that it does not use, or that is out of range.
const Kind& checked_kind(const TrainOptions& options);

/// How to read files to train on: labels keep their spelling and, when resuming, the columns are the model's.
ReadOptions reading_for_training(const TrainOptions& options, ReadOptions reading);

/// How to read a validation or test file as `data` was read.
ReadOptions reading_like(const Table& data, const TrainOptions& options, ReadOptions reading);

Model train(TrainingInput input, const TrainOptions& options, const Run& run);

}  // namespace spinet
