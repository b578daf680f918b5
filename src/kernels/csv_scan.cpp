// Bit masks for 64 bytes at a time, after Langdale and Lemire, "Parsing gigabytes of JSON per second" (2019).
#include "kernels/csv_scan.h"

#include <bit>
#include <string_view>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/csv_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A bit for each of 64 bytes that equals `c`, or that is below it as a signed number.
template <bool kBelow = false>
HWY_INLINE uint64_t match_bytes(const char* block, char c) {
  const hn::CappedTag<int8_t, 64> d;
  const auto wanted = hn::Set(d, static_cast<int8_t>(c));
  uint64_t all = 0;
  HWY_UNROLL(4)
  for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const int8_t*>(block + i));
    uint64_t bits = 0;
    hn::StoreMaskBits(d, kBelow ? hn::Lt(bytes, wanted) : hn::Eq(bytes, wanted), reinterpret_cast<uint8_t*>(&bits));
    all |= bits << i;
  }
  return all;
}

HWY_INLINE uint64_t prefix_xor(uint64_t bits) {
  HWY_UNROLL(6)
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Follows the quotes from block to block, and says which bytes they enclose.
class QuoteTracker {
 public:
  QuoteTracker(const char* text, const CsvDialect& dialect) : text_(text), dialect_(dialect) {}

  // Where all quotes stand as RFC 4180 wants them, their parity is the answer. Other blocks go quote by quote.
  HWY_INLINE uint64_t enclosed(const char* block, uint64_t quotes, uint64_t delimiters) {
    const uint64_t carried = open_ != 0 ? ~uint64_t{0} : 0;
    if (quotes == 0) return carried;
    if (dialect_.quote == '\'' || dialect_.backslash || dialect_.comment != 0) return walk(block, quotes, carried);
    const uint64_t inside = prefix_xor(quotes) ^ carried;
    const uint64_t openers = quotes & inside;
    const uint64_t closers = quotes & ~inside;
    const uint64_t cell_starts = delimiters << 1 | uint64_t{is_delimiter(block[-1])};
    const uint64_t doubled = closers << 1 | uint64_t{closed_at_ == block - 1};
    const uint64_t may_close = (delimiters | quotes) >> 1 | uint64_t{may_follow_quote(block[64])} << 63;
    if ((openers & ~(cell_starts | doubled)) != 0 || (closers & ~may_close) != 0) return walk(block, quotes, carried);
    if (const uint64_t first = openers & ~doubled; first != 0) opened_at_ = block + 63 - std::countl_zero(first);
    if (closers >> 63 != 0) closed_at_ = block + 63;
    open_ = inside >> 63 != 0 ? dialect_.quote : char{0};
    return inside;
  }

  void report(CsvScan& scan) const {
    if (open_ != 0) scan.open_quote = static_cast<size_t>(opened_at_ - text_);
    if (stray_ != nullptr) scan.stray_quote = static_cast<size_t>(stray_ - text_);
  }

 private:
  bool is_delimiter(char c) const { return dialect_.is_separator(c) || c == '\n' || c == '\r'; }
  bool may_follow_quote(char c) const { return is_delimiter(c) || c == dialect_.quote; }

  char past_blanks(const char* at, int step) const {
    while ((*at == ' ' || *at == '\t') && !dialect_.is_separator(*at)) at += step;
    return *at;
  }

  bool is_escaped(const char* quote) const {
    bool escaped = false;
    while (dialect_.backslash && *--quote == '\\') escaped = !escaped;
    return escaped;
  }

  // Remembers how far back it has looked, so that a long line is searched once.
  bool in_comment(const char* quote) {
    if (dialect_.comment == 0) return false;
    const char* start = quote;
    while (start != searched_ && start[-1] != '\n' && start[-1] != '\r') --start;
    if (start != searched_) commented_ = past_blanks(start, 1) == dialect_.comment;
    searched_ = quote;
    return commented_;
  }

  HWY_NOINLINE uint64_t walk(const char* block, uint64_t quotes, uint64_t inside) {
    for (; quotes != 0; quotes &= quotes - 1) {
      const int bit = std::countr_zero(quotes);
      const char* quote = block + bit;
      if (open_ == 0) {
        const bool doubled = closed_at_ == quote - 1 && quote[-1] == *quote;
        if (!doubled && (!is_delimiter(past_blanks(quote - 1, -1)) || in_comment(quote))) continue;
        if (!doubled) opened_at_ = quote;
        open_ = *quote;
      } else {
        if (*quote != open_ || is_escaped(quote)) continue;
        const bool mid_cell = quote[1] != open_ && !is_delimiter(past_blanks(quote + 1, 1));
        if (mid_cell && stray_ == nullptr && spans_lines(quote)) stray_ = opened_at_;
        closed_at_ = quote;
        open_ = 0;
      }
      inside ^= ~uint64_t{0} << bit;
    }
    return inside;
  }

  bool spans_lines(const char* closer) const {
    return std::string_view(opened_at_, closer).find_first_of("\r\n") != std::string_view::npos;
  }

  const char* text_;
  CsvDialect dialect_;
  char open_ = 0;
  const char* opened_at_ = nullptr;
  const char* closed_at_ = nullptr;
  const char* stray_ = nullptr;
  const char* searched_ = nullptr;
  bool commented_ = false;
};

CsvScan scan_blocks(const char* text, size_t blocks, CsvDialect dialect, uint64_t* HWY_RESTRICT cell_ends,
                    uint64_t* HWY_RESTRICT line_ends) {
  QuoteTracker tracker(text, dialect);
  uint64_t unusual = 0;
  for (size_t b = 0; b < blocks; ++b) {
    const char* block = text + b * 64;
    const uint64_t feeds = match_bytes(block, '\n');
    const uint64_t returns = match_bytes(block, '\r');
    uint64_t separators = match_bytes(block, dialect.separator);
    if (dialect.separator == ' ') separators |= match_bytes(block, '\t');
    uint64_t quotes = dialect.quote != 0 ? match_bytes(block, dialect.quote) : 0;
    if (dialect.quote == '\'') quotes |= match_bytes(block, '"');
    unusual |= match_bytes<true>(block, 1);
    const uint64_t lines = feeds | (returns & ~(feeds >> 1 | uint64_t{block[64] == '\n'} << 63));
    line_ends[b] = lines;
    cell_ends[b] = (separators | lines) & ~tracker.enclosed(block, quotes, separators | feeds | returns);
  }
  CsvScan scan{.plain_ascii = unusual == 0};
  tracker.report(scan);
  return scan;
}

size_t count_block_bits(const uint64_t* bits, size_t blocks) {
  size_t count = 0;
  for (size_t b = 0; b < blocks; ++b) count += hwy::PopCount(bits[b]);
  return count;
}

// Positions are written in whole batches, since a branch for each bit would be mispredicted in every block.
void list_block_bits(const uint64_t* bits, size_t blocks, uint32_t* HWY_RESTRICT positions) {
  constexpr size_t kBatch = 6;
  for (size_t b = 0; b < blocks; ++b) {
    uint64_t word = bits[b];
    uint32_t* out = positions;
    positions += hwy::PopCount(word);
    do {
      HWY_UNROLL(6)
      for (size_t i = 0; i < kBatch; ++i, word &= word - 1) {
        *out++ = static_cast<uint32_t>(b * 64 + std::countr_zero(word));
      }
    } while (out < positions);
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(scan_blocks);
HWY_EXPORT(count_block_bits);
HWY_EXPORT(list_block_bits);

CsvScan scan_csv(const char* text, size_t blocks, const CsvDialect& dialect, uint64_t* cell_ends, uint64_t* line_ends) {
  return HWY_DYNAMIC_DISPATCH(scan_blocks)(text, blocks, dialect, cell_ends, line_ends);
}

size_t count_bits(const uint64_t* bits, size_t blocks) { return HWY_DYNAMIC_DISPATCH(count_block_bits)(bits, blocks); }

void list_bits(const uint64_t* bits, size_t blocks, uint32_t* positions) {
  HWY_DYNAMIC_DISPATCH(list_block_bits)(bits, blocks, positions);
}

}  // namespace spinet::kernels
#endif
