#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "pipeline/pipeline.h"

// A model as a list of operations on the buffers of one row. C and ONNX are both written from this.
namespace spinet::graph {

using BufferId = size_t;
using Indices = std::vector<std::int32_t>;
using Numbers = std::vector<double>;

struct Buffer {
  enum class Kind {
    floats,
    doubles,
    entries,  ///< Floats that are mostly zero. C keeps pairs of index and value.
    codes,    ///< Rows of a table, one for each category column.
  };

  std::string name;
  Kind kind = Kind::floats;
  size_t width = 0;
  size_t most_entries = 0;
};

/// What the caller passes.
struct Input {
  enum class Kind { number, flag, category, words, matrix, block };

  std::string name;
  Kind kind = Kind::number;
  const InputSpec* spec = nullptr;  ///< Null for a matrix or a block.
  std::optional<BufferId> buffer;   ///< Words, a matrix and a block are buffers as they come.
};

/// Some columns of a buffer; none stands for all.
struct Operand {
  BufferId buffer = 0;
  Indices columns;
};

/// Of one element x.
enum class Function {
  identity,
  relu,
  sigmoid,
  tanh,
  silu,
  log_sigmoid,
  positive,    ///< x from kLeastShare on; below that, a curve that stays above 0.
  present,     ///< x, or 0 where it is not finite.
  soft_clip,   ///< x / sqrt(1 + (x / 3)^2), or 0 where x is not finite.
  missing,     ///< 1 where x is not finite, or 0.
  above,       ///< 1 where x is finite and above a threshold, or 0.
  root_share,  ///< sqrt(x / the sum of the row).
};

inline constexpr double kLeastShare = 1e-3;
inline constexpr double kLargestStandardized = 1e15;

/// Lines up numbers and flags. A flag's word becomes 0, 1 or NaN.
struct Collect {
  std::vector<size_t> inputs;
  BufferId out = 0;
};

/// Copies, with NaN for each of `marks`.
struct Clean {
  BufferId in = 0;
  BufferId out = 0;
  Numbers marks;
};

/// Each input takes the next rows of a table: one for each category, one for unseen values, one for missing ones.
struct Categorize {
  std::vector<size_t> inputs;
  BufferId out = 0;
};

/// (x modulo period - centre) * scale, in double, so that a Unix time keeps its signal. What is not finite becomes NaN.
struct Standardize {
  Operand in;
  BufferId out = 0;
  Numbers periods;  ///< Empty, or 0 for a column that has none.
  Numbers centres;
  Numbers scales;
};

/// x * scale + shift, in the precision of `out`.
struct Affine {
  BufferId in = 0;
  BufferId out = 0;
  Numbers scales;
  Numbers shifts;
};

/// Column i has the cells from starts[i] up to starts[i + 1], and sets those where it falls. A missing value sets none.
struct Locate {
  enum class Rule {
    knots,  ///< The two points around x share a weight of 1.
    bins,   ///< A point is its cell's upper edge; the last cell has none.
    equal,  ///< The points are 0, 1, 2 and so on.
  };

  Rule rule = Rule::knots;
  Operand in;
  BufferId out = 0;
  Indices starts{0};
  Numbers points;
};

struct Fill {
  BufferId out = 0;
  Numbers values;
};

/// out += function(in) x weights, in the precision of `out`.
struct AddProduct {
  Operand in;
  BufferId out = 0;
  Numbers weights;  ///< A row for each column of `in`.
  Function function = Function::identity;
  double threshold = 0;
};

/// out[k] += the sum over the finite x[j] of constants(j, k) - (x[j] * scales(j, k) + shifts(j, k))^2.
struct AddGaussians {
  Operand in;
  BufferId out = 0;
  Numbers constants;
  Numbers scales;
  Numbers shifts;
};

struct Map {
  BufferId in = 0;
  BufferId out = 0;
  Function function = Function::identity;
};

/// Probabilities: softmax(sharpness * in) or, without a sharpness, in / sum(in).
struct Normalize {
  BufferId in = 0;
  BufferId out = 0;
  std::optional<double> sharpness;
};

using Operation = std::variant<Collect, Clean, Categorize, Standardize, Affine, Locate, Fill, AddProduct, AddGaussians,
                               Map, Normalize>;

struct Step {
  std::string name;  ///< An identifier that says what it is for, such as "net1_layer2".
  Operation operation;
};

/// It borrows from its pipeline.
struct Graph {
  const Pipeline* pipeline = nullptr;
  std::vector<Input> inputs;
  std::vector<std::string> matrix_columns;
  std::vector<Buffer> buffers;
  std::vector<Step> steps;
  BufferId output = 0;  ///< Probabilities as floats, or values as doubles.
  bool int8 = false;    ///< Weights are to be stored as bytes, with a scale for each row.

  size_t width(const Operand& in) const { return in.columns.empty() ? buffers[in.buffer].width : in.columns.size(); }
  bool is_double(BufferId id) const { return buffers[id].kind == Buffer::Kind::doubles; }
  bool classifies() const { return pipeline->target.task == Task::classification; }
};

/// Empty for a kind of model that has no such form.
std::optional<Graph> describe(const Pipeline& pipeline);

}  // namespace spinet::graph
