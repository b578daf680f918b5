// `spinet recall` for a Boltzmann machine: empty cells, filled in.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "recall.h"
#include "spinet/boltzmann.h"
#include "spinet/error.h"
#include "table_output.h"

namespace spinet::cli {
namespace {

/// The fillings of all files.
struct FilledRows {
  std::vector<Table> tables;
  std::vector<std::pair<std::size_t, std::size_t>> places;  ///< Of each row: its table, and its row in that.
  std::vector<std::vector<Guess>> guesses;
  bool exact = true;

  void add(Filling filling, const Table& probes) {
    if (!tables.empty() && column_names(filling.table) != column_names(tables[0]))
      throw InputError(fmt::format("{} has other columns than the first file; fill it in by itself", probes.source));
    for (std::size_t row = 0; row < filling.guesses.size(); ++row) places.emplace_back(tables.size(), row);
    std::ranges::move(filling.guesses, std::back_inserter(guesses));
    tables.push_back(std::move(filling.table));
    exact = exact && filling.exact;
  }
};

/// The table, then a column p_NAME for each column with gaps: the probability of the value that was filled in.
void write_filled_csv(const FilledRows& filled, OutputFile& file) {
  std::map<std::size_t, double> chances;
  for (const std::vector<Guess>& guesses : filled.guesses) {
    for (const Guess& guess : guesses) {
      if (guess.probability) chances[guess.column] = NAN;
    }
  }
  std::string text;
  CsvWriter out(text);
  const std::vector<std::string> names = column_names(filled.tables[0]);
  for (const std::string& name : names) out.text(name);
  for (const auto& [column, chance] : chances) out.text("p_" + names[column]);
  out.end_row();
  for (std::size_t row = 0; row < filled.guesses.size(); ++row) {
    const auto [table, place] = filled.places[row];
    write_cells(filled.tables[table], place, out);
    for (const Guess& guess : filled.guesses[row]) {
      if (guess.probability) chances[guess.column] = std::fmax(chances[guess.column], *guess.probability);
    }
    for (auto& [column, chance] : chances) out.number(static_cast<float>(std::exchange(chance, NAN)));
    out.end_row();
    drain(text, file);
  }
  file.write(text);
}

void write_filled_json(const FilledRows& filled, OutputFile& file) {
  const std::vector<std::string> names = column_names(filled.tables[0]);
  std::string text = fmt::format(R"({{"rows":{},"method":"{}","columns":{},"results":[)", filled.guesses.size(),
                                 filled.exact ? "exact" : "estimated by Gibbs sampling", Json(names).dump());
  for (std::size_t row = 0; row < filled.guesses.size(); ++row) {
    Json candidates = Json::array();
    for (const Guess& guess : filled.guesses[row]) {
      Json& candidate = candidates.emplace_back(Json{{"column", names[guess.column]}});
      std::visit([&](const auto& value) { candidate["value"] = value; }, guess.value);
      if (guess.probability) candidate["probability"] = *guess.probability;
    }
    const auto [table, place] = filled.places[row];
    const Json result{{"state", cells_json(filled.tables[table], place)},
                      {"outcome", candidates.empty() ? "complete" : "filled"},
                      {"label", nullptr},
                      {"candidates", std::move(candidates)}};
    text += (row > 0 ? ",\n" : "\n") + result.dump();
    drain(text, file);
  }
  file.write(text + "\n]}\n");
}

}  // namespace

void recall_cells(const RecallRequest& request, Console& console) {
  RecallOptions options = request.options;
  for (const Option& option : options_of(options)) {
    if (option.given())
      throw InputError(fmt::format("--{} is for a hopfield model, and this is {}", option.name, request.model.kind()));
  }
  if (request.picture == Picture::pair)
    throw InputError(fmt::format("--picture pair is for a hopfield model, and this is {}", request.model.kind()));
  OutputFile file(request.output);
  FilledRows filled;
  for (const Table& probes : request.probes)
    filled.add(fill(request.model, probes, run_from_row(filled.places.size(), console.run())), probes);
  if (std::ranges::all_of(filled.guesses, &std::vector<Guess>::empty))
    console.notice("No cell is empty, so there is nothing to fill in.");
  if (!filled.exact)
    console.notice("Some rows have too many unknowns for an exact sum; their probabilities are from Gibbs sampling.");
  if (names_png(request.output)) {
    file.write(table_sheet(request.model, filled.tables, request.width));
  } else if (console.wants_json()) {
    write_filled_json(filled, file);
  } else {
    write_filled_csv(filled, file);
  }
  file.commit();
}

}  // namespace spinet::cli
