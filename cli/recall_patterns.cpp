// `spinet recall` for a Hopfield memory. Results are written as they come, since each can be large.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "output_guards.h"
#include "recall.h"
#include "spinet/csv_writer.h"
#include "spinet/error.h"
#include "spinet/image_sheet.h"
#include "spinet/output_file.h"
#include "table_output.h"
#include "text_table.h"

namespace spinet::cli {
namespace {

/// For each byte, its eight pixels with a comma after each.
std::array<std::string, 256> spell_bytes(std::string_view off) {
  std::array<std::string, 256> spellings;
  for (std::size_t byte = 0; byte < spellings.size(); ++byte) {
    for (std::size_t bit = 0; bit < 8; ++bit) spellings[byte] += (byte >> bit & 1) != 0 ? "1," : off;
  }
  return spellings;
}

/// The pixels as a list with commas. One append for eight of them keeps a large state from being the slow part.
void append_pixels(const Pattern& pattern, int off_value, std::string& text) {
  static const std::array<std::string, 256> with_zeros = spell_bytes("0,");
  static const std::array<std::string, 256> with_signs = spell_bytes("-1,");
  const std::array<std::string, 256>& spellings = off_value == 0 ? with_zeros : with_signs;
  std::size_t i = 0;
  for (; i + 8 <= pattern.size; i += 8) text += spellings[static_cast<std::uint8_t>(pattern.on[i / 64] >> (i % 64))];
  for (; i < pattern.size; ++i) text += fmt::format("{},", pattern.is_on(i) ? 1 : off_value);
  text.pop_back();
}

class ResultWriter {
 public:
  ResultWriter(const RecallRequest& request, const std::string& path)
      : contents_(memory_contents(request.model)),
        pixels_(contents_.width * contents_.height),
        width_(request.width.value_or(contents_.width)),
        names_(request.model.inputs()),
        file_(path) {
    if (width_ == 0 || pixels_ % width_ != 0) {
      throw InputError(fmt::format("--width must divide the {} pixels of a pattern, and {} does not", pixels_, width_));
    }
  }
  virtual ~ResultWriter() = default;

  void write(const Recollection& result) {
    append(result);
    ++count_;
    drain(text_, file_);
  }

  void commit() {
    finish();
    file_.write(text_);
    file_.commit();
  }

 protected:
  virtual void append(const Recollection& result) = 0;
  virtual void finish() {}

  std::string pixel_name(std::size_t pixel) const { return names_.empty() ? fmt::format("p{}", pixel) : names_[pixel]; }

  std::vector<std::string> deciding_names(const Recollection& result) const {
    std::vector<std::string> names;
    names.reserve(result.deciding.size());
    for (const std::size_t pixel : result.deciding) names.push_back(pixel_name(pixel));
    return names;
  }

  static std::string candidates_text(const Recollection& result) {
    std::vector<std::string> items;
    items.reserve(result.candidates.size());
    for (const Candidate& c : result.candidates)
      items.push_back(fmt::format("{} {:.4g}%", c.label, std::round(1e4 * c.probability) / 100));
    return fmt::format("{}", fmt::join(items, "; "));
  }

  const MemoryContents& contents_;
  std::size_t pixels_;
  std::size_t width_;
  std::size_t count_ = 0;
  std::string text_;

 private:
  std::vector<std::string> names_;
  OutputFile file_;
};

class CsvResults final : public ResultWriter {
 public:
  CsvResults(const RecallRequest& request, const std::string& path) : ResultWriter(request, path) {
    CsvWriter out(text_);
    for (const char* name : {"label", "outcome", "probability", "energy", "steps", "candidates", "deciding_pixels"})
      out.text(name);
    for (std::size_t pixel = 0; pixel < pixels_; ++pixel) out.text(pixel_name(pixel));
    out.end_row();
  }

