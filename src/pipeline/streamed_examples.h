#pragma once

#include <optional>
#include <vector>

#include "pipeline/encoded_table.h"
#include "stream/holdout.h"
#include "stream/page_cache.h"

namespace spinet {

/// Encodes a stream's rows once, into a cache, and feeds a job from that.
class StreamedExamples {
 public:
  /// Sets the job's examples, folds and feed. They borrow from this object, and it from all the arguments.
  StreamedExamples(const TrainingInput& input, const TrainingData& training, const Pipeline& pipeline,
                   const ExampleCoding& coding, FitJob& job);
  StreamedExamples(const StreamedExamples&) = delete;

 private:
  /// In rows.
  struct Sizes {
    size_t window = 0;
    size_t page = 0;
    size_t held_out = 0;  ///< The most to validate on.
  };

  Sizes choose_sizes(size_t rows) const;
  /// Returns the pages of this rank's validation rows.
  std::vector<std::string> fill_cache(const TrainingInput& input, const TrainingData& training,
                                      const Pipeline& pipeline, const ExampleCoding& coding, Holdout& holdout,
                                      const Sizes& sizes);
  void set_validation(std::vector<std::string> pages);
  void set_feed(const Sizes& sizes);
  Part part_of(size_t fold) const { return parts_ == 0 ? 0 : static_cast<Part>(fold % parts_); }
  void load(size_t epoch, size_t window);

  FitJob& job_;
  Table opening_table_;  // the start of the sample, which every rank plans from
  LabelledFrame opening_rows_;
  EncodedTable opening_;
  PageCache cache_;
  size_t parts_ = 0;
  ExampleWindow window_;
  ExampleWindow held_out_;
  std::vector<Split> splits_;
  bool is_loaded_ = false;
};

}  // namespace spinet
