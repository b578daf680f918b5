#include "data/words.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/text.h"
#include "core/threads.h"
#include "data/word_table.h"
#include "kernels/word_edges.h"

namespace spinet {

Glyph classify_glyph(std::int32_t code) {
  const auto within = [code](int first, int last) { return code >= first && code <= last; };
  const utf8proc_category_t category = utf8proc_category(code);
  if (category == UTF8PROC_CATEGORY_SO && code >= 0x2600) return Glyph::word;                   // emoji and the like
  const bool is_letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;  // marks, numbers too
  if (!(is_letter || code == '_') || within(0xfe00, 0xfe0f)) return Glyph::separator;           // variation selectors
  const bool is_unspaced = within(0x0e00, 0x0eff) || within(0x1000, 0x109f) ||
                           within(0x1780, 0x17ff) ||  // Thai to Khmer
                           within(0x3040, 0x30ff) || within(0x3400, 0x9fff) || within(0x20000, 0x3ffff);  // kana, Han
  return is_unspaced ? Glyph::word : Glyph::letter;
}

namespace {

/// Calls `visit(bytes, code)` for each character. A byte that is not UTF-8 comes as a space.
template <class Visit>
void for_each_glyph(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    visit(text.substr(0, std::max<utf8proc_ssize_t>(size, 1)), size > 0 ? code : ' ');
    text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  }
}

class Tokenizer {
 public:
  explicit Tokenizer(bool pairs) : pairs_(pairs) {}

  /// The words come padded for a WordTable, and last until the next one.
  template <class Visit>
  void for_each_word(std::string_view text, const Visit& visit) {
    if (!find_edges(text)) find_edges(simplified(text));
    std::string_view before;
    for (size_t i = 0; i < edge_count_; i += 2) {
      const std::string_view word(lowered_.data() + edges_[i], edges_[i + 1] - edges_[i]);
      if (word.size() < 2) continue;
      visit(word);
      if (!pairs_) continue;
      if (!before.empty()) {
        pair_.assign(before).append(1, ' ').append(word).append(WordTable::kHeadBytes, '\0');
        visit(std::string_view(pair_).substr(0, pair_.size() - WordTable::kHeadBytes));
      }
      before = word;
    }
  }

 private:
  /// Notes where words start and end. Returns whether the text was all ASCII.
  bool find_edges(std::string_view text) {
    const size_t size = round_up(text.size() + 1, 64);
    if (lowered_.size() < size + WordTable::kHeadBytes) {
      lowered_.resize(2 * size);
      edges_.resize(2 * size);
    }
    std::fill(std::copy(text.begin(), text.end(), lowered_.data()), lowered_.data() + size, ' ');
    const kernels::WordEdges found = kernels::find_word_edges(lowered_.data(), size, edges_.data());
    edge_count_ = found.count;
    return found.is_ascii;
  }

  /// The text with its case folded, and with no characters beyond ASCII but those of words.
  std::string_view simplified(std::string_view text) {
    simple_.clear();
    for_each_glyph(fold_case(text), [&](std::string_view bytes, utf8proc_int32_t code) {
      const Glyph glyph = code < 0x80 ? Glyph::letter : classify_glyph(code);
      if (glyph != Glyph::letter || code == ' ') simple_ += ' ';
      if (glyph != Glyph::separator && code != ' ') simple_ += bytes;
      if (glyph == Glyph::word) simple_ += ' ';
    });
    return simple_;
  }

