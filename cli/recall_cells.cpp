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

/// The table, then a column p_NAME for each column with gaps: the probability of the value that was filled in.
void write_filled_csv(const Filling& filling, OutputFile& file) {
  std::map<std::size_t, double> chances;
  for (const std::vector<Guess>& guesses : filling.guesses) {
    for (const Guess& guess : guesses) {
      if (guess.probability) chances[guess.column] = NAN;
    }
  }
  std::string text;
  CsvWriter out(text);
  const std::vector<std::string> names = column_names(filling.table);
  for (const std::string& name : names) out.text(name);
  for (const auto& [column, chance] : chances) out.text("p_" + names[column]);
  out.end_row();
  for (std::size_t row = 0; row < filling.guesses.size(); ++row) {
    write_cells(filling.table, row, out);
    for (const Guess& guess : filling.guesses[row]) {
      if (guess.probability) chances[guess.column] = std::fmax(chances[guess.column], *guess.probability);
    }
    for (auto& [column, chance] : chances) out.number(static_cast<float>(std::exchange(chance, NAN)));
    out.end_row();
    drain(text, file);
  }
  file.write(text);
}

void write_filled_json(const Filling& filling, OutputFile& file) {
  const std::vector<std::string> names = column_names(filling.table);
  std::string text = fmt::format(R"({{"rows":{},"method":"{}","columns":{},"results":[)", filling.guesses.size(),
                                 filling.exact ? "exact" : "estimated by Gibbs sampling", Json(names).dump());
  for (std::size_t row = 0; row < filling.guesses.size(); ++row) {
    Json candidates = Json::array();
    for (const Guess& guess : filling.guesses[row]) {
      Json& candidate = candidates.emplace_back(Json{{"column", names[guess.column]}});
      std::visit([&](const auto& value) { candidate["value"] = value; }, guess.value);
      if (guess.probability) candidate["probability"] = *guess.probability;
    }
    const Json result{{"state", cells_json(filling.table, row)},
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
  OutputFile file(request.output);
  const Filling filling = fill(request.model, request.probes, console.run());
  if (std::ranges::all_of(filling.guesses, &std::vector<Guess>::empty))
    console.notice("No cell is empty, so there is nothing to fill in.");
  if (!filling.exact)
    console.notice("Some rows have too many unknowns for an exact sum; their probabilities are from Gibbs sampling.");
  if (names_png(request.output)) {
    file.write(table_sheet(request.model, filling.table, request.width));
  } else if (console.wants_json()) {
    write_filled_json(filling, file);
  } else {
    write_filled_csv(filling, file);
  }
  file.commit();
}

}  // namespace spinet::cli
