#include "spinet/columns.h"

namespace spinet {

std::vector<Option> options_of(ColumnOptions& options) {
  return {
      option("target", "COLS", options.target, "The column or columns to predict"),
      option("task", "classification|regression", options.task, "Default: inferred from the target"),
      option("classes", "LABELS", options.classes, "Every class, also those that only later data (--resume) will have"),
      option("ignore", "COLS", options.ignore, "Columns to leave out"),
      option("weight", "COL", options.weight, "A column of row weights"),
      option("split-by", "COL", options.split_by, "Keep rows that agree in this column on one side of the validation"),
      option("order-by", "COL", options.order_by, "Validate on the rows that are latest in this column"),
      option("numbers", "COLS", options.numbers, "Use these columns as numbers; their other cells are missing"),
      option("categories", "COLS", options.categories, "Use these columns as categories"),
      option("dates", "COLS", options.dates, "Use these columns as dates; their other cells are missing"),
      option("text", "COLS", options.text, "Use these columns as free text, by counting their words"),
      option("date-order", options.date_order, "How to read a date such as 01/02/03"),
      option("max-categories", "N", options.max_categories, "Keep a column's N most frequent values (default 100000)"),
      option("max-words", "N", options.max_words, "Keep a text column's N most frequent words (default 100000)"),
      option("word-pairs", "", options.word_pairs, "Count pairs of neighbouring words too"),
  };
}

}  // namespace spinet
