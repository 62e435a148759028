#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sparsefit {

/// What a node computes for a row. Each gives a number, which may be missing. Its operands are a, b and c.
enum class NodeKind : std::uint8_t {
  constant,
  number,  ///< the column's cell; missing if it is no plain number
  time,    ///< the same for a date, in seconds since 1970
  blank,   ///< 0 if the column's cell is empty or, in lower case, among the `loose` spellings; else missing
  match,   ///< the place that the `exact` or else the `loose` spellings give the column's cell, or else `constant`
  find,    ///< the place of the whole number a among the ascending `numbers`, or else their count
  rank,    ///< how many of the ascending `numbers` are at most a
  pick,    ///< numbers[a]
  except,  ///< a, or missing if it is among the `numbers`
  fill,    ///< a, or b if that is missing
  choose,  ///< b if a is missing, and else c
  clamp,   ///< a, kept between the two `numbers`
  add,
  subtract,
  multiply,
  divide,
  remainder,  ///< of whole numbers that are not negative
  floor,
  log,
};

std::string_view name_of(NodeKind kind);

/// Gives the place of a cell's text.
using Spellings = std::map<std::string, std::size_t>;

/// A row's features as a formula of its cells. Terms write it and exporters read it, so neither knows the other.
class Expression {
 public:
  /// A place in `nodes`.
  using Value = std::size_t;

  struct Node {
    NodeKind kind = NodeKind::constant;
    std::vector<Value> operands = {};  ///< earlier nodes
    std::vector<double> numbers = {};
    double constant = 0;
    std::optional<std::string> column = {};
    Spellings exact = {};
    Spellings loose = {};  ///< with their ASCII letters in lower case; a format may do without them in a match
  };

  /// In each row, the feature ids[place] has the value `factor`.
  struct Part {
    static constexpr std::uint64_t kNoFeature = UINT64_MAX;

    std::optional<Value> place;   ///< 0 without one; never missing unless the factor is
    std::optional<Value> factor;  ///< 1 without one
    std::vector<std::uint64_t> ids;
  };

  Value add(Node node);
  Value constant(double number) { return add({.constant = number}); }
  Value apply(NodeKind kind, std::vector<Value> operands, std::vector<double> numbers = {});
  /// With a constant as the second operand.
  Value with(NodeKind kind, Value first, double second) { return apply(kind, {first, constant(second)}); }
  Value read(NodeKind kind, const std::string& column) { return add({.kind = kind, .column = column}); }

  /// Adds a part for the ids after `begin` up to `end`. The place after theirs has no feature.
  void add_levels(Value place, std::size_t begin, std::size_t end);
  /// Null if no part has that feature.
  [[nodiscard]] const Part* part_with(std::uint64_t id) const;

  std::vector<Node> nodes;
  std::vector<Part> parts;
  std::optional<Value> offset;  ///< is added to every margin
};

}  // namespace sparsefit
