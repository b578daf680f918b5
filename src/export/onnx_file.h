#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_set>
#include <variant>
#include <vector>

namespace spinet::graph {

/// Builds the bytes of an ONNX model. It knows onnx.proto, and nothing of spinet's models.
class OnnxFile {
 public:
  /// TensorProto.DataType.
  enum class Type { float32 = 1, int8 = 3, int64 = 7, string = 8, float64 = 11 };
  using Name = std::string;
  using Integers = std::vector<std::int64_t>;

  struct Attribute {
    std::string name;
    std::variant<std::int64_t, float, Integers, std::vector<float>, std::vector<std::string>> value;
  };

  /// These return the name, with underscores added if it was taken. The first axis is the batch's, and is left out.
  Name input(const std::string& name, Type type, const Integers& shape, const std::string& about);
  Name output(const std::string& name, const Name& value, Type type, const Integers& shape);

  Name constant(Type type, const Integers& shape, std::span<const double> values);
  Name constant(std::span<const std::string> strings);
  Name node(const std::string& type, const std::vector<Name>& inputs, const std::vector<Attribute>& attributes = {});

  /// The stem of the names that follow.
  void set_scope(std::string scope) { scope_ = std::move(scope); }
  void add_metadata(const std::string& key, const std::string& value);

  std::string finish(const std::string& name) const;

 private:
  Name unique(Name name);
  Name next_name(const std::string& part);
  void add_node(const std::string& type, const std::vector<Name>& inputs, const Name& output,
                const std::vector<Attribute>& attributes);
  void add_value(int field, const Name& name, Type type, const Integers& shape, const std::string& about);

  std::string graph_;  // the fields of a message may come in any order, so each is appended as it is made
  std::string metadata_;
  std::string scope_;
  std::unordered_set<Name> names_;
  bool uses_ml_ = false;
};

}  // namespace spinet::graph