 private:
  void append(const Recollection& result) override {
    CsvWriter out(text_);
    out.text(result.label());
    out.text(name_of(result.outcome));
    out.number(static_cast<float>(result.candidates[0].probability));
    out.number(static_cast<float>(result.energy));
    out.integer(static_cast<std::int64_t>(result.steps));
    out.text(candidates_text(result));
    out.text(fmt::format("{}", fmt::join(deciding_names(result), " ")));
    text_ += ',';
    append_pixels(result.state, contents_.off_value, text_);
    text_ += '\n';
  }
};

class JsonResults final : public ResultWriter {
 public:
  JsonResults(const RecallRequest& request, const std::string& path)
      : ResultWriter(request, path), shows_probe_(request.options.noise.has_value()) {
    text_ = fmt::format(R"({{"rows":{},"height":{},"width":{},"results":[)", request.rows(), pixels_ / width_, width_);
  }

 private:
  void append(const Recollection& result) override {
    Json json{{"label", result.label()},
              {"outcome", name_of(result.outcome)},
              {"energy", result.energy},
              {"steps", result.steps}};
    for (const Candidate& c : result.candidates) {
      json["candidates"].push_back(
          {{"label", c.label}, {"probability", c.probability}, {"distance", c.distance}, {"pattern", c.pattern}});
    }
    if (result.outcome == Outcome::ambiguous) {
      json["deciding_pixels"] = result.deciding;
      json["deciding_names"] = deciding_names(result);
    }
    for (std::size_t i = 0; shows_probe_ && !result.probe.known.empty() && i < pixels_; ++i) {
      json["probe"].push_back(result.probe.is_known(i) ? Json(result.probe.is_on(i) ? 1 : contents_.off_value)
                                                       : Json());
    }
    text_ += count_ == 0 ? "\n" : ",\n";
    text_ += json.dump(-1, ' ', false, Json::error_handler_t::replace);
    text_.pop_back();  // reopens the object, since long lists are faster to write by hand
    if (shows_probe_ && result.probe.known.empty()) append_list("probe", result.probe);
    append_list("state", result.state);
    text_ += '}';
  }

  void append_list(std::string_view key, const Pattern& pattern) {
    text_ += fmt::format(R"(,"{}":[)", key);
    append_pixels(pattern, contents_.off_value, text_);
    text_ += ']';
  }

  void finish() override { text_ += "\n]}\n"; }

  bool shows_probe_;
};

bool is_one_image(const RecallRequest& request) {
  const FileFormat format = request.probes[0].layout.format;
  return request.rows() == 1 && (format == FileFormat::png || format == FileFormat::pbm);
}

/// The results, alone or each to the right of its probe.
class PngResults final : public ResultWriter {
 public:
  PngResults(const RecallRequest& request, const std::string& path)
      : ResultWriter(request, path),
        shows_probes_(request.picture ? request.picture == Picture::pair : !is_one_image(request)),
        on_is_black_(on_is_black(request.model, request.probes[0].layout.format)) {
    constexpr std::size_t kMostPixels = std::size_t{1} << 24;
    if (request.rows() * pixels_ > kMostPixels && request.rows() > 1) {
      throw InputError(
          fmt::format("{} probes are too many for one picture; choose some with --rows, or write CSV", request.rows()));
    }
  }

 private:
  void append(const Recollection& result) override {
    if (shows_probes_) draw(result.probe);
    draw(result.state);
  }

  void draw(const Pattern& pattern) {
    for (std::size_t i = 0; i < pixels_; ++i)
      shades_.push_back(!pattern.is_known(i) ? NAN : (pattern.is_on(i) != on_is_black_ ? 1.0F : 0.0F));
  }

  void finish() override {
    const std::size_t tiles = shows_probes_ ? 2 : 1;
    const auto across =
        static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(count_) / static_cast<double>(tiles))));
    text_ = png_sheet({shades_.data(), tiles * count_, pixels_}, std::array{pixels_ / width_, width_}, tiles * across);
  }

  bool shows_probes_;
  bool on_is_black_;
  std::vector<float> shades_;
};

