#include "spin/crew.h"

#include <algorithm>
#include <future>

#include "core/archive.h"
#include "core/threads.h"
#include "spinet/ranks.h"

namespace spinet::spin {
namespace {

template <class T>
std::vector<T> values_of_all(Ranks* ranks, T own) {
  if (ranks == nullptr) return {own};
  std::vector<T> values;
  for (const std::string& bytes : ranks->gather(pack(own))) unpack(bytes, values.emplace_back());
  return values;
}

// A block travels as a bit for each state.
void write_block(Archive& archive, const ReadBlock& block) {
  std::vector<LaneMask> lanes(block.states.spins());
  for (size_t spin = 0; spin < lanes.size(); ++spin) lanes[spin] = block.states.lanes_on(spin);
  archive(lanes, LaneValues(block.sums), size_t{block.reads}, size_t{block.sweeps});
}

ReadBlock read_block(Archive& archive) {
  ReadBlock block;
  std::vector<LaneMask> lanes;
  archive(lanes, block.sums, block.reads, block.sweeps);
  block.states = Replicas(lanes.size());
  for (size_t spin = 0; spin < lanes.size(); ++spin) block.states.set_lanes_on(spin, lanes[spin]);
  return block;
}

}  // namespace

void News::add(const News& other) {
  seconds = std::max(seconds, other.seconds);
  finishing_seconds = std::max(finishing_seconds, other.finishing_seconds);
  preview_cost = std::min(preview_cost, other.preview_cost);
  block_on_target = std::min(block_on_target, other.block_on_target);
  interrupted |= other.interrupted;
}

Crew::Crew(Ranks* ranks, size_t threads) : ranks_(ranks) {
  const std::vector<size_t> brought = values_of_all(ranks, threads);
  most_threads_ = *std::max_element(brought.begin(), brought.end());
  for (size_t thread = 0; thread < most_threads_; ++thread) {
    for (size_t rank = 0; rank < brought.size(); ++rank) {
      if (thread < brought[rank]) ranks_of_seats_.push_back(rank);
    }
  }
}

void Crew::share(size_t count, FunctionRef<ReadBlock(size_t)> make, FunctionRef<void()> meanwhile,
                 FunctionRef<bool(const ReadBlock&)> take) {
  std::vector<size_t> mine;
  for (size_t i = 0; i < count; ++i) {
    if (alone() || rank_of(i) == ranks_->index()) mine.push_back(i);
  }
  std::vector<ReadBlock> blocks(mine.size());
  const auto work = [&] { parallel_for(mine.size(), [&](size_t k) { blocks[k] = make(mine[k]); }); };
  if (alone()) {
    work();
    for (size_t i = 0; i < count && take(blocks[i]);) ++i;
    return;
  }

  work_in_touch(work, meanwhile);
  Archive sent;
  for (const ReadBlock& block : std::exchange(blocks, {})) write_block(sent, block);
  const std::vector<std::string> received = ranks_->gather(sent.bytes());
  std::vector<Archive> archives(received.begin(), received.end());
  for (size_t i = 0; i < count && take(read_block(archives[rank_of(i)]));) ++i;
}

// Another thread works, so that waiting for the other ranks' news holds up no read.
void Crew::work_in_touch(FunctionRef<void()> work, FunctionRef<void()> meanwhile) {
  constexpr std::chrono::milliseconds kBetweenNews(100);
  std::future<void> working = std::async(std::launch::async, run_with_threads, static_cast<int>(thread_count()), work);
  try {
    while (true) {
      if (working.valid() && working.wait_for(kBetweenNews) == std::future_status::ready) working.get();
      const std::vector<int> busy = values_of_all(ranks_, int{working.valid()});
      if (std::count(busy.begin(), busy.end(), 1) == 0) return;
      meanwhile();
    }
  } catch (...) {
    giving_up_ = true;
    throw;
  }
}

News Crew::merge(News own) const {
  for (const News& other : values_of_all(ranks_, own)) own.add(other);
  return own;
}

std::vector<ReadBlock> Crew::gather(const std::optional<ReadBlock>& own) const {
  if (alone()) return own ? std::vector{*own} : std::vector<ReadBlock>{};
  Archive sent;
  if (own) write_block(sent, *own);
  std::vector<ReadBlock> blocks;
  for (const std::string& bytes : ranks_->gather(sent.bytes())) {
    if (Archive archive(bytes); !bytes.empty()) blocks.push_back(read_block(archive));
  }
  return blocks;
}

}  // namespace spinet::spin
