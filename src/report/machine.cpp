// The page of a Boltzmann machine, general or restricted.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/convert.h"
#include "data/encoder.h"
#include "report/plots.h"
#include "report/sections.h"
#include "spinet/boltzmann.h"

namespace spinet::report {
namespace {

void add_couplings(Page& page, const Model& model, std::span<const std::string> names) {
  constexpr size_t kMostMappedUnits = 64;
  constexpr size_t kListed = 50;
  std::vector<Coupling> links = couplings(model);
  std::erase_if(links, [](const Coupling& link) { return link.first == link.second; });
  page.tile("Couplings", fmt::to_string(links.size()));
  if (links.empty()) return;
  const size_t listed = std::min(links.size(), kListed);
  std::ranges::partial_sort(links, links.begin() + listed, std::greater(),
                            [](const Coupling& link) { return std::abs(link.weight); });

  const Schema& schema = model.pipeline().schema;
  const size_t pixels = schema.block_cols;
  if (is_picture(schema.block_shape) && schema.inputs.empty() && names.size() > pixels) {
    Matrix<float> weights(names.size() - pixels, pixels);
    for (const Coupling& link : links) {
      const auto [low, high] = std::minmax(link.first, link.second);
      if (low < pixels && high >= pixels) weights(high - pixels, low) = static_cast<float>(link.weight);
    }
    add_weight_pictures(page, weights, schema.block_shape, "Each hidden unit's couplings to the pixels.");
  } else if (names.size() <= kMostMappedUnits) {
    const double largest = std::max(std::abs(links[0].weight), 1e-30);
    std::vector<HeatCell> cells(names.size() * names.size(), {0, "no link"});
    for (const Coupling& link : links) {
      cells[link.first * names.size() + link.second] =
          cells[link.second * names.size() + link.first] = {link.weight / largest, number_text(link.weight)};
    }
    page.card("Couplings", "Blue favours units that agree, and orange those that differ.",
              heat_map(names, cells, "couplings", false));
  }
  std::vector<TextRow> rows;
  for (const Coupling& link : std::span(links).first(listed))
    rows.push_back({names[link.first], names[link.second], number_text(link.weight)});
  page.card("Strongest couplings", "", table({"unit", "and", "weight"}, rows));
}

void add_samples(Page& page, const Model& model, const Run& run) {
  constexpr size_t kMostColumns = 24;
  const std::vector<size_t>& shape = model.pipeline().schema.block_shape;
  const Table drawn = sample(model, {.count = is_picture(shape) ? 24U : 12U}, run);
  if (is_picture(shape)) {
    const auto [off, on] = pixel_range(model);
    Matrix<float> shades(drawn.rows(), drawn.block.cols());
    for (size_t row = 0; row < shades.rows(); ++row) {
      for (size_t i = 0; i < shades.cols(); ++i)
        shades(row, i) = static_cast<float>((block_value(drawn.block, row, i) - off) / (on - off));
    }
    return page.card("Samples", "Drawn from the model.", picture(shades.view(), shape, 6, "samples"));
  }
  const size_t named = drawn.columns.size();
  const size_t columns = named + drawn.block.cols();
  TextRow header;
  std::vector<TextRow> rows(drawn.rows());
  for (size_t c = 0; c < std::min(columns, kMostColumns); ++c) {
    header.push_back(c < named ? drawn.columns[c].name : fmt::to_string(c - named + 1));
    for (size_t row = 0; row < rows.size(); ++row) {
      const bool is_text = c < named && drawn.columns[c].has_text();
      rows[row].push_back(
          is_text ? cell_text(drawn.columns[c], row)
                  : number_text(c < named ? drawn.columns[c].numbers[row] : block_value(drawn.block, row, c - named)));
    }
  }
  page.card("Samples",
            columns > kMostColumns ? fmt::format("Drawn from the model; the first {} columns.", kMostColumns)
                                   : "Drawn from the model.",
            table(header, rows), Page::Width::full);
}

}  // namespace

void add_machine(Page& page, const Model& model, const Table* data, const Run& run) {
  if (data != nullptr) {
    const Evaluation evaluation = model.evaluate(*data, run);
    page.tiles(evaluation.figures);
    page.remark("How the likelihood was found: " + evaluation.method + ".");
  }
  const std::vector<std::string> names = unit_names(model);
  page.tile("Units", fmt::to_string(names.size()));
  add_couplings(page, model, names);
  add_samples(page, model, run);
}

}  // namespace spinet::report