/// Each probe beside its result, for a terminal. A picture that is too wide is thinned out.
class DrawnResults final : public ResultWriter {
 public:
  DrawnResults(const RecallRequest& request, const std::string& path) : ResultWriter(request, path) {
    winsize window{};
    const std::size_t columns =
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col >= 20 ? window.ws_col : 80;
    const std::size_t room = columns / 2 - 4;
    stride_ = (width_ + room - 1) / room;
  }

 private:
  void append(const Recollection& result) override {
    constexpr std::size_t kMostNamed = 12;
    text_ += printable(fmt::format("probe {}: {} ({}), energy {:.6g}, {} step{}\ncandidates: {}\n", count_ + 1,
                                   result.label(), name_of(result.outcome), result.energy, result.steps,
                                   result.steps == 1 ? "" : "s", candidates_text(result)),
                       "\n");
    if (std::vector<std::string> names = deciding_names(result); !names.empty()) {
      const std::string more = names.size() > kMostNamed ? fmt::format(" and {} more", names.size() - kMostNamed) : "";
      names.resize(std::min(names.size(), kMostNamed));
      text_ += printable(fmt::format("these pixels would settle it (X on, x off): {}{}\n", fmt::join(names, " "), more),
                         "\n");
    }
    for (std::size_t row = 0; row < pixels_; row += stride_ * width_) {
      text_ += "  ";
      for (std::size_t i = row; i < row + width_; i += stride_)
        text_ += !result.probe.is_known(i) ? '?' : ".#"[result.probe.is_on(i)];
      text_ += "    ";
      for (std::size_t i = row; i < row + width_; i += stride_) {
        text_ += (std::ranges::binary_search(result.deciding, i) ? "xX" : ".#")[result.state.is_on(i)];
      }
      text_ += '\n';
    }
    text_ += '\n';
  }

  std::size_t stride_ = 1;
};

std::unique_ptr<ResultWriter> file_writer(const RecallRequest& request) {
  const std::string extension = extension_of(request.output);
  if (extension == ".png") return std::make_unique<PngResults>(request, request.output);
  if (extension == ".json") return std::make_unique<JsonResults>(request, request.output);
  return std::make_unique<CsvResults>(request, request.output);
}

}  // namespace

void recall_patterns(const RecallRequest& request, Console& console) {
  std::vector<std::unique_ptr<ResultWriter>> writers;
  if (request.output != "-") writers.push_back(file_writer(request));
  if (console.wants_json()) {
    writers.push_back(std::make_unique<JsonResults>(request, "-"));
  } else if (writers.empty() && isatty(STDOUT_FILENO) != 0) {
    writers.push_back(std::make_unique<DrawnResults>(request, "-"));
  } else if (writers.empty()) {
    writers.push_back(file_writer(request));
  }
  Run run = console.run();
  if (isatty(STDOUT_FILENO) != 0 && (request.output == "-" || console.wants_json())) run.on_progress = nullptr;
  std::array<std::size_t, names_of(Outcome{}).size()> counts{};
  std::string only_label;
  std::size_t done = 0;
  const auto take = [&](const Recollection& result) {
    ++done;
    ++counts[static_cast<std::size_t>(result.outcome)];
    only_label = done == 1 ? fmt::format("; label: {}", result.label()) : "";
    for (const auto& writer : writers) writer->write(result);
  };
  for (const Table& probes : request.probes)
    recall_each(request.model, probes, request.options, run_from_row(done, run), take);
  for (const auto& writer : writers) writer->commit();
  std::vector<std::string> parts;
  for (std::size_t k = 0; k < counts.size(); ++k) {
    if (counts[k] > 0) parts.push_back(fmt::format("{} {}", counts[k], names_of(Outcome{})[k]));
  }
  console.notice(fmt::format("outcomes: {}{}", fmt::join(parts, ", "), only_label));
}

}  // namespace spinet::cli
