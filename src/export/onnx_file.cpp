#include "export/onnx_file.h"

#include <fmt/format.h>

#include <bit>
#include <protozero/pbf_writer.hpp>

#include "core/errors.h"
#include "spinet/run.h"

namespace spinet::graph {
namespace {

using protozero::pbf_writer;

// Field numbers from onnx.proto.
namespace model_proto {
enum { ir_version = 1, producer_name = 2, producer_version = 3, graph = 7, opset_import = 8, metadata_props = 14 };
}
namespace graph_proto {
enum { node = 1, name = 2, initializer = 5, input = 11, output = 12 };
}
namespace node_proto {
enum { input = 1, output = 2, name = 3, op_type = 4, attribute = 5, domain = 7 };
}
namespace attribute_proto {
enum { name = 1, f = 2, i = 3, floats = 7, ints = 8, strings = 9, type = 20 };
enum { is_float = 1, is_int = 2, is_floats = 6, is_ints = 7, is_strings = 8 };
}  // namespace attribute_proto
namespace tensor_proto {
enum { dims = 1, data_type = 2, string_data = 6, name = 8, raw_data = 9 };
}
namespace value_proto {
enum { name = 1, type = 2, doc_string = 3 };
enum { tensor_type = 1, elem_type = 1, shape = 2, dim = 1, dim_value = 1, dim_param = 2 };
}  // namespace value_proto
namespace pair_proto {  // an operator set's domain and version, or a key and its value
enum { first = 1, second = 2 };
}

// Old enough for runtimes from 2021 on.
constexpr int kIrVersion = 7;
constexpr int kOpset = 13;
constexpr int kMlOpset = 2;
constexpr const char* kMlDomain = "ai.onnx.ml";
constexpr std::size_t kMostOnnxBytes = 2'000'000'000;

template <class T>
std::string raw_bytes(std::span<const double> values) {
  static_assert(std::endian::native == std::endian::little);
  const std::vector<T> converted(values.begin(), values.end());
  return {reinterpret_cast<const char*>(converted.data()), converted.size() * sizeof(T)};
}

struct AttributeWriter {
  pbf_writer& out;

