#pragma once

#include <map>

#include "export/c_source.h"
#include "export/graph.h"

namespace spinet::graph {

/// A header in the making: what its parts need to know of each other.
struct CHeader {
  const Graph& graph;
  CSource source;
  std::vector<std::string> fields;  ///< For each input, its member of the row.
  std::vector<std::string> tables;  ///< For each input, its categories' keys or its vocabulary.
  std::set<std::string_view> text_helpers;
  std::map<size_t, size_t> key_counts;  ///< For each input that is a category, the length of its table.

  /// Whether the caller passes a matrix row or a block as it is, and no struct.
  bool takes_array() const { return graph.inputs.size() == 1 && graph.inputs[0].spec == nullptr; }
  bool is_sparse(const Input& input) const {
    return input.buffer && graph.buffers[*input.buffer].kind == Buffer::Kind::entries;
  }
};

struct CBody {
  std::string code;
  size_t array_bytes = 0;
  size_t loops = 0;
};

/// The statements of `predict`, up to the filled output.
CBody write_c_steps(CHeader& header);

/// Each adds the helper of its name, with those that it calls.
void need_is_missing(CHeader& header);
void need_flag(CHeader& header);
void need_category(CHeader& header);

/// Adds each text column's vocabulary, and `count_words`.
void add_c_vocabularies(CHeader& header);

std::string write_c_main(CHeader& header);

}  // namespace spinet::graph
