#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/function_ref.h"
#include "data/schema.h"

namespace spinet {

inline constexpr size_t kDefaultMaxCategories = 100'000;
inline constexpr size_t kDefaultMaxWords = 100'000;

/// What one column's cells show it to be.
struct Recognized {
  enum class Verdict { used, constant, id };

  InputSpec spec;
  Verdict verdict = Verdict::used;
  std::string detail;  ///< For the summary.
  std::string notice;
  std::optional<SparseMatrix> word_counts;  ///< Of every row of a text column.
  bool has_phrases = false;  ///< Too short for free text beside other columns, but better so than nothing.
};

/// Looks at `rows` of a column. With `forced`, only the particulars of that kind are left to find.
Recognized recognize(const Table& table, const Column& column, std::span<const std::uint32_t> rows,
                     std::optional<ColumnKind> forced, const ColumnOptions& options, const SchemaRules& rules);

/// How many of a text column's cells are of some kind.
struct Census {
  size_t matches = 0;
  size_t match_levels = 0;
  size_t strays = 0;  ///< Neither of the kind nor a mark for a missing value.
  size_t stray_levels = 0;
  size_t first_stray = 0;  ///< A level.

  bool is_mostly() const { return matches > 0 && matches >= strays; }
  /// Whether the strays are so few that they must be slips of the keyboard.
  bool has_slips() const { return strays > 0 && 3 * strays <= matches && (strays <= 2 || 1000 * strays <= matches); }
};

/// `counts` holds each level's number of cells. Gives up as soon as most cells are strays.
Census take_census(const Column& column, std::span<const std::uint32_t> counts,
                   FunctionRef<bool(std::string_view)> matches);

/// Whether a name such as "id", "PassengerId" or "order_no" says that the column identifies its row.
bool is_id_name(std::string_view name);

}  // namespace spinet
