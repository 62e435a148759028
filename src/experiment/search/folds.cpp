#include "experiment/search/folds.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "experiment/search/group_dealer.hpp"
#include "io/rows/row_numbers.hpp"

namespace sparsefit {
namespace {

constexpr std::uint64_t kFoldStream = 0xF01D;
constexpr std::uint64_t kHoldoutStream = 0x401D;

template <class Test>
Buffer<std::uint8_t> flags_of(const Buffer<std::int16_t>& folds, const Test& test) {
  Buffer<std::uint8_t> flags(folds.size());
  std::ranges::transform(folds, flags.begin(), test);
  return flags;
}

class Splitter {
 public:
  Splitter(const Dataset& data, const Settings& settings, std::uint64_t stream, Observer& observer)
      : data_(data),
        settings_(settings),
        observer_(observer),
        by_class_(!settings.is_regression() && !data.is_multilabel() && !data.label_set.distinct.empty()),
        random_(random_stream(settings.split_seed.value_or(settings.seed), stream)),
        strata_(by_class_ ? data.label_set.distinct.size() : 1) {
    for (std::size_t row = 0; row < data.matrix.rows; ++row) {
      if (data.weight(row) == 0) continue;
      strata_[by_class_ ? data.label_set.index_of(data.labels[row]) : 0].push_back(row);
      ++weighted_rows_;
    }
  }

  Folds folds() {
    const auto count = static_cast<std::size_t>(settings_.folds);
    if (!settings_.fold_file.empty()) return checked(from_file());
    if (settings_.split == "time") {
      const auto block = [&](std::uint64_t rank) { return static_cast<int>(rank * (count + 1) / weighted_rows_) - 1; };
      return checked({in_order(block), count, true});
    }
    auto groups = by_group(std::vector(count, 1.0));
    return checked({groups ? std::move(*groups) : dealt(count), count});
  }

  /// The rows to hold out are fold 0.
  Folds holdout() {
    const double share = *settings_.holdout;
    if (settings_.split == "time") {
      const std::uint64_t first = weighted_rows_ - share_of(weighted_rows_);
      return checked({in_order([&](std::uint64_t rank) { return rank >= first ? 0 : -1; }), 1, true});
    }
    auto groups = by_group(std::array{1 - share, share});
    if (!groups) return checked({drawn(), 1});
    for (std::int16_t& part : *groups) --part;
    return checked({std::move(*groups), 1});
  }

 private:
  [[nodiscard]] std::uint64_t share_of(std::uint64_t rows) const {
    return static_cast<std::uint64_t>(std::llround(*settings_.holdout * static_cast<double>(rows)));
  }

  /// `fold_at` takes a row's rank among those with a weight.
  template <class FoldAt>
  [[nodiscard]] Buffer<std::int16_t> in_order(const FoldAt& fold_at) const {
    Buffer<std::int16_t> of_row(data_.matrix.rows, -1);
    for (std::uint64_t row = 0, rank = 0; row < of_row.size() && weighted_rows_ > 0; ++row) {
      of_row[row] = static_cast<std::int16_t>(fold_at(std::min(rank, weighted_rows_ - 1)));
      rank += data_.weight(row) > 0 ? 1 : 0;
    }
    return of_row;
  }

  /// Shuffled, then dealt class by class, so that every fold gets its share of each.
  Buffer<std::int16_t> dealt(std::size_t folds) {
    auto of_row = Buffer<std::int16_t>::zeros(data_.matrix.rows);
    std::size_t count = 0;
    for (std::size_t k = 0; k < strata_.size(); ++k) {
      if (strata_[k].size() < folds) {
        const std::size_t fewest = std::ranges::min_element(strata_, {}, &std::vector<std::uint64_t>::size)->size();
        throw InputError(
            fmt::format("{}: {} has only {}, too few for {} folds. {} {}rows.", data_.name,
                        by_class_ ? "the class " + quote(data_.label_set.distinct[k].spelling) : "the data",
                        counted(strata_[k].size(), "row"), folds,
                        fewest >= 2 ? fmt::format("Lower --folds to {}, or add", fewest) : "Add",
                        by_class_ ? "or remove that class's " : ""));
      }
      shuffle(std::span(strata_[k]), random_);
      for (const std::uint64_t row : strata_[k]) of_row[row] = static_cast<std::int16_t>(count++ % folds);
    }
    return of_row;
  }

