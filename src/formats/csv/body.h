#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/csv/chunk_source.h"
#include "formats/limits.h"
#include "formats/roles.h"
#include "spinet/run.h"
#include "spinet/table.h"

namespace spinet {

/// Everything that must be known to read the rows below a header.
struct BodyPlan {
  TextPosition start;
  CsvDialect dialect;
  NumberMarks marks;
  std::vector<std::string> names;
  std::string header;  ///< Its line, which recurs where files were joined. May be empty.
  std::vector<ColumnRole> roles;
  std::vector<std::string> missing;  ///< Cells that count as empty.
  std::size_t max_rows = kMaxTableRows + 1;
  std::size_t row_bytes = 0;     ///< Of a typical row, if known.
  bool keep_empty_rows = false;  ///< Those above the last filled one.
  bool stop_at_misfit = false;
  std::vector<std::size_t> pixels;  ///< Columns of numbers that become one block of bits instead, in this order.
  std::vector<std::string_view> currencies;  ///< Of each column in the batches above. May be empty.
  bool watches_marks = false;                ///< Whether to find `Body::has_marks`.
  bool watches_quotes = false;               ///< Whether to find `Body::has_quotes`.
};

/// The first cell that is no number in a column that was read as numbers.
struct Misfit {
  std::size_t column = 0;
  std::size_t line = 0;
  std::string cell;
};

/// The outcome of one pass over a batch. Unless it has no misfit and no fault, the table is incomplete.
struct Body {
  Table table;
  std::vector<Misfit> misfits;
  std::optional<TextFault> fault;
  std::size_t repeated_headers = 0;
  std::size_t empty_rows = 0;  ///< Skipped between filled ones.
  std::vector<std::string_view> currencies;
  bool has_marks = false;   ///< Whether a number has a decimal or a thousands mark.
  bool has_quotes = false;  ///< Whether the quote stands anywhere.
  bool ends_empty = false;  ///< Whether the last line has no value.
};

struct ParsedChunk;

/// Reads the rows below a header, a batch at a time, and keeps its buffers from one to the next.
class BodyStream {
 public:
  BodyStream(InputStream& input, std::size_t batch_bytes);
  ~BodyStream();

  /// Streams the batch at `plan.start` into columns. Refuses a row with too many or too few cells.
  Body read(const BodyPlan& plan, const Run& run);

  /// Moves the plan on past a batch that is handed out. Returns false if no rows are left.
  bool advance(BodyPlan& plan, const Body& body) const;

  const ChunkSource& source() const { return source_; }

 private:
  ChunkSource source_;
  std::vector<ParsedChunk> parsed_;
};

[[noreturn]] void refuse_misfit(const Misfit& misfit, const BodyPlan& plan, std::string_view source);

}  // namespace spinet