  bool pairs_;
  std::vector<char> lowered_;
  std::vector<std::uint32_t> edges_;
  size_t edge_count_ = 0;
  std::string simple_;
  std::string pair_;
};

/// The levels in at most one part for each thread, of about as many bytes each.
std::vector<std::span<const std::string>> share_levels(const Column& column) {
  constexpr size_t kBytesPerPart = size_t{1} << 16;
  size_t bytes = 0;
  for (const std::string& level : column.levels) bytes += level.size();
  const size_t parts = bytes < 2 * kBytesPerPart ? 1 : std::min(bytes / kBytesPerPart, thread_count());
  std::vector<std::span<const std::string>> shares;
  auto first = column.levels.begin();
  size_t passed = 0;
  for (auto level = first; shares.size() + 1 < parts && level != column.levels.end(); ++level) {
    if (passed * parts >= bytes * (shares.size() + 1)) shares.emplace_back(std::exchange(first, level), level);
    passed += level->size();
  }
  shares.emplace_back(first, column.levels.end());
  return shares;
}

/// The distinct words of some consecutive levels, with their counts.
struct WordBags {
  struct Entry {
    std::uint32_t word;
    std::uint32_t count;
  };

  AlignedVector<Entry> entries;
  std::vector<size_t> ends{0};

  std::span<const Entry> operator[](size_t i) const {
    return std::span(entries).subspan(ends[i], ends[i + 1] - ends[i]);
  }

  /// Gives each word the number `numbers[word]`, and drops those that have none.
  void renumber(std::span<const std::uint32_t> numbers) {
    size_t kept = 0;
    for (size_t i = 1, next = 0; i < ends.size(); ++i) {
      for (; next < ends[i]; ++next) {
        entries[kept] = {numbers[entries[next].word], entries[next].count};
        kept += entries[kept].word != WordTable::kAbsent;
      }
      ends[i] = kept;
    }
  }
};

/// `id_of(word)` is the word's number in `words`, which it may add to, or kAbsent.
template <class IdOf>
WordBags bag_words(std::span<const std::string> levels, bool pairs, const WordTable& words, const IdOf& id_of) {
  constexpr size_t kBytesPerEntry = 8;  // about, in prose
  WordBags bags;
  size_t bytes = 0;
  for (const std::string& level : levels) bytes += level.size();
  bags.entries.reserve(bytes / kBytesPerEntry);
  Tokenizer tokenizer(pairs);
  std::vector<std::uint32_t> occurrences;
  std::vector<std::uint32_t> ids;
  for (const std::string& level : levels) {
    ids.clear();
    tokenizer.for_each_word(level, [&](std::string_view word) {
      if (const std::uint32_t id = id_of(word); id != WordTable::kAbsent) ids.push_back(id);
    });
    occurrences.resize(words.size());
    size_t distinct = 0;
    for (const std::uint32_t id : ids) {
      ids[distinct] = id;
      distinct += occurrences[id]++ == 0;
    }
    for (const std::uint32_t id : std::span(ids).first(distinct))
      bags.entries.push_back({id, std::exchange(occurrences[id], 0)});
    bags.ends.push_back(bags.entries.size());
  }
  return bags;
}

SparseMatrix spread_bags(const Column& column, std::span<const WordBags> parts, size_t cols) {
  std::vector<std::span<const WordBags::Entry>> by_level(1);  // the first is for an empty cell
  by_level.reserve(column.levels.size() + 1);
  for (const WordBags& part : parts) {
    for (size_t i = 0; i + 1 < part.ends.size(); ++i) by_level.push_back(part[i]);
  }
  SparseMatrix counts{.cols = cols};
  counts.offsets.resize(column.codes.size() + 1);
  for (size_t row = 0; row < column.codes.size(); ++row) {
    counts.offsets[row + 1] = counts.offsets[row] + by_level[column.codes[row] + 1].size();
  }
  counts.indices.resize(counts.offsets.back());
  counts.values.resize(counts.offsets.back());
  constexpr size_t kRowsPerTask = 512;
  parallel_blocks(column.codes.size(), kRowsPerTask, [&](size_t first, size_t rows) {
    for (size_t row = first, at = counts.offsets[first]; row < first + rows; ++row) {
      for (const WordBags::Entry& entry : by_level[column.codes[row] + 1]) {
        counts.indices[at] = entry.word;
        counts.values[at++] = static_cast<float>(entry.count);
      }
    }
  });
  return counts;
}

/// Calls `visit(index, word)` with each word padded for a WordTable.
template <class Visit>
void for_each_padded(std::span<const std::string> words, const Visit& visit) {
  std::string copy;
  for (std::uint32_t i = 0; i < words.size(); ++i) {
    if (copy.size() < words[i].size() + WordTable::kHeadBytes) copy.resize(words[i].size() + WordTable::kHeadBytes);
    std::ranges::copy(words[i], copy.begin());
    visit(i, std::string_view(copy.data(), words[i].size()));
  }
}

struct Candidate {
  std::uint64_t start;  // the first eight bytes as a number, which settle most comparisons
  std::uint32_t id;
};

/// A radix sort. One by comparisons would mispredict every other branch, on one thread.
void sort_by_start(std::vector<Candidate>& words) {
  std::vector<Candidate> sorted(words.size());
  for (int shift = 0; shift < 64; shift += 8, words.swap(sorted)) {
    std::array<std::uint32_t, 256> places{};
    for (const Candidate& word : words) ++places[word.start >> shift & 0xff];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const Candidate& word : words) sorted[places[word.start >> shift & 0xff]++] = word;
  }
}

