#pragma once

#include <string>
#include <vector>

#include "core/random.h"
#include "core/rank_place.h"
#include "core/scratch_file.h"
#include "spinet/ranks.h"
#include "stream/example_pages.h"

namespace spinet {

/// Pages of examples in a scratch file, read back a window at a time. Ranks deal their pages out evenly as they add
/// them, so each trains on a fair share of the same size, whatever its own files held.
class PageCache {
 public:
  explicit PageCache(Ranks* ranks) : ranks_(ranks), next_rank_(index_among(ranks)) {}

  void add(std::vector<std::string> pages);
  /// After this rank's last pages: takes in those that other ranks still have to add.
  void finish();

  size_t pages() const { return extents_.size(); }
  size_t bytes() const { return file_.size(); }
  /// Of this rank's rows, those that are in a held-out part.
  size_t rows_in(Part part) const { return part < part_rows_.size() ? part_rows_[part] : 0; }
  size_t rows() const { return rows_; }

  /// The pages are cut into stretches of `windows` neighbours, and each window takes one page of each stretch: a
  /// stratified sample, in which a file that is sorted by class has every class in its true share.
  void load(ExampleWindow& into, size_t windows, size_t window, Random random) const;
  void prefetch(size_t windows, size_t window, Random random) const;

 private:
  /// Returns whether any rank goes on adding pages.
  bool deal(std::vector<std::string> pages, bool goes_on);
  void store(std::span<const std::string> pages);
  std::vector<size_t> pages_of(size_t windows, size_t window, Random random) const;

  Ranks* ranks_;
  size_t next_rank_;
  ScratchFile file_;
  std::vector<ScratchFile::Extent> extents_;
  std::vector<PageSize> sizes_;
  size_t rows_ = 0;
  std::vector<size_t> part_rows_;
};

}  // namespace spinet
