#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "core/features.h"
#include "spinet/ranks.h"
#include "stream/table_builder.h"

// A fair sample is the distinct rows with the lowest hashes (a bottom-k sketch: Cohen and Kaplan, 2007). So it depends
// on the seed and the rows, but not on their order, files or ranks; and a smaller one is the start of a larger.
namespace spinet {

/// Distinct rows of a table in the order of their hashes, each with the number of rows that equal it.
struct FairRows {
  std::vector<std::uint32_t> rows;
  std::vector<std::size_t> copies;

  /// The first `limit` that are among `allowed`, which ascend.
  FairRows among(RowList allowed, size_t limit) const;
};

/// At most `limit` of the table's `rows`.
FairRows draw_fairly(const Table& table, RowList rows, size_t limit, std::uint64_t seed);

struct TableSample {
  Table table;    ///< Equal rows stand in it about as often as their share of all rows says.
  FairRows fair;  ///< Its distinct rows, with their copies in the whole input.
};

/// The distinct hashes that are lowest so far.
class Lottery {
 public:
  struct Ticket {
    std::uint64_t hash = 0;
    size_t copies = 0;
    size_t row = 0;
    size_t bytes = 0;
  };

  explicit Lottery(size_t limit, std::uint64_t highest = UINT64_MAX) : limit_(limit), highest_(highest) {}

  bool admits(std::uint64_t hash) const { return hash <= highest_; }
  /// Returns whether its hash is new.
  bool add(const Ticket& ticket);
  /// Whether it is worth a draw to make room.
  bool is_crowded() const;
  /// Drops the tickets past the limits of rows and bytes, and returns the others in order.
  std::vector<Ticket> draw();
  /// Starts again with no tickets, and admits no more than before.
  void clear() {
    tickets_ = {};
    bytes_ = 0;
  }

 private:
  bool has_room(size_t rows, size_t bytes) const;

  size_t limit_;
  std::uint64_t highest_;
  size_t bytes_ = 0;
  std::unordered_map<std::uint64_t, Ticket> tickets_;
};

/// Keeps a fair sample of a fixed size from any number of batches.
class RowSampler {
 public:
  RowSampler();

  /// What it takes for rows like the batch's first, beyond what it takes for narrow ones.
  static size_t extra_memory(const Table& batch);

  void add(const Table& batch, std::span<const std::uint64_t> hashes);
  /// With ranks, each gets the sample of all their rows.
  TableSample finish(Ranks* ranks) &&;

 private:
  void add_rows(const Table& table, std::span<const Lottery::Ticket> tickets);
  /// Takes out the rows that a draw keeps, and their tickets.
  std::pair<Table, std::vector<Lottery::Ticket>> take_out();
  void merge_over(Ranks& ranks);

  Lottery lottery_;
  TableBuilder rows_;
};

}  // namespace spinet
