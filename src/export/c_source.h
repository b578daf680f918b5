#pragma once

#include <initializer_list>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spinet::graph {

/// A string literal in plain ASCII. It may stand in a comment too: no text can end one, or form a trigraph.
std::string c_literal(std::string_view text);

/// A name in snake case that is no keyword or common macro. `fallback` goes in front of one that starts with no letter.
std::string c_identifier(std::string_view text, std::string_view fallback);
bool is_c_prefix(std::string_view text);

enum class CType { int8, int32, float32, float64 };
std::string_view c_name(CType type);
std::string c_number(double value, CType type);

/// The constant tables and the helpers of a header, and the way to write code that uses them.
class CSource {
 public:
  using Values = std::initializer_list<std::pair<std::string_view, std::string>>;
  using Keys = std::vector<std::pair<std::string, int>>;

  /// With `sizes_only`, numbers are counted and not written.
  CSource(std::string prefix, bool sizes_only) : prefix_(std::move(prefix)), sizes_only_(sizes_only) {}

  /// Replaces each $word by its value, @ by the prefix and @@ by the prefix in capitals. Values are not scanned.
  std::string fill(std::string_view pattern, Values values = {}) const;

  /// Each of these adds a table, and returns its name.
  std::string numbers(const std::string& name, CType type, std::span<const double> values);
  std::string strings(const std::string& name, std::span<const std::string> texts);
  /// Sorted for the helper `find`.
  std::string keys(const std::string& name, Keys keys);

  /// Adds a helper's pattern, unless it is there.
  void need(std::string_view pattern);
  void append(std::string_view definition) { definitions_ += definition; }

  /// A prefixed name that no table has.
  std::string unique(const std::string& name);

  /// They are moved out, since they can take hundreds of megabytes.
  std::string take_definitions() { return std::move(definitions_); }
  /// With pointers of 4 bytes.
  std::size_t table_bytes() const { return table_bytes_; }

 private:
  std::string add_table(const std::string& name, std::string_view type, std::size_t count, std::string_view items);

  std::string prefix_;
  bool sizes_only_;
  std::string definitions_;
  std::size_t table_bytes_ = 0;
  std::set<std::string> names_;
  std::set<std::string_view> helpers_;
};

}  // namespace spinet::graph
