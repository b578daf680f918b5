// The frame of a header: its usage comment, its types and `predict`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "export/c_header.h"
#include "export/writers.h"

namespace spinet::graph {
namespace {

constexpr std::string_view kHeaderPattern =
    R"(/* @: a trained model ($kind), written by spinet $version. C99 or C++; link with -lm.
 * It uses no heap and changes no global, so any thread may call it. It needs about $flash bytes of flash and
 * $stack of stack.
 *
$usage */
#ifndef @@_SPINET_H
#define @@_SPINET_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __GNUC__
#define @@_STATIC static __attribute__((unused))
#else
#define @@_STATIC static
#endif

#define @@_INPUTS $inputs
#define @@_OUTPUTS $outputs

typedef char @_needs_64_bit_doubles[sizeof(double) == 8 ? 1 : -1];
$types
$signature;
$definitions
$signature {
$body}
$main
#endif
)";

constexpr std::string_view kSparseTypes = R"(
typedef struct @_entry {
  int32_t index; /* from 0 */
  float value;
} @_entry;

/* The values that are not zero, in any order, each index once. */
typedef struct @_sparse {
  const @_entry *entries;
  size_t count;
} @_sparse;
)";

constexpr std::string_view kBestClass = R"(
  int best = 0;
  for (int j = 1; j < @@_OUTPUTS; ++j) best = probabilities[j] > probabilities[best] ? j : best;
  return best;
)";

std::vector<std::string> field_names(const Graph& graph) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const Input& input : graph.inputs) {
    const std::string stem = c_identifier(input.name, "column");
    std::string name = stem;
    for (size_t n = names.size() + 1; !taken.insert(name).second; ++n) name = fmt::format("{}_{}", stem, n);
    names.push_back(name);
  }
  return names;
}

class CWriter {
 public:
  CWriter(const Graph& graph, const std::string& prefix, bool sizes_only)
      : graph_(graph),
        header_{graph, {prefix, sizes_only}, field_names(graph), std::vector<std::string>(graph.inputs.size())} {
    const TargetSpec& target = graph.pipeline->target;
    source().strings(graph.classifies() ? "labels" : "targets", graph.classifies() ? target.labels : target.names);
    add_c_vocabularies(header_);
    body_ = write_c_steps(header_);
  }

  /// The code's share is what arm-none-eabi-gcc -Os takes for a Cortex-M4, rounded up.
  Footprint footprint() const {
    constexpr size_t kFixedCode = 1024;
    constexpr size_t kLoopCode = 96;
    constexpr size_t kFieldCode = 24;
    constexpr size_t kRegistersAndCalls = 256;
    return {header_.source.table_bytes() + kFixedCode + kLoopCode * body_.loops + kFieldCode * graph_.inputs.size(),
            body_.array_bytes + kRegistersAndCalls};
  }

  std::string write(bool with_main) {
    const Footprint size = footprint();
    const std::string main = with_main ? write_c_main(header_) : "";
    const size_t inputs = header_.takes_array() ? graph_.buffers[*graph_.inputs[0].buffer].width : graph_.inputs.size();
    return source().fill(kHeaderPattern,
                         {{"kind", std::string(graph_.pipeline->kind->name) + (graph_.int8 ? ", int8" : "")},
                          {"version", std::string(version())},
                          {"flash", fmt::to_string(size.flash)},
                          {"stack", fmt::to_string(size.stack)},
                          {"usage", usage(with_main)},
                          {"inputs", fmt::to_string(inputs)},
                          {"outputs", fmt::to_string(graph_.pipeline->target.outputs())},
                          {"types", types()},
                          {"signature", signature()},
                          {"definitions", source().take_definitions()},
                          {"body", body_.code + (graph_.classifies() ? source().fill(kBestClass) : "")},
                          {"main", main}});
  }

 private:
  CSource& source() { return header_.source; }

  /// The declaration of an input under `name`.
  std::string declaration(const Input& input, const std::string& name) {
    if (header_.is_sparse(input)) return source().fill("@_sparse ") + name;
    if (input.buffer) return (input.kind == Input::Kind::matrix ? "const double *" : "const float *") + name;
    return (input.kind == Input::Kind::number ? "double " : "const char *") + name;
  }

