#include "io/rows/term_columns.hpp"

#include "design/paging.hpp"
#include "terms/term.hpp"

namespace sparsefit {
namespace {

std::vector<TermColumns> columns_of_terms(const Encoding& encoding, const FeatureSet& features) {
  std::vector<TermColumns> parts;
  std::optional<std::string_view> last_field;
  const std::span<const std::uint32_t> columns = features.columns_by_id;
  for (std::size_t at = 0, term = 0; at < columns.size(); ++at) {
    const std::uint64_t id = features.ids[columns[at]];
    if (id == 0 || id > encoding.levels.size()) return {};
    while (id > encoding.terms[term].end) ++term;
    const auto field = Term(encoding, term).rules().field_of(encoding.levels[id - 1]);
    if (parts.empty() || parts.back().term != term || field != last_field)
      parts.push_back({term, columns.subspan(at, 0), field.has_value()});
    parts.back().columns = {parts.back().columns.data(), parts.back().columns.size() + 1};
    last_field = field;
  }
  return parts;
}

}  // namespace

Arrangement arrangement_of(const Encoding& encoding, const Dataset& data, std::span<const TermColumns> terms,
                           std::vector<std::uint32_t> emptied) {
  Arrangement arrangement{{}, std::max(data.matrix.value_type(), ValueType::floats), {}, false, std::move(emptied)};
  std::ranges::sort(arrangement.emptied);
  for (const TermColumns& part : terms) {
    const Term term(encoding, part.term);
    std::uint64_t entries = 0;
    for (const std::uint32_t column : part.columns) entries += data.features.counts[column];
    const bool has_ones = term.kind == TermKind::date || term.rules().count_with_units(term) == 0;
    if (part.is_field && has_ones && entries == data.total_rows) {
      arrangement.bands.push_back(part.columns);
      continue;
    }
    for (const std::uint32_t column : part.columns) {
      if (std::ranges::binary_search(arrangement.emptied, column)) continue;
      if (2 * data.features.counts[column] >= data.total_rows) {
        arrangement.dense.push_back(column);
      } else {
        arrangement.leaves_rest = true;
      }
    }
  }
  arrangement.leaves_rest = arrangement.leaves_rest || (arrangement.dense.empty() && arrangement.bands.empty());
  return arrangement;
}

bool arrange_by_terms(const ReadOptions& options, Dataset& data) {
  if (!options.table.encoding || !options.is_for_fit) return false;
  std::vector<TermColumns> terms = columns_of_terms(*options.table.encoding, data.features);
  const Arrangement arrangement = arrangement_of(*options.table.encoding, data, terms);
  std::uint64_t rest = data.total_nonzeros - arrangement.bands.size() * data.total_rows;
  for (const std::uint32_t column : arrangement.dense) rest -= data.features.counts[column];
  // The methods that need sparse rows copy them back.
  const bool lacks_room = data.matrix.paged != 0 ||
                          2 * data.matrix.bytes() + kWorkingBytesPerRow * data.matrix.rows > options.memory / 8 * 7;
  const bool is_arranged = data.total_nonzeros > kMostCompensatedWork && 4 * rest <= data.total_nonzeros &&
                           !options.cluster->any(lacks_room);
  const auto finished = [&](std::size_t begin, std::size_t end) { discard_rows(data.matrix.sparse, begin, end); };
  const OwnedBlocks own = is_arranged ? arrange(data.matrix, arrangement, finished) : OwnedBlocks{data.matrix, {}};
  data.matrix = Design(own.blocks, own.storage, std::move(terms));
  return is_arranged;
}

}  // namespace sparsefit
