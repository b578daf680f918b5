#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/json.h"
#include "data/frame.h"
#include "data/survey.h"
#include "spinet/columns.h"
#include "spinet/read.h"
#include "spinet/run.h"

namespace spinet {

enum class ColumnKind { number, boolean, category, date, text };
constexpr auto names_of(ColumnKind /*tag*/) {
  return std::to_array<std::string_view>({"number", "boolean", "category", "date", "text"});
}

/// One column that a model reads.
struct InputSpec {
  std::string name;
  ColumnKind kind = ColumnKind::number;
  std::vector<std::string> categories;  ///< Or a text's vocabulary, or a boolean's two spellings if they are kept.
  bool has_rare = false;                ///< Category: rare values were left out, and share FrameColumn::kUnseen.
  bool has_strays = false;              ///< Number or date: a cell that is none counts as missing, not as an error.
  std::optional<DateOrder> date_order;  ///< Unset where no training date needed one.
  bool word_pairs = false;              ///< Text: the vocabulary holds pairs of words too.
  bool is_spelled = false;              ///< Boolean: training had words such as "yes", not 0 and 1.
  std::string currency;                 ///< Number: the sign of its amounts in training. Another one is refused.

  bool operator==(const InputSpec&) const = default;
};

/// Words of the summary that code reads back. Model files hold them, so they cannot change.
namespace summary_words {
inline constexpr const char* kLeftOut = "left out";
inline constexpr const char* kConstant = "constant";
inline constexpr const char* kEmpty = "empty";
inline constexpr const char* kWeights = "the row weights";  // the Python package reads this one
}  // namespace summary_words

/// Every decision about a table's input columns. It is made once, from the training rows, and stored in the model.
struct Schema {
  std::vector<InputSpec> inputs;
  size_t block_cols = 0;
  std::vector<size_t> block_shape;
  std::vector<ColumnSummary> summary;         ///< Every column but the targets, also those left out.
  std::vector<std::string> constant_numbers;  ///< Left out, but an exported matrix keeps a place for them.
  std::vector<std::string> targets;
  FileLayout layout;  ///< Of the training file.
};

/// What a model needs of a schema.
struct SchemaRules {
  bool keep_constant = false;             ///< For models of the inputs themselves.
  bool numbers_stay_numbers = false;      ///< Even those that are only 0 and 1 in training.
  size_t min_word_rows = 1;               ///< A word in fewer rows is left out of the vocabulary.
  bool grows = false;                     ///< A resumed model takes in new categories, words and classes.
  std::span<const ColumnSurvey> surveys;  ///< Where the table is a sample: one for each of its columns.
};

/// The word counts that learning a table's vocabularies has made, in the order of the text inputs.
using WordCounts = std::vector<SparseMatrix>;

/// Decides from `rows` alone. `targets` are the target columns' names, as the table spells them.
Schema infer_schema(const Table& table, std::span<const std::uint32_t> rows, std::span<const std::string> targets,
                    const ColumnOptions& options, const SchemaRules& rules, const Run& run,
                    WordCounts* ready = nullptr);

/// Finds the schema's columns in a table, by name, and converts them. Counts unseen values in a notice.
/// With the counts that `infer_schema` left of this same table, its text is not read again.
Frame bind(const Schema& schema, const Table& table, const Run& run, WordCounts ready = {});

/// Adds what the schema knows to `options`, so that reading another file guesses nothing again.
ReadOptions read_options_for(const Schema& schema, ReadOptions options);

void to_json(Json& json, const Schema& schema);
void from_json(const Json& json, Schema& schema);

}  // namespace spinet
