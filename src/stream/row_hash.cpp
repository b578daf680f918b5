#include "stream/row_hash.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/huge_pages.h"
#include "core/random.h"
#include "core/text.h"
#include "core/threads.h"
#include "data/cells.h"
#include "data/levels.h"

namespace spinet {
namespace {

constexpr size_t kRowsHashedTogether = 2048;

/// Mixes by folding the two halves of a wide product.
std::uint64_t chain(std::uint64_t hash, std::uint64_t value) {
  const __uint128_t product = static_cast<__uint128_t>(hash ^ value ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
  return static_cast<std::uint64_t>(product >> 64) ^ static_cast<std::uint64_t>(product);
}

std::uint64_t chain_bytes(std::uint64_t hash, const void* data, size_t size) {
  const char* bytes = static_cast<const char*>(data);
  std::uint64_t word = 0;
  for (; size >= 8; bytes += 8, size -= 8) {
    std::memcpy(&word, bytes, 8);
    hash = chain(hash, word);
  }
  word = size;
  for (size_t i = 0; i < size; ++i) word = word << 8 | static_cast<unsigned char>(bytes[i]);
  return chain(hash, word);
}

/// Adding 0 turns -0 into 0.
std::uint64_t key_of_number(double number) {
  return std::isnan(number) ? 1 : std::bit_cast<std::uint64_t>(number + 0.0);
}

/// The first is for an empty cell.
std::vector<std::uint64_t> keys_of_levels(const Column& column, NumberMarks marks) {
  std::vector<std::uint64_t> keys(column.is_numeric() ? 0 : column.levels.size() + 1, key_of_number(kNoNumber));
  parallel_blocks(column.is_numeric() ? 0 : column.levels.size(), kLevelsPerTask, [&](size_t first, size_t count) {
    for (size_t level = first; level < first + count; ++level) {
      const std::string_view cell = trim(column.levels[level]);
      const std::optional<double> number = is_missing_mark(cell) ? kNoNumber : parse_number(cell, marks);
      keys[level + 1] = number ? key_of_number(*number) : chain_bytes(0, cell.data(), cell.size());
    }
  });
  return keys;
}

void chain_block(const Block& block, size_t first, std::span<std::uint64_t> hashes) {
  std::visit(
      [&]<class View>(const View& view) {
        for (size_t i = 0, row = first; i < hashes.size(); ++i, ++row) {
          if constexpr (std::is_same_v<View, SparseView>) {
            const size_t start = view.offsets[row];
            const size_t bytes = 4 * (view.offsets[row + 1] - start);
            hashes[i] = chain_bytes(chain_bytes(hashes[i], view.indices + start, bytes), view.values + start, bytes);
          } else if constexpr (requires { view[row]; }) {
            hashes[i] = chain_bytes(hashes[i], view.row(row), view[row].size_bytes());
          }
        }
      },
      block.values);
}

std::vector<std::uint64_t> hash_values(const Table& table, std::span<const Column> columns, const Block& block,
                                       std::uint64_t seed) {
  std::vector<std::vector<std::uint64_t>> keys;
  for (const Column& column : columns) keys.push_back(keys_of_levels(column, table.layout.marks));
  std::vector<std::uint64_t> all = large_vector<std::uint64_t>(table.rows());
  const Random random(seed, "sample");
  parallel_blocks(all.size(), kRowsHashedTogether, [&](size_t first, size_t count) {
    const std::span<std::uint64_t> hashes = std::span(all).subspan(first, count);
    std::ranges::fill(hashes, Random(random).bits());
    for (size_t c = 0; c < columns.size(); ++c) {
      if (columns[c].is_numeric()) {
        const double* numbers = &columns[c].numbers[first];
        for (size_t i = 0; i < count; ++i) hashes[i] = chain(hashes[i], key_of_number(numbers[i]));
      } else {
        for (size_t i = 0; i < count; ++i) hashes[i] = chain(hashes[i], keys[c][columns[c].codes[first + i] + 1]);
      }
    }
    chain_block(block, first, hashes);
    for (std::uint64_t& hash : hashes) hash = chain(chain(hash, 0), 0);  // the last value must reach the high bits
  });
  return all;
}

}  // namespace

std::vector<std::uint64_t> hash_rows(const Table& table, std::uint64_t seed) {
  return hash_values(table, table.columns, table.block, seed);
}

std::vector<std::uint64_t> hash_cells(const Table& table, const Column& column, std::uint64_t seed) {
  return hash_values(table, {&column, 1}, {}, seed);
}

std::uint64_t fingerprint_of(std::span<const std::uint64_t> hashes, std::uint64_t earlier) {
  return chain_bytes(earlier, hashes.data(), hashes.size_bytes());
}

}  // namespace spinet
