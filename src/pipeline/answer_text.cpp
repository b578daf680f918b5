#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "core/errors.h"
#include "core/memory.h"
#include "core/scratch_file.h"
#include "core/threads.h"
#include "data/column_lookup.h"
#include "data/input_binder.h"
#include "pipeline/batches.h"
#include "pipeline/explainer.h"
#include "spinet/batches.h"
#include "spinet/csv_writer.h"

namespace spinet {
namespace {

using OrderedJson = nlohmann::ordered_json;
using TextTaker = std::function<void(std::string_view)>;

/// Appends the objects of the array "predictions", each after a comma, through the calls that CsvWriter takes.
class JsonRows {
 public:
  /// `places` says where each cell goes in `blank`: of two of one name, the last holds.
  JsonRows(std::string& out, const OrderedJson& blank, std::span<const size_t> places)
      : out_(out), nested_(OrderedJson::array({OrderedJson::array({blank})})), places_(places) {}

  void text(std::string_view cell) { next_cell() = cell; }
  void number(double value) { next_cell() = value; }
  void end_row() {
    constexpr std::string_view kBefore = "[\n  [";  // the arrays give the indentation
    constexpr std::string_view kAfter = "\n  ]\n]";
    const std::string text = nested_.dump(2, ' ', false, OrderedJson::error_handler_t::replace);
    out_.append(",").append(text, kBefore.size(), text.size() - kBefore.size() - kAfter.size());
    cells_ = 0;
  }

 private:
  OrderedJson& next_cell() { return nested_[0][0].get_ref<OrderedJson::object_t&>().data()[places_[cells_++]].second; }

  std::string& out_;
  OrderedJson nested_;
  std::span<const size_t> places_;
  size_t cells_ = 0;
};

/// Text that must wait for what stands before it. Much of it goes to a scratch file.
class HeldText {
 public:
  void append(std::string_view text) {
    if (!last_.empty() && last_.size() + text.size() > kMostHeld) {
      if (!file_) file_.emplace();
      extents_.push_back(file_->append(last_));
      last_.clear();
    }
    last_ += text;
  }

  void write_to(const TextTaker& write) const {
    std::string buffer;
    for (const ScratchFile::Extent extent : extents_) write(file_->read(extent, buffer));
    write(last_);
  }

 private:
  static constexpr size_t kMostHeld = 1 << 20;

  std::optional<ScratchFile> file_;
  std::vector<ScratchFile::Extent> extents_;
  std::string last_;
};

std::string reasons_text(const Reasons& reasons) {
  std::string text;
  for (const Reason& reason : reasons)
    text += fmt::format("{}{} ({:+.3g})", text.empty() ? "" : "; ", reason.name, reason.weight);
  return text;
}

// Each thread answers a few rows and spells them while they are in its cache.
class AnswerWriter {
 public:
  AnswerWriter(const Model& model, const AnswerOptions& options, const TextTaker& write, size_t memory)
      : pipeline_(model.pipeline()), options_(options), write_(write), memory_(memory), inputs_(pipeline_.schema) {
    if (options.probabilities && model.task() != Task::classification) {
      refuse("--proba needs a classifier, and this model predicts numbers");
    }
    if (options.reasons) explainer_ = explainer_of(model);
    names_ = model.features();
    const std::vector<std::string> targets = names_.empty() ? model.targets() : std::vector<std::string>();
    for (const std::string& name : targets) names_.push_back(targets.size() > 1 ? "prediction_" + name : "prediction");
    for (size_t c = 0; options.probabilities && c < model.labels().size(); ++c)
      names_.push_back("p_" + model.labels()[c]);
    if (explainer_) names_.emplace_back("explanation");
  }

  void add(const Table& batch) {
    find_kept_columns(batch);
    const Frame frame = inputs_.bind(batch);
    if (rows_ == 0) start();
    for (size_t first = 0; first < frame.rows;) {
      const size_t count = std::min(rows_at_once(row_bytes_, memory_), frame.rows - first);
      const size_t task_rows = rows_per_task(count);
      pieces_.resize(ceil_div(count, task_rows));
      parallel_blocks(count, task_rows,
                      [&](size_t at, size_t rows) { pieces_[at / task_rows] = answer(frame, first + at, rows); });
      const size_t held = text_.size();
      for (std::string& piece : pieces_) text_ += std::exchange(piece, {});
      row_bytes_ = (text_.size() - held) / count;
      if (options_.json) {
        json_.append(std::string_view(text_).substr(rows_ == 0 ? 1 : 0));
      } else {
        write_(text_);
      }
      text_.clear();
      first += count;
      rows_ += count;
    }
  }