/// The numbers of the words to keep, in the order of their spelling. `rows` says in how many each stands.
std::vector<std::uint32_t> choose_words(const WordTable& words, std::span<const std::uint32_t> rows,
                                        const VocabularyRules& rules) {
  std::vector<Candidate> kept;
  kept.reserve(words.size());
  for (std::uint32_t id = 0; id < words.size(); ++id) {
    if (rows[id] >= rules.min_rows)
      kept.push_back({__builtin_bswap64(WordTable::head_of<std::uint64_t>(words[id])), id});
  }
  const auto by_spelling = [&](const Candidate& a, const Candidate& b) {
    return a.start != b.start ? a.start < b.start : words[a.id] < words[b.id];
  };
  if (kept.size() > rules.max_words) {
    std::ranges::nth_element(kept, kept.begin() + rules.max_words, [&](const Candidate& a, const Candidate& b) {
      return rows[a.id] != rows[b.id] ? rows[a.id] > rows[b.id] : by_spelling(a, b);
    });
    kept.resize(rules.max_words);
  }
  sort_by_start(kept);
  for (auto first = kept.begin(), last = first; first != kept.end(); first = last) {
    while (last != kept.end() && last->start == first->start) ++last;
    if (last - first > 1) std::sort(first, last, by_spelling);
  }
  std::vector<std::uint32_t> ids(kept.size());
  std::ranges::transform(kept, ids.begin(), &Candidate::id);
  return ids;
}

}  // namespace

LearntWords learn_words(const Column& column, std::span<const std::uint32_t> counts, const VocabularyRules& rules) {
  const std::vector<std::span<const std::string>> shares = share_levels(column);
  std::vector<WordBags> bags(shares.size());
  std::vector<WordTable> tables(shares.size());
  std::vector<std::vector<std::uint32_t>> rows(shares.size());
  parallel_for(shares.size(), [&](size_t part) {
    WordTable words;
    bags[part] = bag_words(shares[part], rules.pairs, words, [&](std::string_view word) { return words.add(word); });
    rows[part].resize(words.size());
    const std::uint32_t* count = counts.data() + (shares[part].data() - column.levels.data());
    for (size_t i = 0; i < shares[part].size(); ++i) {
      for (const WordBags::Entry& entry : bags[part][i]) rows[part][entry.word] += count[i];
    }
    tables[part] = std::move(words);
  });

  // The first part's table takes in the others' words. `numbers` leads from each part's own to those, then to the
  // columns.
  WordTable& all = tables[0];
  std::vector<std::vector<std::uint32_t>> numbers(shares.size());
  numbers[0].resize(all.size());
  std::iota(numbers[0].begin(), numbers[0].end(), 0);
  for (size_t part = 1; part < shares.size(); ++part) {
    for (size_t id = 0; id < tables[part].size(); ++id) numbers[part].push_back(all.add(tables[part][id]));
    rows[0].resize(all.size());
    for (size_t id = 0; id < tables[part].size(); ++id) rows[0][numbers[part][id]] += rows[part][id];
  }
  LearntWords learnt;
  std::vector<std::uint32_t> columns(all.size(), WordTable::kAbsent);
  const std::vector<std::uint32_t> chosen = choose_words(all, rows[0], rules);
  learnt.vocabulary.reserve(chosen.size());
  for (const std::uint32_t id : chosen) {
    columns[id] = static_cast<std::uint32_t>(learnt.vocabulary.size());
    learnt.vocabulary.emplace_back(all[id]);
  }
  parallel_for(shares.size(), [&](size_t part) {
    for (std::uint32_t& number : numbers[part]) number = columns[number];
    bags[part].renumber(numbers[part]);
  });
  learnt.counts = spread_bags(column, bags, chosen.size());
  return learnt;
}

