#include "cli/reports/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/portable.hpp"
#include "base/text.hpp"
#include "cells/cell.hpp"
#include "cells/date_cell.hpp"

namespace sparsefit {
namespace {

constexpr double kLeft = 62;
constexpr double kRight = 440;
constexpr double kTop = 10;
constexpr double kBottom = 260;
/// Named places need room for their names, which are cut to so many characters.
constexpr double kNamedLeft = 100;
constexpr double kNamedBottom = 222;
constexpr std::size_t kLongestPlace = 13;
constexpr std::size_t kMostNamedPlaces = 24;
constexpr double kSpreadHeight = 45;
constexpr std::size_t kSpreadBins = 40;

class Scale {
 public:
  Scale(bool is_log, double from, double to) : is_log_(is_log), from_(from), to_(to) {}

  [[nodiscard]] bool shows(double value) const { return std::isfinite(transform(value)); }
  void include(double value) {
    low_ = std::min(low_, transform(value));
    high_ = std::max(high_, transform(value));
  }
  void add_margins() {
    if (low_ > high_) low_ = high_ = 0;
    const double margin =
        high_ - low_ > 1e-9 * std::fabs(high_) ? 0.04 * (high_ - low_) : std::max(0.5, 0.1 * std::fabs(high_));
    low_ -= margin;
    high_ += margin;
  }
  [[nodiscard]] double start() const { return from_; }
  double operator()(double value) const { return from_ + (to_ - from_) * (transform(value) - low_) / (high_ - low_); }

  /// Up to about six round values.
  [[nodiscard]] std::vector<double> ticks() const {
    if (is_log_ && high_ - low_ >= 0.7 && high_ - low_ < 2) return ticks_within_decades();
    const bool by_decades = is_log_ && high_ - low_ >= 2;
    const bool unwraps = is_log_ && !by_decades;
    const double low = unwraps ? std::pow(10, low_) : low_;
    const double high = unwraps ? std::pow(10, high_) : high_;
    double step = std::pow(10, std::floor(std::log10((high - low) / 6)));
    for (const double factor : {2.0, 2.5, 2.0}) step *= (high - low) / step > (unwraps ? 4 : 6) ? factor : 1;
    if (by_decades) step = std::ceil((high - low) / 6);
    std::vector<double> values;
    for (auto count = static_cast<long long>(std::ceil(low / step)); static_cast<double>(count) * step <= high;
         ++count) {
      const double tick = static_cast<double>(count) * step;
      values.push_back(by_decades ? std::pow(10, tick) : tick);
    }
    return values;
  }

 private:
  [[nodiscard]] std::vector<double> ticks_within_decades() const {
    std::vector<double> values;
    for (auto decade = static_cast<int>(std::floor(low_)); decade < high_; ++decade) {
      for (const double digit : {1, 2, 5}) values.push_back(digit * std::pow(10, decade));
    }
    std::erase_if(values, [&](double value) { return transform(value) < low_ || transform(value) > high_; });
    return values;
  }
  [[nodiscard]] double transform(double value) const { return is_log_ ? std::log10(value) : value; }