  void finish(const Run& run) const {
    inputs_.finish(run);
    if (!options_.json) return;
    write_(fmt::format("{{\n  \"rows\": {},\n  \"predictions\": [", rows_));
    json_.write_to(write_);
    write_("\n  ]\n}\n");
  }

 private:
  // Later files are asked by name, wherever the first had a column.
  void find_kept_columns(const Table& batch) {
    const size_t count = options_.keep.size();
    kept_.clear();
    for (size_t k = 0; k < count; ++k)
      kept_.push_back(
          &require_column(batch, rows_ == 0 ? options_.keep[k] : names_[names_.size() - count + k], "--keep"));
    for (size_t k = 0; rows_ == 0 && k < count; ++k) names_.push_back(kept_[k]->name);
  }

  void start() {
    constexpr size_t kUsualCellBytes = 24;
    row_bytes_ = names_.size() * kUsualCellBytes * (options_.json ? 2 : 1) +
                 options_.reasons.value_or(0) % 1024 * kUsualCellBytes;
    if (options_.json) {
      std::unordered_map<std::string_view, size_t> places;
      for (const std::string& name : names_) {
        places_.push_back(places.try_emplace(name, places.size()).first->second);
        blank_[name] = nullptr;
      }
      return;
    }
    CsvWriter out(text_);
    for (const std::string& name : names_) out.text(name);
    out.end_row();
  }

  size_t rows_per_task(size_t rows) const {
    constexpr size_t kTileRows = 6;
    constexpr size_t kMostOutputs = 1 << 16;
    const size_t fitting = std::min(kMostOutputs / (pipeline_.target.outputs() + 1), ceil_div(rows, 8));
    return std::clamp(round_up(fitting, kTileRows), 4 * kTileRows, kPredictedAtOnce);
  }

  std::string answer(const Frame& frame, size_t first, size_t count) const {
    const Predictions answers = predict_frame(pipeline_, frame, first, count);
    std::string text;
    text.reserve(count * (row_bytes_ + row_bytes_ / 8));
    const auto write_rows = [&](auto out) {
      for (size_t row = 0; row < count; ++row) write_row(frame, first + row, answers, row, out);
    };
    if (options_.json) {
      write_rows(JsonRows(text, blank_, places_));
    } else {
      write_rows(CsvWriter(text));
    }
    return text;
  }

  template <class Writer>
  void write_row(const Frame& frame, size_t row, const Predictions& answers, size_t at, Writer& out) const {
    const bool shows_probabilities = options_.probabilities || pipeline_.target.task == Task::unsupervised;
    if (!answers.classes.empty()) out.text(pipeline_.target.labels[answers.classes[at]]);
    if (shows_probabilities) {
      for (size_t c = 0; c < answers.cols; ++c) out.number(answers.probabilities[at * answers.cols + c]);
    } else if (!answers.values.empty()) {
      for (size_t c = 0; c < answers.cols; ++c) out.number(answers.values[at * answers.cols + c]);
    }
    if (explainer_)
      out.text(reasons_text(explain_row(*explainer_, pipeline_.schema, frame, row, answers, at, *options_.reasons)));
    for (const Column* column : kept_) {
      if (!column->has_text()) {
        out.number(column->numbers[row]);
      } else {
        out.text(column->codes[row] == Column::kEmpty ? std::string_view() : column->levels[column->codes[row]]);
      }
    }
    out.end_row();
  }

  const Pipeline& pipeline_;
  const AnswerOptions& options_;
  const TextTaker& write_;
  size_t memory_;
  InputBinder inputs_;
  std::unique_ptr<Explainer> explainer_;
  std::vector<std::string> names_;
  std::vector<const Column*> kept_;
  OrderedJson blank_ = OrderedJson::object();
  std::vector<size_t> places_;
  HeldText json_;
  std::vector<std::string> pieces_;
  std::string text_;
  size_t row_bytes_ = 0;  // of the text, lately
  size_t rows_ = 0;
};

}  // namespace

void write_answers(const Model& model, TableReader& rows, const AnswerOptions& options, const TextTaker& write,
                   const Run& run) {
  AnswerWriter writer(model, options, write, memory_budget(run));
  run_with_threads(run.threads, [&] { for_each_batch(rows, run, [&](const Table& batch) { writer.add(batch); }); });
  writer.finish(run);
}

}  // namespace spinet