WordTable index_words(std::span<const std::string> vocabulary) {
  WordTable words(vocabulary.size());
  for_each_padded(vocabulary, [&](std::uint32_t /*col*/, std::string_view word) { words.add(word); });
  return words;
}

SparseMatrix count_words(const Column& column, std::span<const std::string> vocabulary, bool pairs) {
  size_t bytes = 0;
  for (const std::string& level : column.levels) bytes += level.size();
  if (bytes < vocabulary.size()) {  // a few rows: it is quicker to index their words, and look the vocabulary up there
    WordTable own(bytes);
    WordBags bags = bag_words(column.levels, pairs, own, [&](std::string_view word) { return own.add(word); });
    std::vector<std::uint32_t> columns(own.size(), WordTable::kAbsent);
    for_each_padded(vocabulary, [&](std::uint32_t col, std::string_view word) {
      if (const std::uint32_t id = own.find(word); id != WordTable::kAbsent) columns[id] = col;
    });
    bags.renumber(columns);
    return spread_bags(column, {&bags, 1}, vocabulary.size());
  }
  return count_words(column, index_words(vocabulary), pairs);
}

SparseMatrix count_words(const Column& column, const WordTable& words, bool pairs) {
  const std::vector<std::span<const std::string>> shares = share_levels(column);
  std::vector<WordBags> bags(shares.size());
  parallel_for(shares.size(), [&](size_t part) {
    bags[part] = bag_words(shares[part], pairs, words, [&](std::string_view word) { return words.find(word); });
  });
  return spread_bags(column, bags, words.size());
}

Wordiness measure_wordiness(const Column& column, std::span<const std::uint32_t> counts) {
  constexpr size_t kCellsSampled = 500;
  constexpr size_t kBytesSampled = 100;
  constexpr double kWordsPerUnspacedGlyph = 0.5;
  const size_t occurring = counts.size() - std::ranges::count(counts, 0U);
  double cells = 0;
  double words = 0;
  double capitals = 0;
  for (size_t level = 0, met = 0; level < counts.size(); ++level) {
    if (counts[level] == 0 || met++ % (1 + occurring / kCellsSampled) != 0) continue;
    ++cells;
    bool after_space = true;  // only spaces part words here: a hash or an address has many tokens but is one word
    const std::string_view start = std::string_view(column.levels[level]).substr(0, kBytesSampled);
    for_each_glyph(start, [&](std::string_view /*bytes*/, utf8proc_int32_t code) {
      const Glyph glyph = classify_glyph(code);
      if (glyph == Glyph::word) words += kWordsPerUnspacedGlyph;
      if (glyph == Glyph::letter && std::exchange(after_space, false) && (code < '0' || code > '9')) {
        ++words;
        capitals += utf8proc_category(code) == UTF8PROC_CATEGORY_LU;
      }
      after_space = after_space || code <= ' ';
    });
  }
  return words == 0 ? Wordiness{} : Wordiness{words / cells, capitals / words};
}

}  // namespace spinet
