// A model's page: what every kind has, and the parts of the supervised ones.
#include "spinet/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/threads.h"
#include "pipeline/explainer.h"
#include "report/plots.h"
#include "report/sections.h"
#include "spinet/boltzmann.h"
#include "spinet/explain.h"

namespace spinet {
namespace report {
namespace {

constexpr size_t kMostBars = 12;
constexpr size_t kMostTableRows = 200;
constexpr size_t kMostPicturedValues = 200'000;

std::string spoken(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

void add_learning_curves(Page& page, const History& history) {
  if (history.epochs.empty()) return;
  const Axis epochs{.name = "epoch", .whole = true};
  std::optional<Guide> kept;
  if (history.kept_epoch > 0)
    kept = {Guide::Kind::vertical, static_cast<double>(history.epochs[history.kept_epoch - 1].number)};
  for (const std::string name : {"error", "rmse", "log_loss", "log_likelihood", "kl_divergence", "total_error"}) {
    std::vector<Series> series{{"training"}, {"validation"}, {"test"}};
    for (const Epoch& epoch : history.epochs) {
      const std::array parts{&epoch.training, &epoch.validation, &epoch.test};
      for (size_t i = 0; i < parts.size(); ++i) {
        const auto number = static_cast<double>(epoch.number);
        if (parts[i]->contains(name)) series[i].points.push_back({number, parts[i]->at(name)});
        if (name == "error" && !parts[i]->contains(name) && parts[i]->contains("accuracy")) {
          series[i].points.push_back({number, 1 - parts[i]->at("accuracy")});
        }
      }
    }
    if (std::ranges::all_of(series, [](const Series& one) { return one.points.empty(); })) continue;
    page.card("Learning curve", kept ? "The dashed line marks the epoch that was kept." : "",
              plot(epochs, {spoken(name), name == "error"}, series, kept));
    break;
  }
  Series loss;
  for (const Epoch& epoch : history.epochs) loss.points.push_back({static_cast<double>(epoch.number), epoch.loss});
  page.card("Training loss", "As training reported it for each epoch.", plot(epochs, {"loss"}, {loss}, kept));
}

void add_first_layer(Page& page, const Model& model) {
  const Schema& schema = model.pipeline().schema;
  if (!is_picture(schema.block_shape) || !schema.inputs.empty()) return;
  const std::map<std::string, Tensor> tensors = model.tensors();
  const bool hidden = tensors.contains("net0.layer0.weight");  // a row for each input, where linear models have columns
  const auto found = tensors.find(hidden ? "net0.layer0.weight" : "weight");
  if (found == tensors.end() || found->second.shape[hidden ? 0 : 1] != schema.block_cols) return;
  const auto& values = std::get<std::vector<float>>(found->second.values);
  const size_t units = found->second.shape[hidden ? 1 : 0];
  Matrix<float> weights(units, schema.block_cols);
  for (size_t unit = 0; unit < units; ++unit) {
    for (size_t i = 0; i < weights.cols(); ++i)
      weights(unit, i) = values[hidden ? i * units + unit : unit * weights.cols() + i];
  }
  add_weight_pictures(page, weights, schema.block_shape, "What each unit of the first layer looks for.");
}

void add_top_features(Page& page, const Model& model) {
  if (!is_explainable(model) || is_picture(model.pipeline().schema.block_shape)) return;
  const std::vector<std::string>& names = model.labels().empty() ? model.targets() : model.labels();
  const std::vector<Reasons> tops = top_features(model);
  std::vector<TextRow> rows;
  for (size_t k = 0; k < std::min(tops.size(), kMostTableRows); ++k) {
    TextRow features;
    for (const Reason& reason : tops[k]) features.push_back(reason.name);
    rows.push_back({names[k], fmt::format("{}", fmt::join(features, ", "))});
  }
  page.card("What weighs most", "From the model's own weights.", table({"for", "features"}, rows));
}

void add_importance(Page& page, const Pipeline& pipeline, std::span<const Importance> importance) {
  if (importance.empty()) return;
  const size_t named = pipeline.schema.inputs.size();
  std::vector<Bar> bars;
  for (const Importance& one : importance.first(std::min(importance.size(), kMostBars))) {
    const size_t input = std::min(one.input, named);
    bars.push_back({name_of_place(pipeline.schema, {input, one.input - input}), one.rise});
  }
  const bool classes = pipeline.target.task == Task::classification;
  page.card(
      "Importance of columns",
      classes ? "The rise in Brier score when a column is shuffled." : "The fall in R² when a column is shuffled.",
      bar_chart(bars, "importance of columns"));
}

void add_supervised(Page& page, const Model& model, const ReportOptions& options, const Run& run) {
  const History& history = model.history();
  if (options.data == nullptr) {
    const bool validated = history.kept_epoch > 0 && !history.epochs[history.kept_epoch - 1].validation.empty();
    if (validated) page.tiles(history.epochs[history.kept_epoch - 1].validation);
    page.remark(std::string(validated ? "These figures are from the validation rows. " : "") +
                "Give a data file with known answers to see the mistakes and the importance of columns.");
    add_learning_curves(page, history);
    add_first_layer(page, model);
    add_top_features(page, model);
    return;
  }
  const Evaluation evaluation = model.evaluate(*options.data, run);
  Judged judged{model.pipeline(), *options.data, bind_labelled(model.pipeline(), *options.data, {})};
  judged.answers = predict_frame(model.pipeline(), judged.data.frame);
  const std::vector<Importance> importance = measure_importance(judged, run);
  page.tiles(evaluation.figures);
  page.tile(options.is_training_data ? "Training rows judged" : "Rows judged", fmt::to_string(evaluation.rows));
  if (options.is_training_data)
    page.remark("The model has trained on these rows, so the figures flatter it. Give --test FILE for fair ones.");
  add_importance(page, model.pipeline(), importance);
  add_first_layer(page, model);
  if (model.task() == Task::classification) {
    add_classification(page, judged, evaluation);
  } else {
    add_regression(page, judged);
  }
  add_learning_curves(page, history);
  add_top_features(page, model);
  add_mistakes(page, judged, importance);
}

void add_description(Page& page, const Model& model) {
  std::vector<TextRow> columns;
  for (const ColumnSummary& line : model.columns()) columns.push_back({line.name, line.kind, line.detail});
  const std::string note = columns.size() > kMostTableRows
                               ? fmt::format("The first {} of {}.", kMostTableRows, columns.size())
                               : "How each was read.";
  columns.resize(std::min(columns.size(), kMostTableRows));
  page.card("Columns", note, table({"column", "kind", "values"}, columns));
  std::vector<TextRow> settings;
  for (const auto& [name, value] : model.settings()) settings.push_back({name, value});
  page.card("Settings", "Given, or chosen in training.", table({"setting", "value"}, settings));
}

std::string subtitle_of(const Model& model, const Table* data) {
  std::string text(model.kind());
  if (!model.targets().empty()) text += fmt::format(", predicting {}", fmt::join(model.targets(), ", "));
  text += fmt::format(" · trained on {} rows{}", model.history().rows,
                      model.history().interrupted ? ", and interrupted" : "");
  if (data != nullptr) text += " · judged on " + std::filesystem::path(data->source).filename().string();
  return text;
}

}  // namespace

void add_weight_pictures(Page& page, const Matrix<float>& weights, std::span<const size_t> shape,
                         const std::string& note) {
  constexpr size_t kMostUnits = 20;
  const size_t shown =
      std::min({weights.rows(), std::max<size_t>(kMostPicturedValues / weights.cols(), 1), kMostUnits});
  std::vector<std::pair<float, size_t>> units;
  for (size_t unit = 0; unit < weights.rows(); ++unit) {
    const std::span<const float> row = weights.view()[unit];
    units.emplace_back(std::inner_product(row.begin(), row.end(), row.begin(), 0.0F), unit);
  }
  if (shown < units.size()) std::ranges::sort(units, std::greater());
  const bool has_alpha = shape.size() == 3 && shape[2] % 2 == 0;
  Matrix<float> shades(shown, weights.cols());
  for (size_t tile = 0; tile < shown; ++tile) {
    const std::span<const float> row = weights.view()[units[tile].second];
    const float largest = std::max({std::ranges::max(row), -std::ranges::min(row), 1e-30F});
    for (size_t i = 0; i < row.size(); ++i)
      shades(tile, i) = has_alpha && (i + 1) % shape[2] == 0 ? 1 : 0.5F + 0.5F * row[i] / largest;
  }
  const std::string which = shown < units.size() ? fmt::format(" The {} strongest of {}.", shown, units.size()) : "";
  page.card("Weights as pictures", note + " Light is positive." + which,
            picture(shades.view(), shape, std::min<size_t>(shown, 5), "weights"));
}

}  // namespace report

std::string report_html(const Model& model, const ReportOptions& options, const Run& run) {
  report::Page page(options.title.empty() ? fmt::format("A {} model", model.kind()) : options.title,
                    report::subtitle_of(model, options.data));
  run_with_threads(run.threads, [&] {
    if (model.kind() == "hopfield") {
      report::add_memory(page, model, options.data, run);
    } else if (is_boltzmann(model)) {
      report::add_machine(page, model, options.data, run);
      report::add_learning_curves(page, model.history());
    } else {
      report::add_supervised(page, model, options, run);
    }
  });
  report::add_description(page, model);
  return page.html();
}

}  // namespace spinet
