#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/matrix.h"
#include "spinet/table.h"

// A word is a run of two or more letters, digits or underscores of any script, with its case folded. An emoji, and each
// character of a script that is written without spaces, is a word by itself. A pair is two neighbours and a space.

namespace spinet {

/// Whether a character parts words, belongs to one, or is one.
enum class Glyph { separator, letter, word };
Glyph classify_glyph(std::int32_t code);

struct VocabularyRules {
  size_t max_words = 0;  ///< Those in the most rows are kept.
  size_t min_rows = 1;
  bool pairs = false;
};

struct LearntWords {
  std::vector<std::string> vocabulary;  ///< Sorted.
  SparseMatrix counts;                  ///< As `count_words` would give them.
};

/// `counts` says in how many of the rows to learn from each level of a text column stands.
LearntWords learn_words(const Column& column, std::span<const std::uint32_t> counts, const VocabularyRules& rules);

/// For each row, how often each word of the vocabulary occurs, in order of first occurrence. Other words are dropped.
SparseMatrix count_words(const Column& column, std::span<const std::string> vocabulary, bool pairs);

/// The same for many columns: the vocabulary is indexed once.
class WordTable;
WordTable index_words(std::span<const std::string> vocabulary);
SparseMatrix count_words(const Column& column, const WordTable& words, bool pairs);

/// What tells sentences from names and codes.
struct Wordiness {
  double words_per_cell = 0;
  double capitalised = 0;  ///< The share of words that start with a capital, as all those of a name do.
};

/// From a sample of the levels that occur.
Wordiness measure_wordiness(const Column& column, std::span<const std::uint32_t> counts);

}  // namespace spinet
