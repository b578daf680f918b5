// Each buffer is a matrix with a row for each row of the batch. Entries are written out in full.
#include <cmath>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>

#include "data/cells.h"
#include "data/letter_case.h"
#include "data/levels.h"
#include "export/onnx_file.h"
#include "export/quantize.h"
#include "export/writers.h"

namespace spinet::graph {
namespace {

using Type = OnnxFile::Type;
using Name = OnnxFile::Name;

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// The standard operators neither fold case nor trim, so the usual spellings are listed.
template <class Value>
class Spellings {
 public:
  void add(const std::string& text, Value value) {
    values_.try_emplace(text, value);
    values_.try_emplace(" " + text, value);
  }

  void add_in_any_case(std::string_view lower, Value value) {
    std::string text(lower);
    add(text, value);
    for (size_t i = 0; i < text.size(); ++i) {
      if (text[i] >= 'a' && text[i] <= 'z') text[i] += 'A' - 'a';
      if (i == 0 || i + 1 == text.size()) add(text, value);
    }
  }

  Name look_up(OnnxFile& file, const Name& input, const std::string& type, Value otherwise) const {
    std::vector<std::string> keys;
    std::vector<Value> values;
    for (const auto& [key, value] : values_) {
      keys.push_back(key);
      values.push_back(value);
    }
    return file.node("LabelEncoder", {input},
                     {{"keys_strings", keys}, {"values_" + type + "s", values}, {"default_" + type, otherwise}});
  }

 private:
  std::map<std::string, Value> values_;
};

class OnnxWriter {
 public:
  explicit OnnxWriter(const Graph& graph) : graph_(graph), values_(graph.buffers.size()) {
    for (const Input& input : graph.inputs) add_input(input);
    for (const Step& step : graph.steps) {
      file_.set_scope(step.name);
      std::visit([this](const auto& operation) { write(operation); }, step.operation);
    }
    add_outputs();
  }

  std::string finish(const std::string& name) const { return file_.finish(name); }

 private:
  struct Value {
    Name name;
    Type type = Type::float32;
  };

  Type type_of(BufferId id) const { return graph_.is_double(id) ? Type::float64 : Type::float32; }
  std::int64_t width_of(BufferId id) const { return static_cast<std::int64_t>(graph_.buffers[id].width); }
  void set(BufferId id, Name name) { values_[id] = {std::move(name), type_of(id)}; }

  Name op(const std::string& type, const std::vector<Name>& inputs) { return file_.node(type, inputs); }
  Name along(const std::string& type, const std::vector<Name>& inputs, std::int64_t axis) {
    return file_.node(type, inputs, {{"axis", axis}});
  }
  Name scalar(Type type, double value) { return file_.constant(type, {}, std::array{value}); }
  Name row(Type type, const Numbers& values) { return file_.constant(type, {std::ssize(values)}, values); }
  Name cast(const Name& x, Type to) { return file_.node("Cast", {x}, {{"to", static_cast<std::int64_t>(to)}}); }
  Name finite(const Name& x, Type type) { return op("Less", {op("Abs", {x}), scalar(type, kUnbounded)}); }
  Name sum_along(const Name& x, double axis, std::int64_t keep) {
    return file_.node("ReduceSum", {x, row(Type::int64, {axis})}, {{"keepdims", keep}});
  }
  void add_to(BufferId out, const Name& term) { set(out, op("Add", {term, values_[out].name})); }

  Name read(const Operand& in, Type type) {
    Name x = values_[in.buffer].name;
    if (!in.columns.empty()) x = along("Gather", {x, row(Type::int64, {in.columns.begin(), in.columns.end()})}, 1);
    return values_[in.buffer].type == type ? x : cast(x, type);
  }

  void add_input(const Input& input) {
    if (input.buffer) {
      const char* about = input.kind == Input::Kind::words ? "how often each word of the vocabulary occurs" : "";
      set(*input.buffer,
          inputs_.emplace_back(file_.input(input.name, type_of(*input.buffer), {width_of(*input.buffer)}, about)));
    } else if (input.kind == Input::Kind::number) {
      inputs_.push_back(
          file_.input(input.name, Type::float64, {1}, input.spec->kind == ColumnKind::date ? "days since 1970" : ""));
    } else {
      inputs_.push_back(file_.input(input.name, Type::string, {1}, ""));
    }
    if (input.kind == Input::Kind::words) add_list("vocabulary." + input.name, input.spec->categories);
    if (input.kind == Input::Kind::matrix) add_list("columns", graph_.matrix_columns);
  }

