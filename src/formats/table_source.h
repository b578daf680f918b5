#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/reading_notes.h"
#include "spinet/error.h"
#include "spinet/read.h"

namespace spinet {

/// As the size of a batch: the whole file.
inline constexpr std::size_t kWholeFile = SIZE_MAX;

/// A file without rows. Among others that have some, it is passed over.
class NoRows : public InputError {
 public:
  using InputError::InputError;
};

/// The columns of the first delimited file of an input, which its continuations have too.
struct FirstColumns {
  std::string source;
  bool has_header = true;
  std::vector<std::string> names;
  std::vector<bool> is_numeric;
  std::vector<bool> is_void;  ///< Left out, for it has neither a name nor a value.
};

/// What the files of one input share.
struct Reading {
  ReadOptions options;  ///< Its `rows` are those that are still wanted when a file is opened.
  Run run;
  std::size_t batch_bytes = kWholeFile;
  std::size_t rows_before = 0;  ///< In the files above the present one.
  bool is_one_file = true;
  ReadingNotes notes;
  std::optional<FileFormat> first_format;
  std::optional<FirstColumns> first_columns;
  std::optional<std::size_t> index_base;  ///< LIBSVM's, once it is guessed.
  /// Whether index 0 stands anywhere in the input, as far as that can be read ahead.
  std::function<bool()> finds_index_zero;
};

/// One file, a batch of rows at a time. A whole file is read as a single batch.
class TableSource {
 public:
  virtual ~TableSource() = default;

  /// Only until `ended`. A batch may have no rows. Throws NoRows if the file has none at all.
  virtual Table next() = 0;
  /// Whether all rows, or all that are wanted, have been handed out.
  virtual bool ended() const = 0;
  /// The rows in the whole file, where it says so beforehand.
  virtual std::optional<std::size_t> promised_rows() const { return std::nullopt; }
};

}  // namespace spinet
