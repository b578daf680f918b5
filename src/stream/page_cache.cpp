#include "stream/page_cache.h"

#include <utility>

#include "core/archive.h"

namespace spinet {

void PageCache::add(std::vector<std::string> pages) {
  if (ranks_ == nullptr) return store(pages);
  deal(std::move(pages), /*goes_on=*/true);
}

void PageCache::finish() {
  while (ranks_ != nullptr && deal({}, /*goes_on=*/false)) continue;
}

bool PageCache::deal(std::vector<std::string> pages, bool goes_on) {
  std::vector<std::vector<std::string>> hands(ranks_->count());
  for (std::string& page : pages) hands[next_rank_++ % hands.size()].push_back(std::move(page));
  std::vector<std::string> messages;
  messages.reserve(hands.size());
  for (std::vector<std::string>& hand : hands) messages.push_back(pack(goes_on, std::exchange(hand, {})));
  bool any_goes_on = false;
  for (const std::string& message : ranks_->exchange(std::vector<std::string_view>(messages.begin(), messages.end()))) {
    unpack(message, goes_on, pages);
    any_goes_on = any_goes_on || goes_on;
    store(pages);
  }
  return any_goes_on;
}

void PageCache::store(std::span<const std::string> pages) {
  std::string together;
  for (const std::string& page : pages) {
    extents_.push_back({file_.size() + together.size(), page.size()});
    sizes_.push_back(size_of_page(page));
    rows_ += sizes_.back().rows;
    together += page;
    for (const Part part : parts_of_page(page)) {
      if (part == kNoPart) continue;
      if (part >= part_rows_.size()) part_rows_.resize(part + 1);
      ++part_rows_[part];
    }
  }
  file_.append(together);
}

std::vector<size_t> PageCache::pages_of(size_t windows, size_t window, Random random) const {
  std::vector<size_t> chosen;
  for (size_t stretch = 0; stretch < pages(); stretch += windows) {
    const size_t page = stretch + (window + random.below(windows)) % windows;
    if (page < pages()) chosen.push_back(page);
  }
  return chosen;
}

void PageCache::load(ExampleWindow& into, size_t windows, size_t window, Random random) const {
  const std::vector<size_t> chosen = pages_of(windows, window, random);
  std::vector<PageSize> sizes;
  sizes.reserve(chosen.size());
  for (const size_t page : chosen) sizes.push_back(sizes_[page]);
  into.fill(sizes, [&](size_t i, std::string& buffer) { return file_.read(extents_[chosen[i]], buffer); });
}

void PageCache::prefetch(size_t windows, size_t window, Random random) const {
  for (const size_t page : pages_of(windows, window, random)) file_.prefetch(extents_[page]);
}

}  // namespace spinet
