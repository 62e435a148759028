#include "additive/learning/parts.hpp"

#include <numeric>

#include "terms/term.hpp"

namespace sparsefit {

std::vector<Part> find_parts(const Problem& problem, const ShapedData& shaped) {
  std::vector<Part> parts;
  const auto add = [&](std::size_t term, std::string_view name, PartKind kind, const auto& columns) {
    Part part{{term, std::string(name)}, kind};
    std::ranges::copy_if(columns, std::back_inserter(part.columns), [&](std::uint32_t column) {
      const double factor = problem.rules().factors(column).l2;
      return factor > 0 && factor < kHoldingFactor && problem.square(column) > 0;
    });
    if (!part.columns.empty() || kind == PartKind::grid) parts.push_back(std::move(part));
  };
  const auto run_of = [](std::size_t begin, std::size_t end) {
    return std::views::iota(static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end));
  };
  const Dataset& data = problem.data();
  if (shaped.encoding() == nullptr) add(0, "features", PartKind::words, run_of(0, problem.features()));

  for (const TermColumns& own : data.matrix.terms()) {
    const Term term(*shaped.encoding(), own.term);
    const std::uint64_t first_id = data.features.ids[own.columns[0]];
    const std::string_view field = term.rules().field_of(term.encoding.levels[first_id - 1]).value_or("");
    const bool has_values = term.kind == TermKind::number || term.kind == TermKind::date;
    const std::size_t lines = has_values && first_id == term.begin + 1 ? 1 : 0;
    add(own.term, "line", PartKind::line, own.columns.first(lines));
    if (own.is_field || has_values) {
      add(own.term, field.empty() ? "levels" : field.substr(1), PartKind::levels, own.columns.subspan(lines));
    } else {
      add(own.term, "features", PartKind::words, own.columns);
    }
  }

  const ShapeBlock& block = shaped.block();
  for (std::size_t shape = 0, first = problem.features() - block.size(); shape < block.shapes().size(); ++shape) {
    const std::size_t term = shaped.term_of(shape);
    const std::size_t begin = first + block.start_of(shape);
    const std::size_t end = first + block.start_of(shape + 1);
    if (block.shapes()[shape].across) {
      add(term, "grid", PartKind::grid, run_of(begin, end));
      continue;
    }
    const std::size_t bends = begin + block.shapes()[shape].along->basis.lines;
    add(term, "line", PartKind::line, run_of(begin, bends));
    add(term, "bends", PartKind::bends, run_of(bends, end));
  }
  return parts;
}

Buffer<double> column_penalties(const Problem& problem, std::span<const Part> parts) {
  auto penalties = Buffer<double>::zeros(problem.features() + 1);
  for (std::size_t column = 0; column < problem.features(); ++column)
    penalties[column] = std::pow(problem.ridge_unit(column), 2);
  for (const Part& part : parts) {
    for (const std::uint32_t column : part.columns) penalties[column] *= part.penalty;
  }
  return penalties;
}

FitOptions with_penalties(FitOptions options, const Problem& problem, std::span<const Part> parts) {
  options.penalty = {.l1 = 0, .l2 = 1};
  // One penalty for all needs no factors, which some solvers pay for.
  if (parts.size() == 1 && options.rules.factors.empty()) {
    options.penalty.l2 = parts[0].penalty;
    return options;
  }
  for (const Part& part : parts) {
    for (const std::uint32_t column : part.columns)
      options.rules.factors.emplace_back(problem.data().features.ids[column],
                                         part.penalty * problem.rules().factors(column).l2);
  }
  return options;
}

}  // namespace sparsefit
