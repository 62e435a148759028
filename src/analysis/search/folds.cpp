#include "analysis/search/folds.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "analysis/search/group_dealer.hpp"
#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "io/rows/row_numbers.hpp"

namespace sparsefit {
namespace {

constexpr std::size_t kDefaultFolds = 5;
constexpr std::uint64_t kFoldStream = 0xF01D;
constexpr std::uint64_t kHoldoutStream = 0x401D;

class Splitter {
 public:
  Splitter(const Dataset& data, const SplitOptions& options, const Loss& loss, std::uint64_t stream, Observer& observer)
      : data_(data),
        options_(options),
        observer_(observer),
        by_class_(traits_of(loss).is_classifier() && !data.is_multilabel() && !data.label_set.distinct.empty() &&
                  !data.label_set.are_shares),
        random_(random_stream(options.seed, stream)),
        strata_(by_class_ ? data.label_set.distinct.size() : 1) {
    for (std::size_t row = 0; row < data.matrix.rows; ++row) {
      if (data.weight(row) == 0) continue;
      strata_[by_class_ ? data.label_set.index_of(data.labels[row]) : 0].push_back(row);
      ++weighted_rows_;
    }
  }

  Folds folds() {
    if (!options_.fold_file.empty()) return checked(from_file());
    if (options_.split == Split::time) {
      const std::vector<std::uint64_t> cuts = cuts_in_time();
      std::vector<std::uint64_t> starts(
          fold_count(cuts.size(), cuts.size() + 1, data_.groups.empty() ? "row" : "block"));
      for (std::size_t fold = 0; fold < starts.size(); ++fold)
        starts[fold] = divide_up((fold + 1) * weighted_rows_, starts.size() + 1);
      return checked(in_time(starts, cuts));
    }
    if (!keeps_groups()) {
      const std::size_t count = fold_count(weighted_rows_, weighted_rows_, "row");
      return checked({dealt(count), count});
    }
    const std::size_t groups = enough_groups();
    const std::size_t count = fold_count(groups, groups, "group");
    return checked({deal_groups(data_, by_class_, std::vector(count, 1.0), random_), count});
  }

  /// The rows to hold out are fold 0.
  Folds holdout(double share) {
    if (options_.split == Split::time)
      return checked(in_time({weighted_rows_ - share_of(weighted_rows_, share)}, cuts_in_time()));
    if (!keeps_groups()) return checked({drawn(share), 1});
    enough_groups();
    Buffer<std::int16_t> parts = deal_groups(data_, by_class_, std::array{1 - share, share}, random_);
    for (std::int16_t& part : parts) --part;
    return checked({std::move(parts), 1});
  }

 private:
  static std::uint64_t share_of(std::uint64_t rows, double share) {
    return static_cast<std::uint64_t>(std::llround(share * static_cast<double>(rows)));
  }

  /// --folds, of which the data allows `most`, since it has so many `units`.
  [[nodiscard]] std::size_t fold_count(std::size_t most, std::size_t units, std::string_view unit) const {
    const std::size_t wanted = options_.folds.value_or(kDefaultFolds);
    if (wanted <= most) return wanted;
    const std::string cause = fmt::format("{} has only {}", data_.name, counted(units, unit));
    if (most < 2 || options_.folds) {
      throw InputError(fmt::format("{}, too few for {} folds. {} {}s.", cause, wanted,
                                   most >= 2 ? fmt::format("Lower ‹folds› to {}, or add", most) : "Add", unit));
    }
    observer_.note(fmt::format("{}, so there are {} folds", cause, most));
    return most;
  }

  [[nodiscard]] std::vector<std::uint64_t> cuts_in_time() const {
    std::vector<std::uint64_t> cuts = cuts_between_groups(data_);
    if (!cuts.empty() || data_.groups.empty()) return cuts;
    throw InputError(
        data_.name +
        ": every cut in time would part a group. Sort the rows by group, or pass ‹split› group, or take the "
        "groups away: for a table, with ‹ignore› in place of ‹group_column›.");
  }

