#include "stream/sample.h"

#include <algorithm>
#include <utility>

#include "core/archive.h"
#include "stream/packed_table.h"
#include "stream/row_hash.h"

namespace spinet {
namespace {

using Ticket = Lottery::Ticket;

constexpr size_t kSampleRows = 32768;
constexpr size_t kSampleBytes = size_t{4} << 20;
// Wide rows may take more room, so as to be enough.
constexpr size_t kEnoughRows = 2048;
constexpr size_t kWideSampleBytes = size_t{16} << 20;
constexpr size_t kFewestRows = 64;

/// Only long cells count by their length, since a short one may be text in one batch and a number in another.
size_t bytes_of(const Table& table, size_t row) {
  constexpr size_t kLongCell = 32;
  size_t bytes = 8 * table.columns.size() + row_bytes(table.block, row);
  for (const Column& column : table.columns) {
    if (column.is_numeric() || column.codes[row] == Column::kEmpty) continue;
    if (const size_t length = column.levels[column.codes[row]].size(); length > kLongCell) bytes += length;
  }
  return bytes;
}

}  // namespace

bool Lottery::add(const Ticket& ticket) {
  const auto [entry, is_new] = tickets_.try_emplace(ticket.hash, ticket);
  if (is_new) {
    bytes_ += ticket.bytes;
  } else {
    entry->second.copies += ticket.copies;
  }
  return is_new;
}

bool Lottery::has_room(size_t rows, size_t bytes) const {
  return rows <= limit_ && (rows <= kFewestRows || bytes <= (rows <= kEnoughRows ? kWideSampleBytes : kSampleBytes));
}

bool Lottery::is_crowded() const { return !has_room(tickets_.size() * 2 / 3, bytes_ * 2 / 3); }

std::vector<Ticket> Lottery::draw() {
  std::vector<Ticket> drawn;
  drawn.reserve(tickets_.size());
  for (const auto& [hash, ticket] : tickets_) drawn.push_back(ticket);
  std::ranges::sort(drawn, {}, &Ticket::hash);
  size_t kept = 0;
  bytes_ = 0;
  while (kept < drawn.size() && has_room(kept + 1, bytes_ + drawn[kept].bytes)) bytes_ += drawn[kept++].bytes;
  if (kept < drawn.size()) highest_ = drawn[kept].hash - 1;  // further rows can only push it further out
  for (size_t i = kept; i < drawn.size(); ++i) tickets_.erase(drawn[i].hash);
  drawn.resize(kept);
  return drawn;
}

FairRows FairRows::among(RowList allowed, size_t limit) const {
  FairRows kept;
  for (size_t i = 0; i < rows.size() && kept.rows.size() < limit; ++i) {
    if (!std::ranges::binary_search(allowed, rows[i])) continue;
    kept.rows.push_back(rows[i]);
    kept.copies.push_back(copies[i]);
  }
  return kept;
}

FairRows draw_fairly(const Table& table, RowList rows, size_t limit, std::uint64_t seed) {
  const std::vector<std::uint64_t> hashes = hash_rows(table, seed);
  const auto draw_below = [&](std::uint64_t highest) {
    Lottery lottery(limit, highest);
    for (const size_t row : rows) {
      if (lottery.admits(hashes[row]) && lottery.add({hashes[row], 1, row}) && lottery.is_crowded()) lottery.draw();
    }
    return lottery.draw();
  };
  // Unless many rows are equal, the lowest share that should hold a quarter more than enough does hold enough.
  std::vector<Ticket> drawn;
  if (rows.size() > 2 * limit) drawn = draw_below(UINT64_MAX / rows.size() * (limit + limit / 4));
  if (drawn.size() < limit) drawn = draw_below(UINT64_MAX);
  FairRows fair;
  for (const Ticket& ticket : drawn) {
    fair.rows.push_back(static_cast<std::uint32_t>(ticket.row));
    fair.copies.push_back(ticket.copies);
  }
  return fair;
}

RowSampler::RowSampler() : lottery_(kSampleRows) {}

size_t RowSampler::extra_memory(const Table& batch) {
  constexpr size_t kCopies = 3;  // while it is crowded, and a draw is taken out
  return kCopies * (std::clamp(kEnoughRows * bytes_of(batch, 0), kSampleBytes, kWideSampleBytes) - kSampleBytes);
}

void RowSampler::add(const Table& batch, std::span<const std::uint64_t> hashes) {
  std::vector<Ticket> tickets;
  for (size_t row = 0; row < hashes.size(); ++row) {
    if (lottery_.admits(hashes[row])) tickets.push_back({hashes[row], 1, row, bytes_of(batch, row)});
  }
  add_rows(batch, tickets);
  if (!lottery_.is_crowded()) return;
  const auto [table, drawn] = take_out();
  add_rows(table, drawn);
}

void RowSampler::add_rows(const Table& table, std::span<const Ticket> tickets) {
  std::vector<std::uint32_t> rows;
  for (const Ticket& ticket : tickets) {
    const size_t place = rows_.rows() + rows.size();
    if (lottery_.admits(ticket.hash) && lottery_.add({ticket.hash, ticket.copies, place, ticket.bytes})) {
      rows.push_back(static_cast<std::uint32_t>(ticket.row));
    }
  }
  rows_.add(table, rows);
}

std::pair<Table, std::vector<Ticket>> RowSampler::take_out() {
  std::vector<Ticket> drawn = lottery_.draw();
  lottery_.clear();
  return {std::exchange(rows_, {}).finish(), std::move(drawn)};
}

// The tickets go round first, so that no rank sends a row that the others' would push out.
void RowSampler::merge_over(Ranks& ranks) {
  auto [table, own] = take_out();
  for (const std::string& message : ranks.gather(pack(own))) {
    std::vector<Ticket> tickets;
    unpack(message, tickets);
    for (const Ticket& ticket : tickets) lottery_.add(ticket);
    lottery_.draw();
  }
  lottery_.clear();
  std::erase_if(own, [&](const Ticket& ticket) { return !lottery_.admits(ticket.hash); });
  std::vector<std::uint32_t> rows(own.size());
  for (size_t i = 0; i < own.size(); ++i) rows[i] = static_cast<std::uint32_t>(std::exchange(own[i].row, i));
  for (const std::string& message : ranks.gather(pack(own, pack_table(take_rows(table, rows))))) {
    std::string packed;
    unpack(message, own, packed);
    add_rows(unpack_table(packed), own);
  }
}

TableSample RowSampler::finish(Ranks* ranks) && {
  if (ranks != nullptr) merge_over(*ranks);
  const auto [table, drawn] = take_out();
  size_t total = 0;
  size_t bytes = 1;
  for (const Ticket& ticket : drawn) {
    total += ticket.copies;
    bytes += ticket.copies * ticket.bytes;
  }
  const double kept = std::min({1.0, double{kSampleRows} / static_cast<double>(std::max<size_t>(total, 1)),
                                double{kSampleBytes} / static_cast<double>(bytes)});
  TableSample sample;
  std::vector<std::uint32_t> rows;
  for (const Ticket& ticket : drawn) {
    sample.fair.rows.push_back(static_cast<std::uint32_t>(rows.size()));
    sample.fair.copies.push_back(ticket.copies);
    const auto copies = static_cast<size_t>(kept * static_cast<double>(ticket.copies));
    rows.insert(rows.end(), std::max<size_t>(copies, 1), static_cast<std::uint32_t>(ticket.row));
  }
  sample.table = take_rows(table, rows);
  return sample;
}

}  // namespace spinet
