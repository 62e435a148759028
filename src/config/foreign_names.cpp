#include "config/foreign_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace sparsefit {
namespace {

struct Advice {
  std::string_view names;  ///< separated by spaces, without leading dashes
  std::string_view text;
};

constexpr std::array kAdvice{
    Advice{"s", "Choose the problem with --loss and --l1-ratio; the solver is chosen for you."},
    Advice{"e", "Use --tol."},
    Advice{"B bias fit_intercept", "An intercept is fitted unless you pass --no-intercept."},
    Advice{"w w0 w1 w2 w_1", "Use --class-weight LABEL=WEIGHT."},
    Advice{"b predict_proba", "Use predict with --type probability."},
    Advice{"penalty", "Use --l1-ratio: 0 is L2, 1 is L1, and between is the elastic net."},
    Advice{"alpha lambda", "Use --l1 for a lasso's alpha, or -C 1/alpha for ridge's."},
    Advice{"n_jobs jobs m", "Use --threads."},
    Advice{"cv k", "Use sparsefit cv with --folds."},
    Advice{"random_state", "Use --seed."},
    Advice{"lr eta0", "Use --learning-rate."},
    Advice{"early_stopping n_iter_no_change", "Use --solver adam with --validation and --patience."},
    Advice{"sample_weight", "Use --row-weights FILE, --weighted or --weight-column."},
    Advice{"warm_start", "Use --init MODEL."},
    Advice{"fit", "Use sparsefit train."},
    Advice{"score test", "Use sparsefit evaluate."},
    Advice{"lasso", "Use --loss squared with --l1."},
    Advice{"ridge mse linear", "Use --loss squared."},
    Advice{"softmax multinomial", "The logistic loss is softmax when there are more than two classes."},
    Advice{"svm svc squared_hinge", "Use --loss squared-hinge, which is LIBLINEAR's default, or --loss hinge."},
    Advice{"offset exposure base_margin",
           "Use --exposure-column, or --offsets FILE with the log of each row's exposure."},
    Advice{"label label_column response y", "Use --target COLUMN."},
    Advice{"sep separator", "Use --delimiter."},
    Advice{"drop exclude", "Use --ignore."},
    Advice{"na_values", "Use --missing."},
    Advice{"ngram_range", "Use --ngrams N, or --char-ngrams A-B."},
    Advice{"min_df", "Use --min-count."},
    Advice{"test_size validation_fraction", "Use --holdout SHARE."},
    Advice{"groups", "Use --group-column."},
    Advice{"positive lower_limits upper_limits lower_bounds upper_bounds", "Use --nonnegative, or --limits FILE."},
    Advice{"family", "Use --loss."},
    Advice{"pinball mae lad", "Use --loss quantile."},
    Advice{"saga sag liblinear", "Leave the solver out, and a fast one is chosen."},
};

}  // namespace

std::string advice_on_unknown(std::string_view name, std::span<const std::string_view> candidates,
                              std::string_view quotes) {
  std::string word(name.substr(std::min(name.find_first_not_of('-'), name.size())));
  std::ranges::replace(word, '-', '_');
  for (const auto& [names, text] : kAdvice) {
    if (std::ranges::count(split(names, ' '), word) > 0) return fmt::format(" {}", text);
  }
  const auto near = nearest(name, candidates);
  return near ? fmt::format(" Did you mean {0}{1}{0}?", quotes, *near) : "";
}

}  // namespace sparsefit
