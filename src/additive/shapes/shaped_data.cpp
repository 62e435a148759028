#include "additive/shapes/shaped_data.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/rows/term_columns.hpp"
#include "model/label_models.hpp"
#include "runtime/parallel.hpp"
#include "terms/shapes/shape_term.hpp"

namespace sparsefit {
namespace {

/// What a data set's views point to, beside what those of the one that it was made from do.
struct DerivedArrays {
  Dataset origin;
  Buffer<std::uint64_t> ids = {}, counts = {};
  Buffer<std::uint32_t> columns_by_id = {}, dense_columns = {};
  Buffer<double> cells = {};
};

std::vector<TermColumns> copy_terms(const Dataset& data) {
  return {data.matrix.terms().begin(), data.matrix.terms().end()};
}

Dataset without_entries(const Dataset& plain, const Encoding& encoding, std::span<const std::uint64_t> ids) {
  const auto arrays = std::make_shared<DerivedArrays>(DerivedArrays{plain});
  arrays->counts.append(plain.features.counts);
  Dataset rest = plain;
  std::vector<std::uint32_t> emptied;
  for (const std::uint64_t id : ids) {
    const auto column = plain.features.column_of(id);
    if (!column) continue;
    emptied.push_back(*column);
    rest.total_nonzeros -= std::exchange(arrays->counts[*column], 0);
  }
  const OwnedBlocks own = arrange(plain.matrix, arrangement_of(encoding, plain, plain.matrix.terms(), emptied));
  rest.matrix = Design(own.blocks, own.storage, copy_terms(plain));
  rest.features.counts = arrays->counts;
  rest.storage = arrays;
  return rest;
}

/// Fills the features and the weights of a model with one fit.
void write_weights(const std::map<std::uint64_t, std::vector<double>>& rows, Model& model) {
  for (const auto& [id, row] : rows) {
    if (std::ranges::count(row, 0.0) == std::ssize(row)) continue;
    model.features.push_back(id);
    model.weights.append(row);
  }
}

}  // namespace

ShapedData::ShapedData(const Dataset& plain, std::shared_ptr<const Encoding> encoding, std::vector<Shape> shapes)
    : encoding_(std::move(encoding)),
      block_(std::make_shared<ShapeBlock>(std::move(shapes), plain.matrix.rows)),
      rest_(plain) {
  for (const Shape& shape : block_->shapes()) {
    if (!shape.across) replaced_.push_back(source_of(*encoding_, shape.along->axis)->begin + 1);
  }
  std::ranges::sort(replaced_);
  if (block_->size() > 0) rest_ = without_entries(plain, *encoding_, replaced_);
}

std::size_t ShapedData::term_of(std::size_t shape) const {
  return shape + static_cast<std::size_t>(std::ranges::count(encoding_->terms, false, &TableTerm::is_shape));
}

ShapedData ShapedData::with_pairs(std::span<const Shape> pairs) const {
  if (block_->size() == 0) return {rest_, encoding_, {pairs.begin(), pairs.end()}};
  std::vector<Shape> shapes(block_->shapes().begin(), block_->shapes().end());
  shapes.insert(shapes.end(), pairs.begin(), pairs.end());
  ShapedData grown = *this;
  grown.block_ = std::make_shared<ShapeBlock>(std::move(shapes), rest_.matrix.rows);
  return grown;
}

Dataset ShapedData::widened() const {
  const auto arrays = std::make_shared<DerivedArrays>(DerivedArrays{rest_});
  arrays->ids.append(rest_.features.ids);
  arrays->counts.append(rest_.features.counts);
  arrays->columns_by_id.append(rest_.features.columns_by_id);
  for (std::size_t at = 0; at < block_->size(); ++at) {
    arrays->columns_by_id.push_back(static_cast<std::uint32_t>(arrays->ids.size()));
    arrays->ids.push_back(kFirstFunctionId + at);
    arrays->counts.push_back(rest_.total_rows);
  }
  Dataset data = rest_;
  Blocks blocks = rest_.matrix;
  blocks.columns = blocks.sparse.columns = arrays->ids.size();
  data.matrix = rest_.matrix.with_blocks(blocks);
  data.features = {arrays->ids, arrays->counts, arrays->columns_by_id};
  data.range.include({-1, 1, 1});
  data.storage = arrays;
  return data;
}

Dataset ShapedData::banded() const {
  if (block_->size() == 0) return rest_;
  Dataset data = widened();
  data.matrix.computed = block_;
  data.total_nonzeros += block_->work();
  return data;
}

Dataset ShapedData::written_out(std::uint64_t memory) const {
  if (block_->size() == 0) return rest_;
  Dataset data = widened();
  Blocks blocks = data.matrix;
  const DenseBlock old = blocks.dense;
  const std::size_t width = old.width + block_->size();
  if (const std::uint64_t bytes = sizeof(double) * blocks.rows * width; bytes > memory / 2)
    throw InputError(
        fmt::format("{}: at a given penalty, the curves and pairs take {}, which is over half of the memory. Pass "
                    "‹learn_penalties›, which needs far less, or ask for fewer.",
                    data.name, format_bytes(bytes)));
  const auto arrays = std::make_shared<DerivedArrays>(DerivedArrays{data});
  std::vector<GramColumn> functions;
  for (std::size_t place = 0; place < old.width; ++place) arrays->dense_columns.push_back(old.column_at(place));
  for (std::uint32_t at = 0; at < block_->size(); ++at) {
    arrays->dense_columns.push_back(static_cast<std::uint32_t>(rest_.matrix.columns + at));
    functions.push_back({at});
  }
  const ShapeRowWriter write(*block_, functions);
  arrays->cells.resize(blocks.rows * width);
  parallel_pieces(blocks.rows, 256, arrays->cells.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      old.with_row(row, [&](const auto* cells) { std::copy_n(cells, old.width, &arrays->cells[row * width]); });
      write(row, &arrays->cells[row * width + old.width], 1);
    }
  });
  blocks.dense = {arrays->cells.data(), ValueType::doubles, width, width, 1, arrays->dense_columns.data()};
  blocks.dense_nonzeros += blocks.rows * block_->size();
  data.total_nonzeros += blocks.rows * block_->size();
  data.matrix = data.matrix.with_blocks(blocks);
  data.storage = arrays;
  return data;
}