  std::string signature() {
    const std::string row =
        header_.takes_array() ? declaration(graph_.inputs[0], "row") : source().fill("const @_row *row");
    return source().fill(graph_.classifies() ? "@@_STATIC inline int @_predict($row, float probabilities[@@_OUTPUTS])"
                                             : "@@_STATIC inline void @_predict($row, double values[@@_OUTPUTS])",
                         {{"row", row}});
  }

  static std::string about(const Input& input) {
    if (input.kind == Input::Kind::block) return "the values without names";
    const std::string name = c_literal(input.name);
    if (input.kind == Input::Kind::words) return name + ": word counts";
    if (input.kind == Input::Kind::flag) return name + R"(: "yes", "no", "true" or "false")";
    if (input.kind == Input::Kind::number)
      return name + (input.spec->kind == ColumnKind::date ? ": days since 1970" : "");
    const std::vector<std::string>& categories = input.spec->categories;
    return name + ": a category" + (categories.empty() ? "" : ", such as " + c_literal(categories[0]));
  }

  std::string types() {
    const bool has_entries =
        std::ranges::find(graph_.buffers, Buffer::Kind::entries, &Buffer::kind) != graph_.buffers.end();
    std::string text = has_entries ? source().fill(kSparseTypes) : "";
    if (header_.takes_array()) return text;
    text += source().fill(
        "\n/* A missing number is NAN, and a missing text is NULL or empty. */\ntypedef struct @_row {\n");
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      text += fmt::format("  {:40} /* {} */\n", declaration(graph_.inputs[i], header_.fields[i]) + ";",
                          about(graph_.inputs[i]));
    }
    return text + source().fill("} @_row;\n");
  }

  std::string row_usage() {
    const Schema& schema = graph_.pipeline->schema;
    if (!header_.takes_array()) {
      std::string text = source().fill(" *   @_row row;  (set every member: see below)\n");
      for (size_t i = 0; i < graph_.inputs.size(); ++i) {
        if (graph_.inputs[i].kind != Input::Kind::words) continue;
        text += source().fill(
            " *   @_entry $field_room[500];\n *   @_count_words(&$words, \"a text\", $field_room, 500, &row.$field);\n",
            {{"field", header_.fields[i]}, {"words", header_.tables[i]}});
      }
      return text;
    }
    if (header_.is_sparse(graph_.inputs[0])) return source().fill(" *   @_sparse row = {entries, count};\n");
    if (graph_.matrix_columns.empty()) {
      return source().fill(
          " *   float row[@@_INPUTS];  (as in the training file, unscaled$shape)\n",
          {{"shape", schema.block_shape.size() > 1 ? fmt::format(": {}", fmt::join(schema.block_shape, " x ")) : ""}});
    }
    std::string text = source().fill(" *   double row[@@_INPUTS];  (NAN where a value is missing)\n");
    for (size_t i = 0; i < graph_.matrix_columns.size(); ++i) {
      text += fmt::format(" *     [{}] {}\n", i, c_literal(graph_.matrix_columns[i]));
    }
    return text;
  }

  std::string usage(bool with_main) {
    const std::string_view call = graph_.classifies() ? R"( *   float probabilities[@@_OUTPUTS];
 *   const char *label = @_labels[@_predict($row, probabilities)];
)"
                                                      : R"( *   double values[@@_OUTPUTS];  (in the order of @_targets)
 *   @_predict($row, values);
)";
    const char* program =
        " *\n * As a program:  cc -O2 -x c THIS_FILE -lm -o predict && ./predict [--proba] [ROWS.csv]\n";
    return row_usage() + source().fill(call, {{"row", header_.takes_array() ? "row" : "&row"}}) +
           (with_main ? program : "");
  }

  const Graph& graph_;
  CHeader header_;
  CBody body_;
};

}  // namespace

std::string write_c(const Graph& graph, const std::string& prefix, bool with_main) {
  return CWriter(graph, prefix, false).write(with_main);
}

Footprint measure_c(const Graph& graph) { return CWriter(graph, "model", true).footprint(); }

}  // namespace spinet::graph
