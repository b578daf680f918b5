// The helpers of a header that read text: marks for missing values, flags, categories and words.
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

#include "core/text.h"
#include "data/cells.h"
#include "data/levels.h"
#include "data/words.h"
#include "export/c_header.h"

namespace spinet::graph {
namespace {

constexpr std::string_view kTextHelpers = R"(
/* Skips the blanks in front of a text, and returns its length without those behind. */
@@_STATIC inline size_t @_trim(const char **text) {
  size_t length;
  *text = *text == NULL ? "" : *text + strspn(*text, " \t\r\n");
  for (length = strlen(*text); length > 0 && strchr(" \t\r\n", (*text)[length - 1]) != NULL;) --length;
  return length;
}

@@_STATIC inline char @_lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c; }

/* The place of a text among words, whatever the letter case, or -1. */
@@_STATIC inline int @_which(const char *const *words, int count, const char *text) {
  const size_t length = @_trim(&text);
  for (int w = 0; w < count; ++w) {
    size_t same = 0;
    while (same < length && @_lower(text[same]) == @_lower(words[w][same])) ++same;
    if (same == length && words[w][same] == 0) return w;
  }
  return -1;
}
)";

constexpr std::string_view kCategoryHelper = R"(
/* One of the `known` codes; after them comes the code of an unseen value, then that of a missing one. */
@@_STATIC inline int32_t @_category(const @_key *keys, size_t count, int32_t known, const char *text) {
  const size_t length = @_trim(&text);
  const int32_t code = @_find(keys, count, text, length);
  return code >= 0 ? code : known + @_is_missing(text);
}
)";

constexpr std::string_view kWordCounter = R"(
typedef struct @_vocabulary {
  const @_key *words;
  size_t size;
  int has_pairs;
} @_vocabulary;

/* Takes one character of UTF-8 and folds its case. Returns 0 if it parts words, 1 in a word, 2 if it is a word. */
@@_STATIC inline int @_take_glyph(const char **text, char folded[16]) {
  const unsigned char lead = (unsigned char)**text;
  const size_t wanted = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1;
  int32_t code = wanted == 1 ? lead : lead & (0xff >> (wanted + 1)), run = 0;
  size_t size = 1;
  for (; size < wanted && ((*text)[size] & 0xc0) == 0x80; ++size) code = code << 6 | ((*text)[size] & 0x3f);
  memcpy(folded, *text, size);
  folded[size] = 0;
  *text += size;
  if (size < wanted || (wanted == 1 && lead >= 0x80)) return 0;
  const int32_t fold = @_find($capitals, $folds, folded, size);
  if (fold >= 0) strcpy(folded, $smalls[fold]);
  for (int32_t span = $count; span > 1; span -= span / 2) run += $runs[run + span / 2] / 4 <= code ? span / 2 : 0;
  return $runs[run] % 4;
}

/* Counts a text's words into `room`, which needs an entry for each distinct one. Returns 0 if `capacity` ran out. */
@@_STATIC inline int @_count_words(const @_vocabulary *vocabulary, const char *text, @_entry *room, size_t capacity,
                                   @_sparse *counts) {
  char pair[2 * $longest + 36], glyph[16]; /* the word before, a space, and this word; one too long is cut */
  size_t start = 0, end = 0;
  counts->entries = room;
  counts->count = 0;
  for (int kind = 0; text != NULL && (*text != 0 || end > start);) {
    const char *next = text;
    const int before = kind;
    kind = *text == 0 ? 0 : @_take_glyph(&next, glyph);
    if (end == start || (kind == 1 && before == 1)) {
      for (const char *c = glyph; kind != 0 && *c != 0 && end - start <= $longest; ++c) pair[end++] = *c;
      text = next;
      continue;
    }
    for (int both = 0; end - start >= 2 && both <= (start > 0); ++both) {
      const size_t from = both ? 0 : start;
      const int32_t word = @_find(vocabulary->words, vocabulary->size, pair + from, end - from);
      size_t at = 0;
      if (word < 0) continue;
      while (at < counts->count && room[at].index != word) ++at;
      if (at == capacity) return 0;
      room[at].index = word;
      room[at].value = at < counts->count ? room[at].value + 1 : 1;
      counts->count += at == counts->count;
    }
    if (end - start >= 2 && vocabulary->has_pairs) {
      memmove(pair, pair + start, end - start);
      start = end - start + 1;
      pair[start - 1] = ' ';
    }
    end = start;
  }
  return 1;
}
)";