  bool is_log_;
  double from_, to_;
  double low_ = INFINITY;
  double high_ = -INFINITY;
};

/// Hues a golden angle apart stay distinct however many there are.
std::string colour(std::size_t index) {
  return fmt::format("hsl({},70%,{}%)", (215 + index * 137) % 360, 42 + index / 8 % 3 * 9);
}

std::string shortened(const std::string& name) {
  std::size_t end = 0;
  for (std::size_t characters = 0; end < name.size(); ++end) {
    if ((name[end] & 0xC0) != 0x80 && characters++ == kLongestPlace) break;
  }
  return name.substr(0, end) + (end < name.size() ? "…" : "");
}

/// The values with their texts.
std::vector<std::pair<double, std::string>> ticks_of(const Axis& axis, const Scale& scale, std::size_t most_places) {
  std::vector<std::pair<double, std::string>> ticks;
  for (std::size_t at = 0; at < axis.places.size(); at += divide_up(axis.places.size(), most_places))
    ticks.emplace_back(at, escape_html(shortened(axis.places[at])));
  for (const double tick : axis.places.empty() ? scale.ticks() : std::vector<double>()) {
    const bool is_date = axis.is_date && is_in_calendar(tick * kSecondsPerDay);
    ticks.emplace_back(
        tick, is_date ? spell_date(std::round(tick * kSecondsPerDay)).substr(0, tick == std::floor(tick) ? 10 : 16)
                      : fmt::format("{:.{}g}", tick, std::fabs(tick) >= 1 && std::fabs(tick) < 1e6 ? 6 : 4));
  }
  return ticks;
}

/// Red for above 0 and blue for below, as strong as the value is beside the largest.
std::string draw_cells(const Chart& chart, const Scale& x, const Scale& y, std::string& legend) {
  double top = kTiniest;
  for (const double value : chart.cells) top = std::max(top, std::fabs(value));
  const auto paint = [](double sign) { return sign > 0 ? "#d33" : "#26c"; };
  std::string svg;
  for (std::size_t at = 0; at < chart.cells.size(); ++at) {
    const auto [row, column] = std::pair(at / chart.x.places.size(), at % chart.x.places.size());
    svg += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" opacity="{:.2f}"><title>{:.3g}</title></rect>)",
        x(static_cast<double>(column) - 0.5), y(static_cast<double>(row) + 0.5), x(1) - x(0), y(0) - y(1),
        paint(chart.cells[at]), std::fabs(chart.cells[at]) / top, chart.cells[at]);
  }
  for (const double sign : {-1, 1})
    legend += fmt::format(R"(<li><i style="background:{}"></i>{:+.2g}</li>)", paint(sign), sign * top);
  return svg;
}

/// A bar per named place. Otherwise a histogram, in which each share is spread halfway to its neighbours.
std::string draw_spread(const Chart& chart, const Scale& x, double bottom) {
  const auto& points = chart.spread;
  const bool has_places = !chart.x.places.empty();
  std::vector<double> bars(has_places ? points.size() : std::min(kSpreadBins, 2 * points.size()));
  const double low = has_places ? -0.5 : points.front().x;
  const double width = has_places ? 1 : (points.back().x - low) / static_cast<double>(bars.size());
  for (std::size_t at = 0; at < points.size() && width > 0; ++at) {
    // In bins. A share at an end reaches as far outwards as inwards.
    const double centre = (points[at].x - low) / width;
    const auto reach = [&](std::size_t side, std::size_t other) {
      return has_places ? 0.5 : std::fabs(points[side < points.size() ? side : other].x - points[at].x) / width / 2;
    };
    const double from = centre - reach(at - 1, at + 1);
    const double to = centre + reach(at + 1, at - 1);
    for (double bin = 0; double& bar : bars) {
      bar += points[at].y * std::max(std::min(to, bin + 1) - std::max(from, bin), 0.0) / (to - from);
      ++bin;
    }
  }
  std::string path;
  for (double top = std::ranges::max(bars) + kTiniest, at = low; const double bar : bars) {
    path += fmt::format("M{:.1f} {}v{:.1f}H{:.1f}V{}z", x(at + 0.08 * width), bottom, -kSpreadHeight * bar / top,
                        x(at + 0.92 * width), bottom);
    at += width;
  }
  return fmt::format(R"(<path fill="#8885" d="{}"/>)", path);
}

std::string draw_axes(const Chart& chart, const Scale& x, const Scale& y) {
  const auto [left, bottom] = std::pair(x.start(), y.start());
  const bool has_grid = chart.cells.empty();
  std::string svg;
  for (const auto& [tick, text] : ticks_of(chart.x, x, kMostNamedPlaces)) {
    if (has_grid) svg += fmt::format(R"(<path class="grid" d="M{:.1f} {}V{}"/>)", x(tick), kTop, bottom);
    svg += chart.x.places.empty()
               ? fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(tick), bottom + 16, text)
               : fmt::format(R"svg(<text transform="translate({:.1f} {})rotate(-40)" text-anchor="end">{}</text>)svg",
                             x(tick) + 3, bottom + 11, text);
  }
  for (const auto& [tick, text] : ticks_of(chart.y, y, kMostNamedPlaces * 3 / 4)) {
    if (has_grid) svg += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", left, y(tick), kRight);
    svg += fmt::format(R"(<text x="{}" y="{:.1f}" dy="4" text-anchor="end">{}</text>)", left - 5, y(tick), text);
  }
  if (!chart.spread.empty()) svg += draw_spread(chart, x, bottom);
  if (chart.guide.size() == 2) {
    svg += fmt::format(R"(<path class="mark" opacity=".5" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", x(chart.guide[0].x),
                       y(chart.guide[0].y), x(chart.guide[1].x), y(chart.guide[1].y));
  }
  for (double height = kTop; const auto& [at, name] : chart.marks) {
    const bool is_on_left = x(at) > (left + kRight) / 2;
    svg += fmt::format(R"(<path class="mark" d="M{:.1f} {}V{}"/><text x="{:.1f}" y="{}" text-anchor="{}">{}</text>)",
                       x(at), kTop, bottom, x(at) + (is_on_left ? -4 : 4), height += 14, is_on_left ? "end" : "start",
                       escape_html(name));
  }
  return svg +
         fmt::format(
             R"svg(<text x="250" y="295" text-anchor="middle">{}</text><text transform="rotate(-90)" x="-135" y="11" text-anchor="middle">{}</text>)svg",
             escape_html(chart.x.label), escape_html(chart.y.label));
}

std::string draw_series(const Series& series, const std::string& paint, const Scale& x, const Scale& y,
                        bool is_joined) {
  std::string line;
  std::string band;
  std::string dots;
  for (const auto& [at, value, error] : series.points) {
    if (series.is_scatter) {
      dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="1.8" opacity=".4"/>)", x(at), y(value));
      continue;
    }
    if (is_joined) line += fmt::format("{:.1f},{:.1f} ", x(at), y(value));
    if (error > 0 && (series.points.size() == 1 || !is_joined))
      dots += fmt::format(R"(<path stroke="{}" d="M{:.1f} {:.1f}V{:.1f}"/>)", paint, x(at), y(value + error),
                          y(value - error));
    if (error > 0 && is_joined)
      band = fmt::format("{0:.1f},{1:.1f} {2}{0:.1f},{3:.1f} ", x(at), y(value + error), band, y(value - error));
    if (series.points.size() <= 15 || !is_joined || &at == &series.points.back().x)
      dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}"/>)", x(at), y(value), is_joined ? 2.2 : 3.5);
  }
  return fmt::format(
      R"(<g class="series" fill="{0}"><title>{1}</title><polygon opacity=".2" points="{2}"/><polyline fill="none" stroke="{0}" points="{3}"/>{4}</g>)",
      paint, escape_html(series.name), band, line, dots);
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    const bool is_markup = letter == '&' || letter == '<' || letter == '>' || letter == '"' || letter == '\'';
    escaped += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return escaped;
}

