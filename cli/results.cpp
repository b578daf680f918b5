#include "results.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "text_table.h"

namespace spinet::cli {
namespace {

constexpr std::size_t kMostColumnLines = 40;
constexpr std::size_t kLinesOfOneKind = 10;
constexpr std::size_t kMostListingLines = 200;
constexpr std::size_t kMostConfusionClasses = 30;

std::string percent(std::optional<double> share) { return share ? fmt::format("{:.2f}%", 100 * *share) : "-"; }

std::string figure_text(const std::string& name, double value) {
  return name == "accuracy" || name == "error" ? percent(value) : fmt::format("{:.5g}", value);
}

std::string figure_title(const std::string& name) {
  static const std::map<std::string, std::string> titles{{"auc", "AUC"},
                                                         {"brier", "Brier score"},
                                                         {"error", "classification error"},
                                                         {"log_loss", "log-loss"},
                                                         {"mae", "MAE"},
                                                         {"r2", "R²"},
                                                         {"rmse", "RMSE"},
                                                         {"kl_divergence", "G, the KL divergence"},
                                                         {"log_likelihood", "log-likelihood"},
                                                         {"log_partition", "log Z"},
                                                         {"standard_error", "standard error"}};
  return titles.contains(name) ? titles.at(name) : name;
}

std::string classes_text(const std::vector<ClassResult>& classes) {
  TextRows measures{{"class", "rows", "precision", "recall"}};
  TextRows confusion{{"true \\ predicted"}};
  for (const ClassResult& entry : std::span(classes).first(std::min(classes.size(), kMostListingLines))) {
    measures.push_back({entry.label, fmt::to_string(entry.rows), percent(entry.precision), percent(entry.recall)});
    if (classes.size() > kMostConfusionClasses) continue;
    confusion[0].push_back(entry.label);
    confusion.push_back({entry.label});
    for (const std::size_t count : entry.predicted) confusion.back().push_back(fmt::to_string(count));
  }
  if (classes.size() > kMostListingLines)
    measures.push_back({fmt::format("and {} more", classes.size() - kMostListingLines)});
  if (classes[0].predicted.empty()) return "\n" + format_table(measures, "<>");
  const bool shown = classes.size() <= kMostConfusionClasses;
  return "\n" + format_table(measures, "<>") + "\nConfusion matrix" +
         (shown ? "\n" + format_table(confusion, "<>") : ": too large to show here; --json has it\n");
}

Json nullable(std::optional<double> value) { return value ? Json(*value) : Json(); }

}  // namespace

std::string columns_text(std::span<const ColumnSummary> columns) {
  TextRows rows{{"column", "used as", ""}};
  // A long table shows a few columns of each kind, so that 700 pixels do not hide the one category.
  const std::size_t most = columns.size() <= kMostColumnLines ? columns.size() : kLinesOfOneKind;
  std::map<std::string, std::size_t> counts;
  for (const ColumnSummary& column : columns) {
    if (++counts[column.kind] <= most) rows.push_back({column.name, column.kind, column.detail});
  }
  for (const auto& [kind, count] : counts) {
    if (count > most) rows.push_back({fmt::format("and {} more", count - most), kind, "--json lists all"});
  }
  return format_table(rows);
}

Json columns_json(std::span<const ColumnSummary> columns) {
  Json json = Json::array();
  for (const ColumnSummary& column : columns) {
    json.push_back({{"name", column.name}, {"kind", column.kind}, {"detail", column.detail}});
  }
  return json;
}

std::string figures_text(const Figures& figures, std::string_view prefix) {
  TextRows rows;
  for (const auto& [name, value] : figures) {
    rows.push_back({std::string(prefix) + figure_title(name), figure_text(name, value)});
  }
  return format_table(rows);
}

std::string listings_text(std::span<const Listing> listings) {
  std::string text;
  for (const Listing& listing : listings) {
    if (listing.rows.empty()) continue;
    TextRows rows{listing.header};
    std::string alignment;
    for (const Listing::Cell& cell : listing.rows[0]) alignment += std::holds_alternative<double>(cell) ? '>' : '<';
    for (std::size_t row = 0; row < std::min(listing.rows.size(), kMostListingLines); ++row) {
      rows.emplace_back();
      for (const Listing::Cell& cell : listing.rows[row]) {
        const double* number = std::get_if<double>(&cell);
        rows.back().push_back(number != nullptr ? fmt::format("{:.5g}", *number) : std::get<std::string>(cell));
      }
    }
    text += "\n" + format_table(rows, alignment);
    if (listing.rows.size() > kMostListingLines) {
      text += fmt::format("and {} more; --json has them\n", listing.rows.size() - kMostListingLines);
    }
  }
  return text;
}

void add_listings(Json& json, std::span<const Listing> listings) {
  for (const Listing& listing : listings) {
    Json& rows = json[listing.name] = Json::array();
    for (const std::vector<Listing::Cell>& cells : listing.rows) {
      Json& row = rows.emplace_back();
      for (std::size_t i = 0; i < cells.size(); ++i) {
        std::visit([&](const auto& value) { row[listing.header[i]] = value; }, cells[i]);
      }
    }
  }
}

std::string evaluation_text(const Evaluation& evaluation) {
  std::string text = fmt::format("{} rows\n{}", evaluation.rows, figures_text(evaluation.figures));
  if (!evaluation.method.empty()) text += fmt::format("Method: {}\n", evaluation.method);
  text += listings_text(evaluation.listings);
  if (!evaluation.classes.empty()) text += classes_text(evaluation.classes);
  if (evaluation.targets.size() > 1) {
    TextRows rows{{"target", "RMSE", "MAE", "R²"}};
    for (const TargetResult& target : evaluation.targets) {
      rows.push_back({target.name});
      for (const char* name : {"rmse", "mae", "r2"}) rows.back().push_back(figure_text(name, target.figures.at(name)));
    }
    text += "\n" + format_table(rows, "<>");
  }
  return text;
}

Json evaluation_json(const Evaluation& evaluation) {
  Json json{{"rows", evaluation.rows}};
  json.update(Json(evaluation.figures));
  if (!evaluation.method.empty()) json["method"] = evaluation.method;
  add_listings(json, evaluation.listings);
  for (const ClassResult& entry : evaluation.classes) {
    json["classes"].push_back({{"label", entry.label},
                               {"rows", entry.rows},
                               {"precision", nullable(entry.precision)},
                               {"recall", nullable(entry.recall)}});
    if (!entry.predicted.empty()) json["confusion"].push_back(entry.predicted);
  }
  for (const TargetResult& target : evaluation.targets) {
    json["targets"].push_back({{"name", target.name}});
    json["targets"].back().update(Json(target.figures));
  }
  return json;
}

std::string byte_count_text(std::size_t bytes) {
  if (bytes < 1000) return fmt::format("{} bytes", bytes);
  const bool small = bytes < 1'000'000;
  return fmt::format("{:.1f} {}", static_cast<double>(bytes) / (small ? 1e3 : 1e6), small ? "kB" : "MB");
}

std::string footprint_text(const Footprint& size) {
  return fmt::format("{} of flash, {} of stack", byte_count_text(size.flash), byte_count_text(size.stack));
}

Json footprint_json(const Footprint& size) { return {{"flash_bytes", size.flash}, {"stack_bytes", size.stack}}; }

void add_history(Json& json, const History& history) {
  json["rows"] = history.rows;
  json["validation_rows"] = history.validation_rows;
  json["epochs"] = history.epochs.size();
  json["kept_epoch"] = history.kept_epoch;
  json["interrupted"] = history.interrupted;
  Json& epochs = json["history"] = Json::array();
  for (const Epoch& epoch : history.epochs) {
    Json entry{{"epoch", epoch.number}, {"learning_rate", epoch.learning_rate}, {"loss", epoch.loss}};
    entry.update(Json(epoch.training));
    if (!epoch.validation.empty()) entry["validation"] = epoch.validation;
    if (!epoch.test.empty()) entry["test"] = epoch.test;
    epochs.push_back(std::move(entry));
  }
}

}  // namespace spinet::cli
