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

bool arrange_by_terms(const ReadOptions& options, Dataset& data) {
  if (!options.table.encoding || !options.is_for_fit) return false;
  const Encoding& encoding = *options.table.encoding;
  std::vector<TermColumns> terms = columns_of_terms(encoding, data.features);
  Arrangement arrangement{{}, std::max(data.matrix.value_type(), ValueType::floats)};
  std::uint64_t rest = data.total_nonzeros;
  for (const TermColumns& part : terms) {
    const Term term(encoding, part.term);
    std::uint64_t entries = 0;
    for (const std::uint32_t column : part.columns) entries += data.features.counts[column];
    const bool has_ones = term.kind == TermKind::date || term.rules().count_with_units(term) == 0;
    if (part.is_field && has_ones && entries == data.total_rows) {
      arrangement.bands.push_back(part.columns);
      rest -= entries;
      continue;
    }
    for (const std::uint32_t column : part.columns) {
      if (2 * data.features.counts[column] < data.total_rows) continue;
      arrangement.dense.push_back(column);
      rest -= data.features.counts[column];
    }
  }
  arrangement.leaves_rest = rest > 0;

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