  void add_list(const std::string& key, const std::vector<std::string>& items) {
    file_.add_metadata(key, Json(items).dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  void add_outputs() {
    const TargetSpec& target = graph_.pipeline->target;
    const Name& answers = values_[graph_.output].name;
    file_.set_scope("answer");
    add_list("targets", target.names);
    if (graph_.classifies()) {
      const Name best = file_.node("ArgMax", {answers}, {{"axis", std::int64_t{1}}, {"keepdims", std::int64_t{0}}});
      file_.output("label", op("Gather", {file_.constant(target.labels), best}), Type::string, {});
      add_list("labels", target.labels);
    }
    file_.output(graph_.buffers[graph_.output].name, answers, type_of(graph_.output), {width_of(graph_.output)});
  }

  Name apply(Function function, const Name& x, Type type, double threshold = 0) {
    const auto number = [&](double value) { return scalar(type, value); };
    switch (function) {
      case Function::identity:
        return x;
      case Function::relu:
        return op("Relu", {x});
      case Function::sigmoid:
        return op("Sigmoid", {x});
      case Function::tanh:
        return op("Tanh", {x});
      case Function::silu:
        return op("Mul", {x, op("Sigmoid", {x})});
      case Function::log_sigmoid:
        return op("Neg", {op("Softplus", {op("Neg", {x})})});
      case Function::positive: {
        const Name curve = op("Div", {number(kLeastShare * kLeastShare), op("Sub", {number(2 * kLeastShare), x})});
        return op("Where", {op("Less", {x, number(kLeastShare)}), curve, x});
      }
      case Function::present:
        return op("Where", {finite(x, type), x, number(0)});
      case Function::soft_clip: {
        const Name z = apply(Function::present, x, type);
        return op("Div", {z, op("Sqrt", {op("Add", {op("Mul", {op("Mul", {z, z}), number(1.0 / 9)}), number(1)})})});
      }
      case Function::missing:
        return cast(op("Not", {finite(x, type)}), type);
      case Function::above:
        return cast(op("And", {finite(x, type), op("Greater", {x, number(threshold)})}), type);
      case Function::root_share:
        return op("Sqrt", {op("Div", {x, op("Max", {sum_along(x, 1, 1), number(1e-30)})})});
    }
    return x;
  }

  void write(const Collect& step) {
    Spellings<float> flags;
    for (const std::string_view word : boolean_words()) flags.add_in_any_case(word, *parse_boolean(word) ? 1 : 0);
    for (const char* bit : {"0", "1"}) flags.add(bit, *parse_boolean(bit) ? 1 : 0);
    std::vector<Name> columns;
    for (const size_t i : step.inputs) {
      const bool is_flag = graph_.inputs[i].kind == Input::Kind::flag;
      columns.push_back(is_flag ? cast(flags.look_up(file_, inputs_[i], "float", NAN), Type::float64) : inputs_[i]);
    }
    set(step.out, along("Concat", columns, 1));
  }

  void write(const Clean& step) {
    Name x = values_[step.in].name;
    const Name nothing = scalar(Type::float64, NAN);
    const auto equals = [&](double value) { return op("Equal", {x, scalar(Type::float64, value)}); };
    for (const double mark : step.marks) x = op("Where", {equals(mark), nothing, x});
    set(step.out, x);
  }

  void write(const Categorize& step) {
    std::int64_t code = 0;
    for (const size_t i : step.inputs) {
      Spellings<std::int64_t> codes;
      const FileLayout& layout = graph_.pipeline->schema.layout;
      const std::vector<std::string>& categories = graph_.inputs[i].spec->categories;
      const std::int64_t first = code;
      for (const std::string& category : categories) codes.add(category, code++);
      for (const auto& [text, k] : other_cases(categories, layout.missing)) codes.add(text, first + k);
      if (layout.quote == '\'') {  // most readers of CSV leave these on
        for (std::int64_t k = 0; k < std::ssize(categories); ++k) codes.add("'" + categories[k] + "'", first + k);
      }
      for (const std::string& mark : layout.missing) codes.add(mark, code + 1);
      for (const std::string_view mark : missing_marks()) codes.add_in_any_case(mark, code + 1);
      codes.add("NaN", code + 1);
      codes_.push_back(op("Squeeze", {codes.look_up(file_, inputs_[i], "int64", code), row(Type::int64, {1})}));
      code += 2;
    }
  }

  void write(const Standardize& step) {
    constexpr Type kType = Type::float64;
    const Name raw = read(step.in, kType);
    Name x = raw;
    if (!step.periods.empty()) {
      Numbers divisors = step.periods;
      std::ranges::replace(divisors, 0, 1);
      x = op("Sub", {x, op("Mul", {op("Floor", {op("Div", {x, row(kType, divisors)})}), row(kType, step.periods)})});
    }
    x = op("Mul", {op("Sub", {x, row(kType, step.centres)}), row(kType, step.scales)});
    x = op("Clip", {x, scalar(kType, -kLargestStandardized), scalar(kType, kLargestStandardized)});
    set(step.out, cast(op("Where", {finite(raw, kType), x, scalar(kType, NAN)}), Type::float32));
  }

  void write(const Affine& step) {
    const Type type = type_of(step.out);
    set(step.out, op("Add", {op("Mul", {read({step.in}, type), row(type, step.scales)}), row(type, step.shifts)}));
  }

  void write(const Locate& step) {
    Operand by_cell{step.in.buffer};
    Numbers before;  // the point before each, and the distances to its neighbours
    Numbers left;
    Numbers right;
    for (std::int32_t i = 0; i + 1 < std::ssize(step.starts); ++i) {
      for (std::int32_t cell = step.starts[i]; cell < step.starts[i + 1]; ++cell) {
        by_cell.columns.push_back(step.in.columns.empty() ? i : step.in.columns[i]);
        before.push_back(cell == step.starts[i] ? -kUnbounded : step.points[cell - 1]);
        left.push_back(step.points[cell] - before.back());
        right.push_back(cell + 1 == step.starts[i + 1] ? -kUnbounded : step.points[cell] - step.points[cell + 1]);
      }
    }
    const Type type = step.rule == Locate::Rule::knots ? Type::float32 : Type::float64;
    const Name x = read(by_cell, type);
    const Name points = row(type, step.points);
    if (step.rule == Locate::Rule::knots) {  // a tent over each knot
      const Name distance = op("Sub", {x, points});
      const Name fall = op("Min", {op("Div", {distance, row(type, left)}), op("Div", {distance, row(type, right)})});
      set(step.out, op("Where", {op("IsNaN", {x}), scalar(type, 0), op("Relu", {op("Add", {fall, scalar(type, 1)})})}));
    } else if (step.rule == Locate::Rule::bins) {
      set(step.out,
          cast(op("And", {op("Greater", {x, row(type, before)}), op("LessOrEqual", {x, points})}), Type::float32));
    } else {
      set(step.out, cast(op("Equal", {x, points}), Type::float32));
    }
  }

  void write(const Fill& step) { set(step.out, row(type_of(step.out), step.values)); }

  void write(const AddProduct& step) {
    const Type type = type_of(step.out);
    const OnnxFile::Integers shape{static_cast<std::int64_t>(graph_.width(step.in)), width_of(step.out)};
    Name weights;
    if (graph_.int8 && is_worth_quantizing(shape[1])) {
      const ByteMatrix matrix = quantize_rows(step.weights, shape[1]);
      const Name bytes = file_.constant(Type::int8, shape, Numbers(matrix.bytes.begin(), matrix.bytes.end()));
      weights = op("Mul", {cast(bytes, type), file_.constant(type, {shape[0], 1}, matrix.scales)});
    } else {
      weights = file_.constant(type, shape, step.weights);
    }
    if (graph_.buffers[step.in.buffer].kind == Buffer::Kind::codes) {
      for (const Name& code : codes_) add_to(step.out, op("Gather", {weights, code}));
    } else {
      add_to(step.out, op("MatMul", {apply(step.function, read(step.in, type), type, step.threshold), weights}));
    }
  }

  void write(const AddGaussians& step) {
    constexpr Type kType = Type::float64;
    const OnnxFile::Integers shape{static_cast<std::int64_t>(graph_.width(step.in)), width_of(step.out)};
    const auto table = [&](const Numbers& values) { return file_.constant(kType, shape, values); };
    const Name x = op("Unsqueeze", {read(step.in, kType), row(Type::int64, {2})});
    const Name z = op("Add", {op("Mul", {x, table(step.scales)}), table(step.shifts)});
    const Name terms = op("Sub", {table(step.constants), op("Mul", {z, z})});
    add_to(step.out, sum_along(op("Where", {finite(x, kType), terms, scalar(kType, 0)}), 1, 0));
  }

  void write(const Map& step) { set(step.out, apply(step.function, values_[step.in].name, type_of(step.in))); }

  void write(const Normalize& step) {
    Name x = values_[step.in].name;
    if (!step.sharpness) return set(step.out, op("Div", {x, sum_along(x, 1, 1)}));
    if (*step.sharpness != 1) x = op("Mul", {x, scalar(type_of(step.in), *step.sharpness)});
    if (!graph_.is_double(step.in)) return set(step.out, along("Softmax", {x}, 1));
    x = op("Max", {x, scalar(Type::float64, -1e300)});  // a value too far out for any class leaves a tie
    set(step.out, cast(along("Softmax", {x}, 1), Type::float32));
  }

  const Graph& graph_;
  OnnxFile file_;
  std::vector<Name> inputs_;
  std::vector<Name> codes_;
  std::vector<Value> values_;
};

}  // namespace

std::string write_onnx(const Graph& graph, const std::string& name) { return OnnxWriter(graph).finish(name); }

}  // namespace spinet::graph