constexpr std::int32_t kLastLetter = 0x323af;
constexpr std::int32_t kLastCapital = 0x1e921;

std::string utf8_of(std::int32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data())};
}

/// For each run of characters of one kind: 4 times its first code, plus the kind.
Numbers glyph_runs() {
  Numbers runs;
  int before = -1;
  for (std::int32_t code = 0; code <= kLastLetter + 1; ++code) {
    const int kind = code > kLastLetter ? 0 : static_cast<int>(classify_glyph(code));
    if (std::exchange(before, kind) != kind) runs.push_back(4 * code + kind);
  }
  return runs;
}

/// Adds a helper that looks a text up among `words`, once.
void add_word_list(CHeader& header, const char* name, const std::vector<std::string>& words, std::string_view pattern) {
  if (!header.text_helpers.insert(name).second) return;
  CSource& source = header.source;
  source.need(kTextHelpers);
  const std::string table = source.strings(name, words);
  source.append(source.fill(pattern, {{"words", table}, {"count", fmt::to_string(words.size())}}));
}

}  // namespace

void need_is_missing(CHeader& header) {
  std::vector<std::string> marks = header.graph.pipeline->schema.layout.missing;
  marks.insert(marks.end(), missing_marks().begin(), missing_marks().end());
  add_word_list(
      header, "missing_marks", marks,
      "\n@@_STATIC inline int @_is_missing(const char *text) { return @_which($words, $count, text) >= 0; }\n");
}

void need_flag(CHeader& header) {
  std::vector<std::string> words(boolean_words().begin(), boolean_words().end());
  words.insert(words.end(), {"0", "1", "0.0", "1.0"});
  add_word_list(header, "flag_words", words, R"(
@@_STATIC inline double @_flag(const char *text) {
  const int word = @_which($words, $count, text);
  return word < 0 ? (double)NAN : word % 2;
}
)");
}

void need_category(CHeader& header) {
  need_is_missing(header);
  header.source.need(kCategoryHelper);
}

void add_c_vocabularies(CHeader& header) {
  CSource& source = header.source;
  std::string all_words;
  std::string vocabularies;
  size_t longest = 0;
  for (size_t i = 0; i < header.graph.inputs.size(); ++i) {
    if (header.graph.inputs[i].kind != Input::Kind::words) continue;
    const InputSpec& spec = *header.graph.inputs[i].spec;
    CSource::Keys keys;
    for (const std::string& word : spec.categories) {
      keys.emplace_back(word, keys.size());
      longest = std::max(longest, word.size());
      std::ranges::copy_if(word, std::back_inserter(all_words), [](char c) { return (c & 0x80) != 0; });
    }
    header.tables[i] = source.unique("vocabulary_of_" + header.fields[i]);
    vocabularies += source.fill("\n@@_STATIC const @_vocabulary $name = {$words, $size, $pairs};\n",
                                {{"name", header.tables[i]},
                                 {"words", source.keys("words_of_" + header.fields[i], std::move(keys))},
                                 {"size", fmt::to_string(spec.categories.size())},
                                 {"pairs", spec.word_pairs ? "1" : "0"}});
  }
  if (vocabularies.empty()) return;

  // A word with a letter that the vocabulary lacks is unknown in either case, so only the others' capitals are kept.
  CSource::Keys capitals;
  std::vector<std::string> smalls;
  for (std::int32_t code = 1; code <= kLastCapital; ++code) {
    if (utf8proc_get_property(code)->casefold_seqindex == UINT16_MAX) continue;
    std::string small = fold_case(utf8_of(code));
    if (small == utf8_of(code) || ((small[0] & 0x80) != 0 && all_words.find(small) == all_words.npos)) continue;
    capitals.emplace_back(utf8_of(code), smalls.size());
    smalls.push_back(std::move(small));
  }
  const Numbers runs = glyph_runs();
  source.append(source.fill(kWordCounter, {{"folds", fmt::to_string(smalls.size())},
                                           {"capitals", source.keys("capitals", std::move(capitals))},
                                           {"smalls", source.strings("small_letters", smalls)},
                                           {"count", fmt::to_string(runs.size())},
                                           {"runs", source.numbers("glyph_runs", CType::int32, runs)},
                                           {"longest", fmt::to_string(longest)}}));
  source.append(vocabularies);
}

}  // namespace spinet::graph
