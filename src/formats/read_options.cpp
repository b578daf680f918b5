#include "spinet/read.h"

namespace spinet {

std::vector<Option> options_of(ReadOptions& options) {
  return {
      option("labels", "FILE", options.labels, "A label for each row: IDX, .npy, or text with one label a line"),
      option("rows", "N", options.rows, "Read only the first N rows"),
      option("format", options.format, "The kind of file (default: recognised from its content)"),
      option("encoding", "NAME", options.encoding, "Of text that is not UTF-8, such as windows-1252 or utf-16"),
      option("separator", "CHAR|tab|space", options.separator, "What stands between the cells of a row"),
      option("header", "yes|no", options.header, "Whether the first row holds the columns' names"),
      option("quote", "CHAR|none", options.quote, "What encloses a cell that holds a separator"),
      option("decimal", ".|,", options.decimal, "The decimal mark"),
      option("thousands", "CHAR|space|none", options.thousands, "The mark between groups of digits"),
      option("skip", "N", options.skip, "Lines above the table, such as a title"),
      option("missing", "MARKS", options.missing, "More cells that count as empty, such as -999,unknown"),
      option("index-base", "0|1", options.index_base, "LIBSVM: the index of the first column"),
  };
}

}  // namespace spinet