  /// Each fold starts at the cut that is nearest to its wish. Both count the rows with a weight.
  [[nodiscard]] Folds in_time(std::vector<std::uint64_t> starts, std::span<const std::uint64_t> cuts) const {
    for (std::size_t fold = 0; fold < starts.size() && !data_.groups.empty(); ++fold) {
      const auto choices = cuts.first(cuts.size() - (starts.size() - 1 - fold));  // each later fold needs a cut
      auto at = static_cast<std::size_t>(std::ranges::lower_bound(choices, starts[fold]) - choices.begin());
      if (at == choices.size() || (at > 0 && starts[fold] - cuts[at - 1] < cuts[at] - starts[fold])) --at;
      starts[fold] = cuts[at];
      cuts = cuts.subspan(at + 1);
    }
    Buffer<std::int16_t> of_row(data_.matrix.rows, -1);
    for (std::uint64_t row = 0, rank = 0; row < of_row.size() && weighted_rows_ > 0; ++row) {
      of_row[row] = static_cast<std::int16_t>(std::ranges::upper_bound(starts, std::min(rank, weighted_rows_ - 1)) -
                                              starts.begin() - 1);
      rank += data_.weight(row) > 0 ? 1 : 0;
    }
    return {std::move(of_row), starts.size(), true};
  }

  /// Shuffled, then dealt class by class, so that every fold gets its share of each.
  Buffer<std::int16_t> dealt(std::size_t folds) {
    auto of_row = Buffer<std::int16_t>::zeros(data_.matrix.rows);
    std::size_t count = 0;
    for (std::vector<std::uint64_t>& rows : strata_) {
      shuffle(std::span(rows), random_);
      for (const std::uint64_t row : rows) of_row[row] = static_cast<std::int16_t>(count++ % folds);
    }
    return of_row;
  }

  /// The share of each class, but never its last row.
  Buffer<std::int16_t> drawn(double share) {
    Buffer<std::int16_t> of_row(data_.matrix.rows, -1);
    std::uint64_t seen = 0;
    std::uint64_t taken = 0;
    for (std::vector<std::uint64_t>& rows : strata_) {
      shuffle(std::span(rows), random_);
      const std::uint64_t due = share_of(seen += rows.size(), share);
      for (std::size_t at = 0; at + 1 < rows.size() && taken < due; ++at, ++taken) of_row[rows[at]] = 0;
    }
    return of_row;
  }

  [[nodiscard]] bool keeps_groups() const {
    if (options_.split == Split::group && data_.groups.empty())
      throw InputError(data_.name + ": ‹split› group needs groups. Give the rows a qid, or pass ‹group_column›.");
    return options_.split != Split::random && !data_.groups.empty();
  }

  std::size_t enough_groups() {
    const std::size_t groups = count_groups(data_);
    if (groups >= 2) return groups;
    throw InputError(data_.name +
                     ": all rows are in one group, so none can be held out whole. Add groups, or pass ‹split› random.");
  }

  void check_groups_are_whole(const Folds& folds) const {
    std::unordered_map<std::uint64_t, std::size_t> first_rows;
    for (std::size_t row = 0; row < data_.groups.size(); ++row) {
      if (data_.weight(row) == 0 || data_.groups[row] == kNoGroup) continue;
      const std::size_t first = first_rows.emplace(data_.groups[row], row).first->second;
      if (folds.of_row[first] == folds.of_row[row]) continue;
      throw InputError(
          fmt::format("{}: the rows {} and {} are in one group, but in different folds. Change the file, or pass "
                      "‹split› random to allow that.",
                      printable(options_.fold_file), first + 1, row + 1));
    }
  }

  Folds from_file() {
    Folds folds{read_folds(options_.fold_file, data_)};
    // Numbers that no row has are skipped, so that folds may count from 1.
    std::vector<std::int16_t> numbers(folds.of_row.begin(), folds.of_row.end());
    std::erase(numbers, -1);
    std::ranges::sort(numbers);
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    for (std::int16_t& fold : folds.of_row) {
      if (fold >= 0) fold = static_cast<std::int16_t>(std::ranges::lower_bound(numbers, fold) - numbers.begin());
    }
    folds.count = numbers.size();
    const std::string name = printable(options_.fold_file);
    if (folds.count == 0) throw InputError(name + ": no row has a fold. Give some a number from 0 up.");
    if (options_.folds && folds.count != *options_.folds)
      throw UsageError(fmt::format("‹folds› is {}, but {} has {}. Leave it out.", *options_.folds, name,
                                   counted(folds.count, "fold")));
    if (keeps_groups()) check_groups_are_whole(folds);
    folds.is_ordered = options_.split == Split::time || (options_.split == Split::automatic && folds.of_row[0] < 0 &&
                                                         std::ranges::is_sorted(folds.of_row));
    if (folds.is_ordered && folds.count > 1)
      observer_.note(name + " has folds in time: each is fitted only on those before it");
    return folds;
  }

