#include "formats/arff.h"

#include <algorithm>

#include "core/errors.h"
#include "core/text.h"
#include "formats/readers.h"
#include "formats/text_lines.h"

namespace spinet {
namespace {

// The next line that is neither empty nor a comment, trimmed; empty at the end of the file.
std::string next_declaration(InputStream& input, TextPosition& at) {
  for (;;) {
    const TextPosition start = at;
    at = next_line(input, start);
    const std::string_view line = trim(input.peek(at.offset).substr(start.offset));
    if (at.offset == start.offset || (!line.empty() && !line.starts_with('%'))) return std::string(line);
  }
}

bool starts_with_keyword(std::string_view line, std::string_view keyword) {
  return fold_case(line.substr(0, keyword.size())) == keyword;
}

// Adds the attribute's name to the plan.
ArffAttribute declare_attribute(std::string_view text, BodyPlan& plan, const std::string& place) {
  text = trim(text);
  size_t end = std::min(text.find_first_of(" \t{"), text.size());
  if (!text.empty() && kArffDialect.is_quote(text[0])) {
    for (end = 1; end < text.size() && text[end] != text[0];) end += text[end] == '\\' ? 2 : 1;
    end = std::min(end + 1, text.size());
  }
  std::string scratch;
  plan.names.emplace_back(unquote(text.substr(0, end), kArffDialect, scratch));
  const std::string_view type = trim(text.substr(end));
  const auto is = [&](std::string_view keyword) { return starts_with_keyword(type, keyword); };
  if (is("numeric") || is("real") || is("integer")) return {.is_number = true, .omitted = "0"};
  if (is("string") || is("date")) return {};
  if (is("{")) {
    const std::string_view values = type.substr(1);
    const size_t comma = arff_item_length(values, ",}");
    const std::string first(unquote(values.substr(0, comma), kArffDialect, scratch));
    const std::string_view others = values.substr(std::min(comma + 1, values.size()));
    return {.is_flag = first == "0" && trim(others.substr(0, others.find('}'))) == "1", .omitted = first};
  }
  refuse("{}: expected numeric, string, date or {{values}} as the attribute's type, found '{:.60}'", place, type);
}

class DenseArffSource : public TableSource {
 public:
  DenseArffSource(InputStream& input, BodyPlan plan, const Reading& reading)
      : plan_(std::move(plan)), run_(reading.run), stream_(input, reading.batch_bytes) {}

  Table next() override {
    Body body = stream_.read(plan_, run_);
    const std::string& source = body.table.source;
    if (!body.misfits.empty()) refuse_misfit(body.misfits[0], plan_, source);
    if (body.fault) refuse_text(*body.fault, source);
    ended_ = !stream_.advance(plan_, body);
    has_rows_ = has_rows_ || body.table.rows() > 0;
    if (ended_ && !has_rows_) throw NoRows(source + " has no rows after @data");
    body.table.layout.missing = plan_.missing;
    return std::move(body.table);
  }

  bool ended() const override { return ended_; }

 private:
  BodyPlan plan_;
  const Run& run_;
  BodyStream stream_;
  bool has_rows_ = false;
  bool ended_ = false;
};

}  // namespace

size_t arff_item_length(std::string_view text, std::string_view ends) {
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quote == 0) {
      if (std::ranges::find(ends, text[i]) != ends.end()) return i;
      if (kArffDialect.is_quote(text[i])) quote = text[i];
    } else if (text[i] == '\\') {
      ++i;
    } else if (text[i] == quote) {
      quote = 0;
    }
  }
  return text.size();
}

bool looks_like_arff(std::string_view head) {
  while ((head = trim(head)).starts_with('%')) take_line(head);
  return starts_with_keyword(head, "@relation") || starts_with_keyword(head, "@attribute");
}

std::unique_ptr<TableSource> open_arff(InputStream& input, Reading& reading) {
  const ReadOptions& options = reading.options;
  BodyPlan plan{.start = find_start(input, options.skip.value_or(0)),
                .dialect = kArffDialect,
                .missing = missing_marks(options),
                .max_rows = options.rows.value_or(kMaxTableRows + 1),
                .stop_at_misfit = true};
  if (std::ranges::count(plan.missing, "?") == 0) plan.missing.emplace_back("?");
  std::vector<ArffAttribute> attributes;
  for (std::string line; !starts_with_keyword(line = next_declaration(input, plan.start), "@data");) {
    const std::string place = fmt::format("{}, line {}", input.name(), plan.start.line - 1);
    if (find_invalid_text(line) != line.npos)
      refuse_text({TextFault::Kind::encoding, plan.start.line - 1}, input.name());
    if (starts_with_keyword(line, "@relation")) continue;
    if (!starts_with_keyword(line, "@attribute"))
      refuse("{}: expected @attribute or @data, found '{:.60}'", place, line);
    attributes.push_back(declare_attribute(std::string_view(line).substr(10), plan, place));
  }
  if (plan.names.empty() || plan.names.size() > kMaxTableColumns)
    refuse("{}: expected 1 to {} attributes", input.name(), kMaxTableColumns);
  plan.roles = roles_for(plan.names, options);
  for (size_t c = 0; c < attributes.size(); ++c) {
    if (!plan.roles[c].is_fixed) plan.roles[c].numbers = attributes[c].is_number;
  }
  TextPosition first_row = plan.start;
  const bool is_sparse = next_declaration(input, first_row).starts_with('{');
  if (is_sparse) return open_sparse_arff(input, std::move(plan), std::move(attributes), reading);
  return std::make_unique<DenseArffSource>(input, std::move(plan), reading);
}

}  // namespace spinet
