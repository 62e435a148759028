#include "cli/reports/html_report.hpp"

#include <fmt/format.h>

namespace sparsefit {
namespace {

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { max-width: 75rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem; margin-bottom: 0 }
.charts { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)) }
figure { margin: 0; max-width: 40rem }
figcaption { font-weight: 600 }
svg text { font-size: 12px; fill: currentColor }
.grid { stroke: #8884 }
.mark { stroke: currentColor; stroke-dasharray: 4 }
.series { stroke-width: 1.6 }
.series:hover { stroke-width: 4 }
ul { display: flex; flex-wrap: wrap; gap: 0 1rem; max-height: 6rem; overflow-y: auto; margin: 0; padding: 0; font-size: .85rem; list-style: none }
li i { display: inline-block; width: .7em; height: .7em; margin-right: .35em }
.table { overflow-x: auto; margin-top: 1.5rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #8884; text-align: left; white-space: nowrap }
)";

std::string draw_table(const Table& table) {
  std::string rows;
  for (const auto& row : table) {
    rows += "<tr>";
    for (const std::string& cell : row)
      rows += fmt::format("<{0}>{1}</{0}>", &row == table.data() ? "th" : "td", escape_html(cell));
    rows += "</tr>\n";
  }
  return fmt::format(R"(<div class="table"><table>{}</table></div>)", rows);
}

}  // namespace

std::string html_report(std::string_view title, std::string_view summary, const std::vector<Chart>& charts,
                        const std::vector<Table>& tables) {
  std::string figures;
  for (const Chart& chart : charts) figures += draw_chart(chart) + '\n';
  std::string listings;
  for (const Table& table : tables) listings += draw_table(table);
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title><style>{1}</style></head>
<body><h1>{0}</h1><p>{2}</p>
<div class="charts">{3}</div>
{4}</body></html>
)",
                     escape_html(title), kStyle, escape_html(summary), figures, listings);
}

}  // namespace sparsefit
