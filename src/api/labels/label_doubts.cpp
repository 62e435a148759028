#include "api/labels/label_doubts.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "api/labels/quantity_signs.hpp"
#include "base/text.hpp"
#include "runtime/cluster.hpp"

namespace sparsefit {
namespace {

/// Two classes written in two ways make three or four.
constexpr std::size_t kMostSpellings = 4;

std::optional<std::pair<std::size_t, std::size_t>> words_that_look_alike(const LabelSet& labels) {
  std::map<std::string, std::size_t> first_of;
  for (std::size_t k = 0; labels.words && k < labels.distinct.size(); ++k) {
    const std::string_view bare = trimmed(labels.distinct[k].spelling, "\"'.");
    const auto [found, is_new] = first_of.emplace(folded(bare), k);
    if (!is_new && !bare.empty()) return std::pair(found->second, k);
  }
  return std::nullopt;
}

/// Entry a · classes + b is how often a row of class a follows one of class b, rows of other classes aside.
std::vector<double> count_turns(Cluster& cluster, const Dataset& data) {
  const std::size_t classes = data.label_set.distinct.size();
  std::vector<double> turns(classes * classes);
  std::vector<std::size_t> last_row(classes);
  for (std::size_t row = 0; row < data.labels.size(); ++row) {
    const std::size_t a = data.label_set.index_of(data.labels[row]);
    for (std::size_t b = 0; b < classes; ++b) turns[a * classes + b] += last_row[b] > last_row[a] ? 1 : 0;
    last_row[a] = row + 1;
  }
  cluster.sum(turns);
  return turns;
}

/// Files joined end to end, each with its own spelling, leave two classes that mix with a third but not with each
/// other. In a file sorted by class, none mix.
std::optional<std::pair<std::size_t, std::size_t>> classes_that_never_mix(Cluster& cluster, const Dataset& data,
                                                                          const std::vector<double>& counts) {
  const std::size_t classes = counts.size();
  if (classes > kMostSpellings) return std::nullopt;
  const std::vector<double> turns = count_turns(cluster, data);
  const auto switches = [&](std::size_t a, std::size_t b) { return turns[a * classes + b] + turns[b * classes + a]; };
  const auto most_switches = [&](std::size_t a) {
    double most = 0;
    for (std::size_t b = 0; b < classes; ++b) most = larger(most, switches(a, b));
    return most;
  };
  const auto& labels = data.label_set.distinct;
  for (std::size_t a = 0; a < classes; ++a) {
    for (std::size_t b = a + 1; b < classes; ++b) {
      const double by_chance = 2 * counts[a] * counts[b] / (counts[a] + counts[b]);
      // -1 and 0 are such common spellings of one class that they need no evidence from numbers.
      const bool is_usual = classes == 3 && labels[a].value == -1 && labels[b].value == 0;
      const bool are_apart =
          switches(a, b) <= larger(by_chance / 10, is_usual ? 1 : -1) && (is_usual || by_chance >= 10);
      if (are_apart && most_switches(a) + most_switches(b) > 2 * larger(switches(a, b), 1)) return std::pair(a, b);
    }
  }
  return std::nullopt;
}

}  // namespace

void warn_of_merged_labels(const LabelSet& labels, Observer& observer) {
  if (!labels.merged || labels.too_many) return;
  const auto& [first, second] = *labels.merged;
  observer.warn(
      fmt::format("{}: the label {} equals {} at {} as a number, so they are one class. If they are different codes, "
                  "put a letter before each label.",
                  second.place, quote(second.spelling), quote(first.spelling), first.place));
}

void warn_of_doubtful_classes(const Context& context, const Dataset& data) {
  const LabelSet& labels = data.label_set;
  Observer& observer = context.observer;
  warn_of_merged_labels(labels, observer);
  if (labels.distinct.size() < 2) return;
  auto twins = words_that_look_alike(labels);
  if (!twins && labels.distinct.size() > 2 && !data.is_multilabel())
    twins = classes_that_never_mix(context.cluster, data, rows_per_class(context.cluster, data));
  if (!twins) return;
  const Label& a = labels.distinct[twins->first];
  const Label& b = labels.distinct[twins->second];
  observer.warn(fmt::format(
      "{} at {} and {} at {} may be two spellings of one class, but {} are being fitted. If so, use one spelling.",
      quote(a.spelling), a.place, quote(b.spelling), b.place, counted(labels.distinct.size(), "class")));
}

}  // namespace sparsefit
