#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/columns.h"
#include "spinet/matrix.h"
#include "spinet/read.h"
#include "spinet/results.h"
#include "spinet/run.h"
#include "spinet/table.h"
#include "spinet/tensor.h"

namespace spinet {

struct Pipeline;

/// A trained model with its encoders and labels. It never changes: copies are cheap, and any thread may predict.
class Model {
 public:
  explicit Model(std::shared_ptr<const Pipeline> pipeline);

  /// Opens a model file. Refuses one that is truncated or altered, with the cause.
  static Model load(const std::filesystem::path& path);
  /// Writes the model file, whole or not at all.
  void save(const std::filesystem::path& path) const;
  /// The same in memory.
  static Model from_bytes(std::string_view bytes);
  std::string to_bytes() const;

  /// Reads a data file as the training file was read.
  Table read(const std::filesystem::path& path, const ReadOptions& options = {}, const Run& run = {}) const;

  /// Answers for every row. Columns are matched by name.
  Predictions predict(const Table& table, const Run& run = {}) const;
  /// For a model whose inputs are all numbers, in the order of `inputs()`: writes probabilities or target values.
  void predict(MatrixView<const float> inputs, MatrixView<float> outputs, const Run& run = {}) const;
  /// The same for one row, with the least delay.
  void predict(std::span<const float> inputs, std::span<float> outputs) const;

  /// Compares the answers with the table's own targets. An unsupervised model says how well it explains the rows.
  Evaluation evaluate(const Table& table, const Run& run = {}) const;

  /// Such as "mlp".
  std::string_view kind() const;
  Task task() const;
  /// The named columns that it reads; an image's pixels have no names.
  std::vector<std::string> inputs() const;
  /// The numbers without names that it reads from each row, such as pixels.
  std::size_t unnamed_inputs() const;
  const std::vector<std::string>& targets() const;
  const std::vector<std::string>& labels() const;
  /// Of an unsupervised model: the names of the numbers that it answers with, such as "h1".
  std::vector<std::string> features() const;
  std::vector<ColumnSummary> columns() const;
  /// What this kind of model has to show beyond its settings.
  std::vector<Listing> listings() const;
  const History& history() const;
  Settings settings() const;
  std::map<std::string, Tensor> tensors() const;

  /// For the library's own use.
  const Pipeline& pipeline() const { return *pipeline_; }

 private:
  std::shared_ptr<const Pipeline> pipeline_;
};

}  // namespace spinet