std::string draw_chart(const Chart& chart) {
  Scale x(chart.x.is_log, chart.y.places.empty() ? kLeft : kNamedLeft, kRight);
  Scale y(chart.y.is_log, chart.x.places.empty() ? kBottom : kNamedBottom, kTop);
  std::vector<Series> shown = chart.series;
  for (Series& series : shown) {
    std::erase_if(series.points, [&](const auto& point) { return !x.shows(point.x) || !y.shows(point.y); });
    for (const auto& [at, value, error] : series.points) {
      x.include(at);
      y.include(value - error);
      y.include(value + error);
    }
  }
  for (const Series::Point& point : chart.guide) {
    x.include(point.x);
    y.include(point.y);
  }
  for (const auto& [scale, axis] : {std::pair(&x, &chart.x), {&y, &chart.y}}) {
    if (axis->places.empty()) continue;
    scale->include(-0.5);
    scale->include(static_cast<double>(axis->places.size()) - 0.5);
  }
  x.add_margins();
  y.add_margins();
  std::string svg = draw_axes(chart, x, y);
  std::string legend;
  if (!chart.cells.empty()) svg += draw_cells(chart, x, y, legend);
  for (std::size_t index = 0; index < shown.size(); ++index) {
    svg += draw_series(shown[index], colour(index), x, y, chart.x.places.empty() || chart.joins_places);
    if (shown[index].name.empty()) continue;
    legend += fmt::format(R"(<li><i style="background:{}"></i>{}</li>)", colour(index), escape_html(shown[index].name));
  }
  return fmt::format(
      R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 456 302" role="img" aria-label="{0}">{1}</svg><ul>{2}</ul></figure>)",
      escape_html(chart.title), svg, legend);
}

}  // namespace sparsefit