  /// The share of each class, but never its last row.
  Buffer<std::int16_t> drawn() {
    Buffer<std::int16_t> of_row(data_.matrix.rows, -1);
    std::uint64_t seen = 0;
    std::uint64_t taken = 0;
    for (std::vector<std::uint64_t>& rows : strata_) {
      shuffle(std::span(rows), random_);
      const std::uint64_t due = share_of(seen += rows.size());
      for (std::size_t at = 0; at + 1 < rows.size() && taken < due; ++at, ++taken) of_row[rows[at]] = 0;
    }
    return of_row;
  }

  std::optional<Buffer<std::int16_t>> by_group(std::span<const double> shares) {
    const bool insists = settings_.split == "group" || (settings_.split == "auto" && !settings_.group_column.empty());
    if (settings_.split == "random" || (data_.groups.empty() && !insists)) return std::nullopt;
    if (data_.groups.empty())
      throw InputError(data_.name + ": --split group needs groups. Give the rows a qid, or pass --group-column.");
    auto parts = deal_groups(data_, by_class_, shares, random_);
    if (parts) return parts;
    const std::string cause =
        fmt::format("{}: there are fewer than {} groups, too few for this split", data_.name, shares.size());
    if (insists) throw InputError(cause + ". Use fewer folds, or --split random.");
    observer_.warn(cause + ", so the rows of a group are spread over the parts");
    return std::nullopt;
  }

  Folds from_file() {
    Folds folds{read_folds(settings_.fold_file, data_)};
    // Numbers that no row has are skipped, so that folds may count from 1.
    std::vector<std::int16_t> numbers(folds.of_row.begin(), folds.of_row.end());
    std::erase(numbers, -1);
    std::ranges::sort(numbers);
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    for (std::int16_t& fold : folds.of_row) {
      if (fold >= 0) fold = static_cast<std::int16_t>(std::ranges::lower_bound(numbers, fold) - numbers.begin());
    }
    folds.count = numbers.size();
    const std::string name = printable(settings_.fold_file);
    if (folds.count == 0) throw InputError(name + ": no row has a fold. Give some a number from 0 up.");
    if (settings_.given.contains("folds") && std::cmp_not_equal(folds.count, settings_.folds))
      observer_.warn(fmt::format("--folds is ignored, since {} has {}", name, counted(folds.count, "fold")));
    folds.is_ordered = settings_.split == "time" ||
                       (settings_.split == "auto" && folds.of_row[0] < 0 && std::ranges::is_sorted(folds.of_row));
    if (folds.is_ordered && folds.count > 1)
      observer_.note(name + " has folds in time: each is fitted only on those before it");
    return folds;
  }

  [[nodiscard]] Folds checked(Folds folds) const {
    const bool is_holdout = folds.count == 1 && settings_.fold_file.empty();
    const std::string_view remedy = is_holdout ? "Change --holdout or --split" : "Use fewer or other folds";
    std::vector<bool> is_scored(folds.count);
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
      throw InputError(fmt::format("{}: {} would be fitted without any row{}. {}, or add rows.", data_.name,
                                   is_holdout ? "the model" : fmt::format("fold {}", folds.is_ordered ? 0 : lowest),
                                   by_class_ ? " of the class " + quote(data_.label_set.distinct[k].spelling) : "",
                                   remedy));
    }
    const auto empty = std::find(is_scored.begin(), is_scored.end(), false);
    if (empty == is_scored.end()) return folds;
    throw InputError(fmt::format("{}: {} would have no row with a weight. {}, or add rows.", data_.name,
                                 is_holdout ? "the validation data" : fmt::format("fold {}", empty - is_scored.begin()),
                                 remedy));
  }

  const Dataset& data_;
  const Settings& settings_;
  Observer& observer_;
  bool by_class_;
  std::mt19937_64 random_;
  std::vector<std::vector<std::uint64_t>> strata_;  ///< per class, its rows with a weight
  std::uint64_t weighted_rows_ = 0;
};

}  // namespace

Buffer<std::uint8_t> Folds::scored(std::size_t fold) const {
  return flags_of(of_row, [&](std::int16_t own) { return std::cmp_equal(own, fold); });
}

Buffer<std::uint8_t> Folds::hidden(std::size_t fold) const {
  return is_ordered ? flags_of(of_row, [&](std::int16_t own) { return std::cmp_greater_equal(own, fold); })
                    : scored(fold);
}

Folds make_folds(const Dataset& data, const Settings& settings, Observer& observer) {
  return Splitter(data, settings, kFoldStream, observer).folds();
}

Buffer<std::uint8_t> choose_holdout(const Dataset& data, const Settings& settings, Observer& observer) {
  Settings without_file = settings;
  without_file.fold_file.clear();
  return Splitter(data, without_file, kHoldoutStream, observer).holdout().scored(0);
}

}  // namespace sparsefit
