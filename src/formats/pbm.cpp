// Netpbm's bitmaps: plain (P1) and raw (P4), one or more to a file.

#include <array>
#include <optional>

#include "core/errors.h"
#include "formats/bit_rows.h"
#include "formats/byte_reader.h"
#include "formats/readers.h"
#include "formats/roles.h"

namespace spinet {
namespace {

constexpr bool is_pbm_space(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

class PbmReader {
 public:
  explicit PbmReader(InputStream& input) : name_(input.name()), bytes_(input) {}

  Block read(size_t most_images, const Run& run) {
    std::optional<BitRows> rows;
    std::vector<size_t> shape;
    for (image_ = 1; image_ <= most_images && (image_ == 1 || skip_space() != EOF); ++image_) {
      check_not_stopped(run, name_);
      const int kind = bytes_.get() == 'P' ? bytes_.get() : 0;
      if (kind != '1' && kind != '4')
        fail("expected a PBM bitmap, which starts with P1 or P4; convert it to PBM or PNG");
      const size_t width = read_extent();
      const size_t height = read_extent();
      if (width * height > kMaxBlockColumns) fail(fmt::format("it is past the limit of {} pixels", kMaxBlockColumns));
      if (!rows) rows.emplace(shape = {height, width});
      if (shape != std::vector{height, width}) {
        fail(fmt::format("it has {}x{} pixels, not {}x{} like the first", width, height, shape[1], shape[0]));
      }
      kind == '1' ? read_plain(rows->add_row(), width * height) : read_raw(rows->add_row(), height, width);
    }
    return std::move(*rows).finish(name_, run);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const { refuse("{}, image {}: {}", name_, image_, cause); }
  [[noreturn]] void fail_short() const { fail("the file ends before its pixels do; copy or save it again"); }

  void skip_comment() {
    while (bytes_.peek() != '\n' && bytes_.peek() != '\r' && bytes_.peek() != EOF) bytes_.get();
  }

  // Returns the byte that follows.
  int skip_space() {
    for (;; bytes_.get()) {
      if (bytes_.peek() == '#') skip_comment();
      if (!is_pbm_space(bytes_.peek())) return bytes_.peek();
    }
  }

  size_t read_extent() {
    size_t extent = 0;
    for (skip_space(); bytes_.peek() >= '0' && bytes_.peek() <= '9';) {
      extent = std::min(10 * extent + (bytes_.get() - '0'), kMaxBlockColumns + 1);
    }
    if (extent == 0) fail("expected a width and a height of 1 or more");
    return extent;
  }

  void read_plain(Bits bits, size_t pixels) {
    for (size_t i = 0; i < pixels; ++i) {
      const int byte = skip_space();
      if (byte == EOF) fail_short();
      if (byte != '0' && byte != '1') fail(fmt::format("pixel {} is neither 0 nor 1", i));
      set_bit(bits, i, bytes_.get() == '1');
    }
  }

  // Each line starts a new byte, whose highest bit comes first.
  void read_raw(Bits bits, size_t height, size_t width) {
    static constexpr auto kReversed = [] {
      std::array<std::uint8_t, 256> table{};
      for (size_t i = 0; i < 256 * 8; ++i) table[i / 8] |= (i / 8 >> i % 8 & 1) << (7 - i % 8);
      return table;
    }();
    if (bytes_.peek() == '#') skip_comment();
    bytes_.get();
    std::string line(ceil_div(width, 8), 0);
    for (size_t start = 0; start < height * width; start += width) {
      if (!bytes_.read(line)) fail_short();
      line.back() = static_cast<char>(line.back() & 0xff << (8 * line.size() - width));
      for (size_t k = 0, at = start; k < line.size(); ++k, at += 8) {
        const std::uint64_t eight = kReversed[static_cast<std::uint8_t>(line[k])];
        bits[at / 64] |= eight << at % 64;
        if (at % 64 > 56 && eight >> (64 - at % 64) != 0) bits[at / 64 + 1] |= eight >> (64 - at % 64);
      }
    }
  }

  const std::string& name_;
  ByteReader bytes_;
  size_t image_ = 0;
};

}  // namespace

// A table may start with the cell P1 too, but seldom with a comment or with two whole numbers above 0 after it.
// Grey and colour maps (P2, P3, P5, P6) count, so that they are refused by name.
bool looks_like_pbm(std::string_view head) {
  if (head.size() < 4 || head[0] != 'P' || head[1] < '1' || head[1] > '6') return false;
  const bool is_bitmap = head[1] == '1' || head[1] == '4';
  if (head[2] != '\n' && head[2] != '\r' && !(is_bitmap && (head[2] == ' ' || head[2] == '#'))) return false;
  size_t at = 2;
  for (int extent = 0; extent < 2; ++extent) {
    at = head.find_first_not_of(" \t\r\n", at);
    if (at != head.npos && head[at] == '#') return true;
    if (at == head.npos || head[at] < '1' || head[at] > '9') return false;
    at = head.find_first_not_of("0123456789", at);
  }
  return at == head.npos || is_pbm_space(head[at]) || head[at] == '#';
}

Block read_bitmaps(InputStream& input, size_t most_images, const Run& run) {
  return PbmReader(input).read(most_images, run);
}

Table read_pbm(InputStream& input, const ReadOptions& options, const Run& run) {
  Table table{.block = read_bitmaps(input, options.rows.value_or(SIZE_MAX), run), .source = input.name()};
  if (!options.as_bits) {
    table.block = shades_of(table.block, 0);
  } else if (table.rows() == 1 && options.labels.empty() && std::filesystem::exists(input.name())) {
    table.columns.push_back(text_column("label", std::array{std::filesystem::path(input.name()).stem().string()}));
  }
  return table;
}

}  // namespace spinet
