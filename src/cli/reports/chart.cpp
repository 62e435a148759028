#include "cli/reports/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace sparsefit {
namespace {

constexpr double kLeft = 62;
constexpr double kRight = 440;
constexpr double kTop = 10;
constexpr double kBottom = 260;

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

std::string draw_axes(const Chart& chart, const Scale& x, const Scale& y) {
  std::string svg;
  for (const double tick : x.ticks()) {
    svg += fmt::format(
        R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4:.4g}</text>)",
        x(tick), kTop, kBottom, kBottom + 16, tick);
  }
  for (const double tick : y.ticks()) {
    svg += fmt::format(
        R"(<path class="grid" d="M{1} {0:.1f}H{2}"/><text x="{3}" y="{0:.1f}" dy="4" text-anchor="end">{4:.4g}</text>)",
        y(tick), kLeft, kRight, kLeft - 5, tick);
  }
  if (chart.guide.size() == 2) {
    svg += fmt::format(R"(<path class="mark" opacity=".5" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", x(chart.guide[0].x),
                       y(chart.guide[0].y), x(chart.guide[1].x), y(chart.guide[1].y));
  }
  if (chart.marked_x)
    svg += fmt::format(R"(<path class="mark" d="M{:.1f} {}V{}"/>)", x(*chart.marked_x), kTop, kBottom);
  return svg +
         fmt::format(
             R"svg(<text x="250" y="295" text-anchor="middle">{}</text><text transform="rotate(-90)" x="-135" y="11" text-anchor="middle">{}</text>)svg",
             escape_html(chart.x.label), escape_html(chart.y.label));
}

std::string draw_series(const Series& series, const std::string& paint, const Scale& x, const Scale& y) {
  std::string line;
  std::string band;
  std::string dots;
  for (const auto& [at, value, error] : series.points) {
    if (series.is_scatter) {
      dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="1.8" opacity=".4"/>)", x(at), y(value));
      continue;
    }
    line += fmt::format("{:.1f},{:.1f} ", x(at), y(value));
    if (error > 0 && series.points.size() == 1)
      dots += fmt::format(R"(<path stroke="{}" d="M{:.1f} {:.1f}V{:.1f}"/>)", paint, x(at), y(value + error),
                          y(value - error));
    if (error > 0)
      band = fmt::format("{0:.1f},{1:.1f} {2}{0:.1f},{3:.1f} ", x(at), y(value + error), band, y(value - error));
    if (series.points.size() <= 15 || &at == &series.points.back().x)
      dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.2"/>)", x(at), y(value));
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
  Scale x(chart.x.is_log, kLeft, kRight);
  Scale y(chart.y.is_log, kBottom, kTop);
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
  x.add_margins();
  y.add_margins();
  std::string svg = draw_axes(chart, x, y);
  std::string legend;
  for (std::size_t index = 0; index < shown.size(); ++index) {
    svg += draw_series(shown[index], colour(index), x, y);
    legend += fmt::format(R"(<li><i style="background:{}"></i>{}</li>)", colour(index), escape_html(shown[index].name));
  }
  return fmt::format(
      R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 456 302" role="img" aria-label="{0}">{1}</svg><ul>{2}</ul></figure>)",
      escape_html(chart.title), svg, legend);
}

}  // namespace sparsefit
