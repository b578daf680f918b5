#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <vector>

#include "spinet/model.h"
#include "spinet/train_options.h"

namespace spinet {

/// The rows of some files, read within `Run::memory`. Those that do not fit are parsed into a temporary cache, and a
/// fair sample stays in memory. With `Run::ranks`, each rank reads its share of the files.
class Dataset {
 public:
  /// To train on with `options`.
  Dataset(const std::vector<std::filesystem::path>& paths, const TrainOptions& options, const ReadOptions& reading = {},
          const Run& run = {});
  /// To validate or test on, read as `training` was. Every rank reads it, and of a large file only the sample is kept.
  Dataset(const Dataset& training, const std::filesystem::path& path, const TrainOptions& options,
          const ReadOptions& reading = {}, const Run& run = {});

  /// All rows, or their sample.
  const Table& table() const;
  /// In all files.
  std::size_t rows() const;
  /// Whether training goes through the cache.
  bool is_streamed() const;

  /// For the library's own use.
  struct Contents;
  const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

/// Trains a model on files. With ranks, each of them calls this, and gets the model.
Model train(const Dataset& data, const TrainOptions& options = {}, const Run& run = {});

}  // namespace spinet
