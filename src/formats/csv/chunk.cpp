#include "formats/csv/chunk.h"

#include <utf8proc.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/errors.h"
#include "core/matrix.h"
#include "core/text.h"

namespace spinet {
namespace {

bool is_space_or_tab(char c) { return c == ' ' || c == '\t'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }

char escaped_character(char c) { return c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c; }

}  // namespace

char* Chunk::resize(size_t size) {
  if (buffer_.size() < size + 3 * kMargin) buffer_.resize(size + size / 16 + 3 * kMargin);
  text()[-1] = '\n';
  return text();
}

size_t Chunk::scan(size_t size, const CsvDialect& dialect, bool is_last, size_t first_line) {
  dialect_ = dialect;
  first_line_ = first_line;
  if (is_last && size > 0 && text()[size - 1] != '\n') text()[size++] = '\n';
  std::memset(text() + size, 'x', kMargin + 1);
  size_t blocks = ceil_div(size, 64);
  cell_ends_.resize(blocks);
  line_ends_.resize(blocks);
  scan_ = kernels::scan_csv(text(), blocks, dialect, cell_ends_.data(), line_ends_.data());
  if (is_last) return size_ = size;

  scan_.open_quote = kernels::CsvScan::kNowhere;
  if (size > 0 && text()[size - 1] == '\r') line_ends_.back() &= ~(uint64_t{1} << (size - 1) % 64);  // LF may follow
  while (blocks > 0 && (cell_ends_[blocks - 1] & line_ends_[blocks - 1]) == 0) --blocks;
  cell_ends_.resize(blocks);
  line_ends_.resize(blocks);
  if (blocks == 0) return size_ = 0;
  const int beyond = std::countl_zero(cell_ends_.back() & line_ends_.back());
  cell_ends_.back() &= ~uint64_t{0} >> beyond;
  line_ends_.back() &= ~uint64_t{0} >> beyond;
  return size_ = blocks * 64 - static_cast<size_t>(beyond);
}

size_t Chunk::count_lines() const { return kernels::count_bits(line_ends_.data(), line_ends_.size()); }

size_t Chunk::count_cells() const { return kernels::count_bits(cell_ends_.data(), cell_ends_.size()); }

// Of a run of blanks only the first ends a cell, and none does at either end of a line.
void Chunk::merge_blanks() {
  for (size_t b = 0; b < cell_ends_.size(); ++b) {
    for (uint64_t blanks = cell_ends_[b] & ~line_ends_[b]; blanks != 0; blanks &= blanks - 1) {
      const char* blank = text() + b * 64 + std::countr_zero(blanks);
      const bool follows_cell = !is_space_or_tab(blank[-1]) && !is_line_end(blank[-1]);
      while (follows_cell && is_space_or_tab(*blank)) ++blank;
      if (!follows_cell || is_line_end(*blank)) cell_ends_[b] ^= blanks & -blanks;
    }
  }
}

void Chunk::split() {
  if (dialect_.separator == ' ') merge_blanks();
  const size_t blocks = cell_ends_.size();
  const size_t needed = 1 + kernels::count_bits(cell_ends_.data(), blocks) + 64;
  if (bounds_.size() < needed) bounds_.resize(needed + needed / 16);
  bounds_[0] = static_cast<uint32_t>(-1);
  kernels::list_bits(cell_ends_.data(), blocks, &bounds_[1]);

  const size_t bad_quote = std::min(scan_.open_quote, scan_.stray_quote);
  const size_t bad_byte = scan_.plain_ascii ? std::string_view::npos : find_invalid_text({text(), size_});
  const size_t limit = std::min(bad_quote, bad_byte);
  records_.clear();
  fault_.reset();
  Record record{.line = first_line_};
  size_t line = first_line_;
  uint32_t width = 1;
  for (size_t b = 0; b < blocks; ++b) {
    for (uint64_t ends = line_ends_[b]; ends != 0; ends &= ends - 1) {
      const size_t end = b * 64 + static_cast<size_t>(std::countr_zero(ends));
      if (end > limit) {
        fault_ = {limit == bad_quote ? TextFault::Kind::quote : TextFault::Kind::encoding, line};
        return;
      }
      ++line;
      if ((cell_ends_[b] & ends & -ends) == 0) continue;
      if (record.first + width + 64 >= needed || bounds_[record.first + width] != end) {  // not as wide as the last
        for (width = 1; bounds_[record.first + width] != end;) ++width;
      }
      record.cells = width;
      records_.push_back(record);
      record = {.first = record.first + width, .line = line};
    }
  }
}

std::string_view unquote(std::string_view raw, const CsvDialect& dialect, std::string& scratch) {
  raw = trim(raw);
  if (raw.size() < 2 || !dialect.is_quote(raw.front()) || raw.back() != raw.front()) return raw;
  const char quote = raw.front();
  const std::string_view inner = raw.substr(1, raw.size() - 2);
  if (inner.find(quote) == inner.npos && (!dialect.backslash || inner.find('\\') == inner.npos)) return inner;
  if (scratch.size() < inner.size()) scratch.resize(inner.size());
  const bool backslash = dialect.backslash;
  char* out = scratch.data();
  for (const char* in = inner.begin(), *end = inner.end(); in < end;) {
    const char c = *in++;  // the closing quote is there to be looked at
    *out++ = backslash && c == '\\' && in < end ? escaped_character(*in++) : c;
    if (c == quote && *in == quote) ++in;
  }
  return {scratch.data(), out};
}

size_t find_invalid_text(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  for (size_t i = 0; i < text.size();) {
    if (uint64_t word = 0; i + 8 <= text.size()) {
      std::memcpy(&word, bytes + i, 8);
      const uint64_t unusual = (word | (word - 0x0101010101010101U)) & 0x8080808080808080U;
      i += static_cast<size_t>(std::countr_zero(unusual)) / 8;
      if (unusual == 0) continue;
    }
    utf8proc_int32_t character = 0;
    const auto size = utf8proc_iterate(bytes + i, static_cast<utf8proc_ssize_t>(text.size() - i), &character);
    if (size < 0 || character == 0) return i;
    i += static_cast<size_t>(size);
  }
  return std::string_view::npos;
}

void refuse_text(const TextFault& fault, std::string_view source) {
  if (fault.kind == TextFault::Kind::quote) {
    refuse(
        "{}, line {}: a quote opens a cell and does not close it; mend it, or give --quote none if quotes are "
        "ordinary characters here",
        source, fault.line);
  }
  refuse(
      "{}, line {}: this is not UTF-8 text, or holds a zero byte; save the file as UTF-8, or name its encoding, as in "
      "--encoding "
      "windows-1252",
      source, fault.line);
}

}  // namespace spinet