  void operator()(std::int64_t value) const {
    out.add_int64(attribute_proto::i, value);
    out.add_enum(attribute_proto::type, attribute_proto::is_int);
  }
  void operator()(float value) const {
    out.add_float(attribute_proto::f, value);
    out.add_enum(attribute_proto::type, attribute_proto::is_float);
  }
  void operator()(const OnnxFile::Integers& values) const {
    for (const std::int64_t value : values) out.add_int64(attribute_proto::ints, value);
    out.add_enum(attribute_proto::type, attribute_proto::is_ints);
  }
  void operator()(const std::vector<float>& values) const {
    for (const float value : values) out.add_float(attribute_proto::floats, value);
    out.add_enum(attribute_proto::type, attribute_proto::is_floats);
  }
  void operator()(const std::vector<std::string>& values) const {
    for (const std::string& value : values) out.add_string(attribute_proto::strings, value);
    out.add_enum(attribute_proto::type, attribute_proto::is_strings);
  }
};

}  // namespace

OnnxFile::Name OnnxFile::unique(Name name) {
  while (name.empty() || !names_.insert(name).second) name += '_';
  return name;
}

OnnxFile::Name OnnxFile::next_name(const std::string& part) {
  return unique(fmt::format("{}_{}_{}", scope_, part, names_.size()));
}

void OnnxFile::add_value(int field, const Name& name, Type type, const Integers& shape, const std::string& about) {
  pbf_writer graph(graph_);
  pbf_writer value(graph, field);
  value.add_string(value_proto::name, name);
  if (!about.empty()) value.add_string(value_proto::doc_string, about);
  pbf_writer kind(value, value_proto::type);
  pbf_writer tensor(kind, value_proto::tensor_type);
  tensor.add_enum(value_proto::elem_type, static_cast<int>(type));
  pbf_writer axes(tensor, value_proto::shape);
  pbf_writer(axes, value_proto::dim).add_string(value_proto::dim_param, "N");
  for (const std::int64_t extent : shape) pbf_writer(axes, value_proto::dim).add_int64(value_proto::dim_value, extent);
}

OnnxFile::Name OnnxFile::input(const std::string& name, Type type, const Integers& shape, const std::string& about) {
  Name result = unique(name);
  add_value(graph_proto::input, result, type, shape, about);
  return result;
}

OnnxFile::Name OnnxFile::output(const std::string& name, const Name& value, Type type, const Integers& shape) {
  Name result = unique(name);
  add_node("Identity", {value}, result, {});
  add_value(graph_proto::output, result, type, shape, "");
  return result;
}

OnnxFile::Name OnnxFile::constant(Type type, const Integers& shape, std::span<const double> values) {
  const std::string raw = type == Type::float32   ? raw_bytes<float>(values)
                          : type == Type::float64 ? raw_bytes<double>(values)
                          : type == Type::int64   ? raw_bytes<std::int64_t>(values)
                                                  : raw_bytes<std::int8_t>(values);
  if (graph_.size() + raw.size() > kMostOnnxBytes) refuse("the model is larger than the 2 GB that an ONNX file holds");
  Name name = next_name("constant");
  pbf_writer graph(graph_);
  pbf_writer tensor(graph, graph_proto::initializer);
  for (const std::int64_t extent : shape) tensor.add_int64(tensor_proto::dims, extent);
  tensor.add_enum(tensor_proto::data_type, static_cast<int>(type));
  tensor.add_string(tensor_proto::name, name);
  tensor.add_bytes(tensor_proto::raw_data, raw);
  return name;
}

OnnxFile::Name OnnxFile::constant(std::span<const std::string> strings) {
  Name name = next_name("constant");
  pbf_writer graph(graph_);
  pbf_writer tensor(graph, graph_proto::initializer);
  tensor.add_int64(tensor_proto::dims, std::ssize(strings));
  tensor.add_enum(tensor_proto::data_type, static_cast<int>(Type::string));
  tensor.add_string(tensor_proto::name, name);
  for (const std::string& text : strings) tensor.add_string(tensor_proto::string_data, text);
  return name;
}

void OnnxFile::add_node(const std::string& type, const std::vector<Name>& inputs, const Name& output,
                        const std::vector<Attribute>& attributes) {
  pbf_writer graph(graph_);
  pbf_writer node(graph, graph_proto::node);
  for (const Name& input : inputs) node.add_string(node_proto::input, input);
  node.add_string(node_proto::output, output);
  node.add_string(node_proto::name, output);
  node.add_string(node_proto::op_type, type);
  if (type == "LabelEncoder") {
    node.add_string(node_proto::domain, kMlDomain);
    uses_ml_ = true;
  }
  for (const Attribute& attribute : attributes) {
    pbf_writer out(node, node_proto::attribute);
    out.add_string(attribute_proto::name, attribute.name);
    std::visit(AttributeWriter{out}, attribute.value);
  }
}

OnnxFile::Name OnnxFile::node(const std::string& type, const std::vector<Name>& inputs,
                              const std::vector<Attribute>& attributes) {
  Name output = next_name(type);
  add_node(type, inputs, output, attributes);
  return output;
}

void OnnxFile::add_metadata(const std::string& key, const std::string& value) {
  pbf_writer model(metadata_);
  pbf_writer entry(model, model_proto::metadata_props);
  entry.add_string(pair_proto::first, key);
  entry.add_string(pair_proto::second, value);
}

std::string OnnxFile::finish(const std::string& name) const {
  std::string graph = graph_;
  pbf_writer(graph).add_string(graph_proto::name, name);
  std::string bytes;
  pbf_writer model(bytes);
  model.add_int64(model_proto::ir_version, kIrVersion);
  model.add_string(model_proto::producer_name, "spinet");
  model.add_string(model_proto::producer_version, std::string(version()));
  model.add_message(model_proto::graph, graph);
  const auto add_opset = [&](const char* domain, int number) {
    pbf_writer opset(model, model_proto::opset_import);
    opset.add_string(pair_proto::first, domain);
    opset.add_int64(pair_proto::second, number);
  };
  add_opset("", kOpset);
  if (uses_ml_) add_opset(kMlDomain, kMlOpset);
  return bytes + metadata_;
}

}  // namespace spinet::graph
