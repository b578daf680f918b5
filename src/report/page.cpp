#include "report/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "spinet/image_sheet.h"
#include "spinet/run.h"

namespace spinet::report {
namespace {

// The series' colours follow Okabe and Ito's palette, which colour-blind readers can tell apart.
constexpr std::string_view kPageStyle = R"(
:root { color-scheme: light dark; --back: #f4f5f7; --card: #fff; --ink: #1c2128; --soft: #59636e; --rule: #e1e4e8;
  --c0: #0072b2; --c1: #d55e00; --c2: #009e73; --c3: #b8609a; --c4: #b98200; --c5: #6b7280; }
@media (prefers-color-scheme: dark) { :root { --back: #0f1318; --card: #1a2028; --ink: #e6eaf0; --soft: #9ba6b4;
  --rule: #2e3742; --c0: #56b4e9; --c1: #f58b45; --c2: #2fc79c; --c3: #e29bc4; --c4: #e8c547; --c5: #a3adba; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px; max-width: 1440px; background: var(--back); color: var(--ink);
  font: 14px/1.45 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { margin: 0; font-size: 24px; } h2 { margin: 0; font-size: 15px; }
p, footer { margin: 2px 0 10px; color: var(--soft); } section p, footer { font-size: 12.5px; }
dl { display: flex; flex-wrap: wrap; gap: 14px; margin: 14px 0; }
dl div, section { background: var(--card); border: 1px solid var(--rule); border-radius: 8px; padding: 12px 16px; }
dl div { flex: 1 1 130px; } dt { color: var(--soft); font-size: 12.5px; } dd { margin: 0; font-size: 22px; font-weight: 600; }
main { display: grid; gap: 14px; grid-template-columns: repeat(auto-fill, minmax(min(380px, 100%), 1fr));
  grid-auto-flow: dense; margin-bottom: 14px; }
section { min-width: 0; break-inside: avoid; } .full { grid-column: 1 / -1; }
.scroll { overflow: auto; max-height: 340px; }
table { width: 100%; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th { position: sticky; top: 0; background: var(--card); color: var(--soft); font-weight: 500; }
th, td { padding: 4px 8px; border-bottom: 1px solid var(--rule); text-align: left; } .n { text-align: right; }
.full th, .full td { padding: 4px 18px; } th:first-child, td:first-child { padding-left: 0 !important; }
img { display: block; width: 100%; max-height: 560px; object-fit: contain; image-rendering: pixelated; } td img { width: 42px; }
svg { display: block; width: 100%; max-height: 760px; } svg text { fill: var(--soft); font-size: 12px; }
svg .ink { fill: var(--ink); } svg .end { text-anchor: end; } svg .mid { text-anchor: middle; }
.grid { stroke: var(--rule); } .guide { stroke: var(--soft); stroke-dasharray: 4 4; fill: none; }
.line { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; }
.dots { stroke: currentColor; stroke-linecap: round; } .solid { fill: currentColor; }
.c0 { color: var(--c0); } .c1 { color: var(--c1); } .c2 { color: var(--c2); }
.c3 { color: var(--c3); } .c4 { color: var(--c4); } .c5 { color: var(--c5); }
.legend { display: flex; flex-wrap: wrap; gap: 0 14px; font-size: 12.5px; }
.legend i { display: inline-block; width: 14px; height: 3px; margin-right: 5px; vertical-align: middle; background: currentColor; }
)";

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view part = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < 3; ++i) bits = bits << 8 | (i < part.size() ? static_cast<unsigned char>(part[i]) : 0);
    for (std::size_t i = 0; i < 4; ++i) text += i <= part.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

bool is_figure(std::string_view cell) {
  return parse_double(cell.substr(0, cell.size() - cell.ends_with('%'))).has_value();
}

}  // namespace

std::string escaped(std::string_view text, std::size_t most) {
  std::string result;
  std::size_t characters = 0;
  for (const char c : text) {
    if ((c & 0xc0) != 0x80 && ++characters > most) return result + "…";
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else {
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return result;
}

std::string number_text(double value) {
  const double size = std::abs(value);
  return size >= 1000 && size < 1e12 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

std::string percent_text(double share) { return fmt::format("{:.1f}%", 100 * share); }

Html table(const TextRow& header, std::span<const TextRow> rows, std::span<const Html> pictures) {
  std::vector<const char*> sides;
  for (std::size_t c = 0; c < header.size(); ++c) {
    const bool figures =
        std::ranges::all_of(rows, [&](const TextRow& row) { return row[c].empty() || is_figure(row[c]); });
    sides.push_back(figures && c > 0 ? " class=n" : "");
  }
  std::string markup = pictures.empty() ? "<div class=scroll><table><tr>" : "<div class=scroll><table><tr><th>";
  for (std::size_t c = 0; c < header.size(); ++c) markup += fmt::format("<th{}>{}", sides[c], escaped(header[c], 40));
  for (std::size_t r = 0; r < rows.size(); ++r) {
    markup += pictures.empty() ? "\n<tr>" : "\n<tr><td>" + pictures[r].markup;
    for (std::size_t c = 0; c < header.size(); ++c)
      markup += fmt::format("<td{}>{}", sides[c], escaped(rows[r][c], 160));
  }
  return {markup + "</table></div>"};
}

Html table(const Listing& listing, std::size_t most_rows) {
  std::vector<TextRow> rows;
  for (const auto& cells : std::span(listing.rows).first(std::min(most_rows, listing.rows.size()))) {
    TextRow& row = rows.emplace_back();
    for (const Listing::Cell& cell : cells) {
      row.push_back(std::holds_alternative<double>(cell) ? number_text(std::get<double>(cell))
                                                         : std::get<std::string>(cell));
    }
  }
  return table(listing.header, rows);
}

bool is_picture(std::span<const std::size_t> shape) {
  return shape.size() == 2 || (shape.size() == 3 && shape[2] <= 4);
}

Html picture(MatrixView<const float> images, std::span<const std::size_t> shape, std::size_t columns,
             std::string_view about) {
  return {fmt::format(R"(<img alt="{}" src="data:image/png;base64,{}">)", escaped(about),
                      base64(png_sheet(images, shape, columns)))};
}

void Page::tile(std::string_view name, std::string_view value) {
  tiles_ += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", escaped(name), escaped(value));
}

void Page::tiles(const Figures& figures) {
  constexpr std::array<std::pair<const char*, const char*>, 8> kShown{{{"accuracy", "Accuracy"},
                                                                       {"auc", "AUC"},
                                                                       {"log_loss", "Log-loss"},
                                                                       {"rmse", "RMSE"},
                                                                       {"mae", "Mean absolute error"},
                                                                       {"r2", "R²"},
                                                                       {"log_likelihood", "Log-likelihood, nats a row"},
                                                                       {"standard_error", "Its standard error"}}};
  for (const auto& [key, name] : kShown) {
    const auto found = figures.find(key);
    if (found != figures.end())
      tile(name, found->first == "accuracy" ? percent_text(found->second) : number_text(found->second));
  }
}

void Page::remark(std::string_view text) { remarks_ += fmt::format("<p>{}</p>\n", escaped(text, 1000)); }

void Page::card(std::string_view title, std::string_view note, const Html& body, Width width) {
  cards_ += fmt::format("<section{}><h2>{}</h2><p>{}</p>\n{}</section>\n", width == Width::full ? " class=full" : "",
                        escaped(title), escaped(note), body.markup);
}

std::string Page::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style></head>
<body><header><h1>{0}</h1><p>{2}</p></header>
<dl>{3}</dl>
{4}<main>
{5}</main>
<footer>Written by spinet {6}.</footer></body></html>
)",
                     escaped(title_), kPageStyle, escaped(subtitle_), tiles_, remarks_, cards_, version());
}

}  // namespace spinet::report
