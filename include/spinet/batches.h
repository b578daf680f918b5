#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/model.h"
#include "spinet/table_reader.h"

// A model at work on many files, on a pipe, or on a file larger than memory. Each job keeps within `Run::memory`, and
// gives the notices that count things once, at its end.
namespace spinet {

/// Opens files to be read as the training file was. If `live`, the rows of a pipe are handed out as they arrive.
TableReader reader_for(const Model& model, std::vector<std::filesystem::path> paths, const ReadOptions& options = {},
                       const Run& run = {}, bool live = false);

/// Takes the answers for some rows of a batch, from its row `first` on.
using AnswerTaker = std::function<void(const Table& batch, std::size_t first, const Predictions& answers)>;

/// Answers for every row, in order.
void predict(const Model& model, TableReader& rows, const AnswerTaker& take, const Run& run = {});

/// What `write_answers` adds to each prediction, and how it writes them.
struct AnswerOptions {
  bool probabilities = false;
  std::optional<std::size_t> reasons;  ///< How many to name, as `explain` finds them.
  std::vector<std::string> keep;       ///< Columns to copy. Name them in `ReadOptions::keep_text` too.
  bool json = false;                   ///< Instead of CSV. It starts with the number of rows, so it comes at the end.
};

/// The text that `spinet predict` prints, in pieces. Each piece of CSV is whole rows, given before more are read.
void write_answers(const Model& model, TableReader& rows, const AnswerOptions& options,
                   const std::function<void(std::string_view)>& write, const Run& run = {});

/// As `Model::evaluate`. Once the scores outgrow the memory, AUC comes from histograms, and `method` says how nearly.
Evaluation evaluate(const Model& model, TableReader& rows, const Run& run = {});

}  // namespace spinet