  [[nodiscard]] Folds checked(Folds folds) const {
    const bool is_holdout = folds.count == 1 && options_.fold_file.empty();
    const std::string_view remedy = is_holdout ? "Change ‹holdout› or ‹split›" : "Use fewer or other folds";
    std::vector<bool> is_scored(folds.count);
    std::vector<std::size_t> lacking(folds.count);  // per fold, the classes that its fit does not see
    std::vector<std::string> unseen;
    for (std::size_t k = 0; k < strata_.size(); ++k) {
      int lowest = INT16_MAX;
      int highest = -1;
      for (const std::uint64_t row : strata_[k]) {
        const int fold = folds.of_row[row];
        lowest = std::min(lowest, fold);
        highest = std::max(highest, fold);
        if (fold >= 0) is_scored[static_cast<std::size_t>(fold)] = true;
      }
      if (lowest < 0 || strata_[k].empty() || (!folds.is_ordered && lowest != highest)) continue;
      const std::size_t fold = folds.is_ordered ? 0 : static_cast<std::size_t>(lowest);
      if (by_class_) unseen.push_back(quote(data_.label_set.distinct[k].spelling));
      if (!is_holdout && strata_.size() - ++lacking[fold] >= 2) continue;
      throw InputError(fmt::format("{}: {} would be fitted without any row{}. {}.", data_.name,
                                   is_holdout ? "the model" : fmt::format("fold {}", fold),
                                   by_class_ ? " of the class " + unseen.back() : "",
                                   strata_[k].size() == 1 ? "Add rows" : fmt::format("{}, or add rows", remedy)));
    }
    if (!unseen.empty()) {
      observer_.warn(
          fmt::format("for the {} {}, a fit that scores such rows has seen none, so they count as missed. Add rows, or "
                      "merge rare classes.",
                      unseen.size() == 1 ? "class" : "classes", listed(unseen)));
    }
    const auto empty = std::find(is_scored.begin(), is_scored.end(), false);
    if (empty == is_scored.end()) return folds;
    throw InputError(fmt::format("{}: {} would have no row with a weight. {}, or add rows.", data_.name,
                                 is_holdout ? "the validation data" : fmt::format("fold {}", empty - is_scored.begin()),
                                 remedy));
  }

  const Dataset& data_;
  const SplitOptions& options_;
  Observer& observer_;
  bool by_class_;
  std::mt19937_64 random_;
  std::vector<std::vector<std::uint64_t>> strata_;  ///< per class, its rows with a weight
  std::uint64_t weighted_rows_ = 0;
};

}  // namespace

FoldList Folds::list(const Dataset& data) const {
  return {
      count, [this, &data](std::size_t index) {
        Fold fold{Buffer<double>::in(data.matrix.spill, of_row.size()), Buffer<std::uint64_t>::in(data.matrix.spill)};
        for (std::size_t row = 0; row < of_row.size(); ++row) {
          const bool is_scored = std::cmp_equal(of_row[row], index);
          if (is_scored) fold.scored.push_back(row);
          fold.weights[row] = is_scored || (is_ordered && std::cmp_greater(of_row[row], index)) ? 0 : data.weight(row);
        }
        return fold;
      }};
}

Folds make_folds(const Dataset& data, const SplitOptions& options, const Loss& loss, Observer& observer) {
  return Splitter(data, options, loss, kFoldStream, observer).folds();
}

Buffer<std::uint8_t> choose_holdout(const Dataset& data, double share, SplitOptions options, const Loss& loss,
                                    Observer& observer) {
  options.fold_file.clear();
  const Folds parts = Splitter(data, options, loss, kHoldoutStream, observer).holdout(share);
  Buffer<std::uint8_t> flags(parts.of_row.size());
  std::ranges::transform(parts.of_row, flags.begin(), [](std::int16_t part) { return part == 0; });
  return flags;
}

}  // namespace sparsefit
