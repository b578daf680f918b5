#pragma once

#include "export/graph.h"

namespace spinet {
class BayesEstimator;
class FeatureEstimator;
}  // namespace spinet

namespace spinet::graph {

/// Where an input of the schema, or the block, has arrived.
struct Place {
  BufferId buffer = 0;
  size_t first = 0;  ///< A column of the buffer; for a category, its first row in the table of codes.
};

/// Starts a graph with what every model shares: the way from the caller's values to numbers, codes and counts.
class Builder {
 public:
  Builder(const Pipeline& pipeline, bool sparse_block);

  /// The block comes after the schema's inputs.
  Place place(size_t input) const { return places_[input]; }
  const Schema& schema() const { return graph_.pipeline->schema; }
  const Buffer& operator[](BufferId id) const { return graph_.buffers[id]; }

  BufferId buffer(const std::string& name, Buffer::Kind kind, size_t width, size_t most_entries = 0);
  /// Names no columns where they are the whole buffer.
  Operand operand(BufferId id, Indices columns) const;
  void add(std::string name, Operation operation);

  BufferId output() const { return graph_.output; }
  Graph finish() { return std::move(graph_); }

 private:
  void take_matrix();
  void take_columns();
  void clean_numbers();

  Graph graph_;
  std::vector<Place> places_;
  std::optional<BufferId> numbers_;
};

/// Empty for a predictor that has no description.
std::optional<Graph> describe_features(const Pipeline& pipeline, const FeatureEstimator& estimator);
Graph describe_bayes(const Pipeline& pipeline, const BayesEstimator& estimator);

}  // namespace spinet::graph