/// No ramp may take away more than the prior's curve gains along it. The prior's line stays, since ramps can stand in.
void ShapedData::add_limits(std::size_t shape, FeatureRules& rules) const {
  const PlacedAxis& curve = *block_->shapes()[shape].along;
  const Term source = *source_of(*encoding_, curve.axis);
  for (std::uint64_t id = last_gap_of(source) + 1; id <= source.end; ++id)
    rules.limits.push_back({id, {0, 0}});  // cycles
  for (std::size_t f = 0; f < curve.basis.functions; ++f) {
    Interval limits{rules.prior ? -INFINITY : 0, INFINITY};
    for (std::size_t at = 1; rules.prior && at < curve.axis.size(); ++at) {
      const std::uint64_t id = encoding_->begin_of(term_of(shape)) + at;
      const double height = curve.basis.at(at)[f] - curve.basis.at(at - 1)[f];
      if (height != 0)
        limits.lower =
            larger(limits.lower, smaller((rules.prior->weight(id) - rules.prior->weight(id + 1)) / height, 0));
    }
    if (rules.prior && f == 0 && curve.basis.functions > 1) limits = {0, 0};
    rules.limits.emplace_back(kFirstFunctionId + block_->start_of(shape) + f, limits);
  }
}

FitOptions ShapedData::translate(FitOptions options) const {
  options.shapes = {};
  options.learns_penalties = false;
  if (block_->size() == 0) return options;
  FeatureRules& rules = options.rules;
  if (std::exchange(options.standardize, false))
    rules.standardized.assign(rest_.features.ids.begin(), rest_.features.ids.end());
  for (std::uint64_t id = encoding_->plain_features() + 1; id <= encoding_->levels.size(); ++id)
    rules.factors.emplace_back(id, kHoldingFactor);
  for (std::size_t shape = 0; shape < block_->shapes().size(); ++shape) {
    if (block_->shapes()[shape].along->axis.direction != 0) add_limits(shape, rules);
  }
  return options;
}

Model ShapedData::tabulate(const Model& fitted) const {
  Model model = fitted.copy();
  model.encoding = encoding_;
  if (block_->size() == 0) return model;
  if (encoding_->plain_features() == encoding_->levels.size()) {
    const auto grown = std::make_shared<Encoding>(*encoding_);
    for (const Shape& shape : block_->shapes()) append_shape(shape.axes(), *grown);
    model.encoding = grown;
  }
  model.trained_ids = {1, model.encoding->levels.size()};
  if (fitted.scheme != Scheme::single) {
    std::vector<Model> parts(fitted.outputs());
    for (std::size_t k = 0; k < parts.size(); ++k) parts[k] = tabulate(model_of_label(fitted, k));
    model.features.clear();
    model.sparse_weights.clear();
    join_label_models(parts, model);
    return model;
  }

  const std::size_t outputs = fitted.outputs();
  const auto kept = static_cast<std::size_t>(std::ranges::upper_bound(fitted.features, encoding_->plain_features()) -
                                             fitted.features.begin());
  std::map<std::uint64_t, std::vector<double>> at_knots;
  auto functions = Buffer<double>::zeros(block_->size() * outputs);
  for (std::size_t at = kept; at < fitted.features.size(); ++at) {
    const std::span row(&fitted.weights[at * outputs], outputs);
    const std::uint64_t id = fitted.features[at];
    if (id < kFirstFunctionId) at_knots[id].assign(row.begin(), row.end());
    if (id >= kFirstFunctionId) std::ranges::copy(row, &functions[(id - kFirstFunctionId) * outputs]);
  }
  for (std::size_t shape = 0, first_term = term_of(0); shape < block_->shapes().size(); ++shape) {
    for (std::size_t k = 0; k < outputs; ++k) {
      for (std::uint64_t id = model.encoding->begin_of(first_term + shape);
           const double value : block_->tabulate(shape, &functions[block_->start_of(shape) * outputs + k], outputs))
        at_knots.try_emplace(at_knots.end(), ++id, outputs)->second[k] += value;
    }
  }
  model.features.resize(kept);
  model.weights.resize(kept * outputs);
  write_weights(at_knots, model);
  if (!model.null_weights.empty()) model.null_weights.resize(kept);
  while (!model.null_weights.empty() && model.null_weights.size() < model.features.size())
    model.null_weights.push_back(0);
  return model;
}

}  // namespace sparsefit
