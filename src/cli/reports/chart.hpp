#pragma once

#include <string>
#include <vector>

namespace sparsefit {

struct Axis {
  std::string label;
  bool is_log = false;
  bool is_date = false;                  ///< its values are days since 1970
  std::vector<std::string> places = {};  ///< if given, the names of the values 0, 1, 2 and so on
};

struct Series {
  struct Point {
    double x, y;
    double error = 0;  ///< half the height of a band
  };
  std::string name;
  std::vector<Point> points;
  bool is_scatter = false;
};

/// A dashed line at some x.
struct Mark {
  double x;
  std::string name;
};

struct Chart {
  std::string title;
  Axis x, y;
  std::vector<Series> series = {};
  std::vector<Mark> marks = {};
  std::vector<Series::Point> guide = {};   ///< the ends of a dashed line to compare with
  std::vector<Series::Point> spread = {};  ///< shares of the rows at or near some x, drawn as bars at the foot
  std::vector<double> cells = {};          ///< a heat map over the places of both axes, with x running fastest
  bool joins_places = false;               ///< by lines; otherwise each has a dot, with a bar for its error
};

std::string escape_html(std::string_view text);

/// A <figure> with inline SVG and a legend. Points that an axis cannot show are left out.
std::string draw_chart(const Chart& chart);

}  // namespace sparsefit
