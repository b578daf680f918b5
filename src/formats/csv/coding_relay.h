#pragma once

#include <array>
#include <mutex>
#include <span>
#include <vector>

#include "formats/csv/parsed_chunk.h"

namespace spinet {

/// A dictionary takes its cells in order, and so on one thread at a time. Where most cells are new, that is half the
/// work. So within a round, the thread that finds a column free and its next chunk parsed goes on with it, while the
/// others parse.
class CodingRelay {
 public:
  CodingRelay(std::span<GrowingColumn> columns, std::span<ParsedChunk> parsed) : parsed_(parsed) {
    for (GrowingColumn& column : columns) {
      if (column.is_relayed) lanes_.push_back({&column});
    }
  }

  /// Once all parsed chunks have been through here, all their cells in relayed columns have codes.
  void pass(std::size_t chunk) {
    std::unique_lock lock(mutex_);
    is_parsed_[chunk] = true;
    for (Lane& lane : lanes_) {
      if (lane.is_taken) continue;
      for (lane.is_taken = true; is_parsed_[lane.next]; ++lane.next) {
        ParsedChunk& next = parsed_[lane.next];
        lock.unlock();
        next.code_cells(*lane.column, next.rows.size());
        lock.lock();
      }
      lane.is_taken = false;
    }
  }

 private:
  struct Lane {
    GrowingColumn* column;
    std::size_t next = 0;
    bool is_taken = false;
  };

  std::span<ParsedChunk> parsed_;
  std::vector<Lane> lanes_;
  std::array<bool, ChunkSource::kRound + 1> is_parsed_{};
  std::mutex mutex_;
};

}  // namespace spinet
