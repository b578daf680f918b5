#pragma once

#include <filesystem>

#include "spinet/model.h"
#include "spinet/read.h"
#include "spinet/train_options.h"

namespace spinet {

/// Trains a model on a table.
Model train(const Table& data, const TrainOptions& options = {}, const Run& run = {});

/// Reads a file to train on: its labels keep their spelling and, when resuming, its columns are the model's.
Table read_for_training(const std::filesystem::path& path, const TrainOptions& options, ReadOptions reading = {},
                        const Run& run = {});

/// Reads a validation or test file as `data` was read.
Table read_like(const Table& data, const std::filesystem::path& path, const TrainOptions& options,
                ReadOptions reading = {}, const Run& run = {});

}  // namespace spinet
