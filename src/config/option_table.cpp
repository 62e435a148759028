#include "config/option_table.hpp"

namespace sparsefit {
namespace {

using S = Settings;
using enum Kept;

constexpr Range kPositive{.lowest = 0, .excludes_lowest = true};
constexpr Range kNotNegative{.lowest = 0};
constexpr Range kAtLeastOne{.lowest = 1};
constexpr Range kShare{0, 1};
constexpr Range kBelowOne{.lowest = 0, .highest = 1, .excludes_highest = true};

constexpr bool kImplied = true;

constexpr std::string_view kEvery;
constexpr std::string_view kFits = "train compare cv";
constexpr std::string_view kReads = "train predict evaluate inspect compare cv run convert";

// clang-format off
std::vector<OptionSpec> make_table() {  // NOLINT(readability-function-size): a table
  std::vector<std::string_view> solvers{"auto"};
  solvers.insert(solvers.end(), kSolverNames.begin(), kSolverNames.end());
  return {
    {"data", &S::data, "DATA", "Data", kFits, in_report,
     "The training files; - is standard input."},
    {"validation", &S::validation, "DATA", "Data", kFits, in_report,
     "Data to score the model on, and for Adam to stop early on. May name several files."},
    {"metric", &S::metric, "NAME", "Data", kFits, in_model,
     "What early stopping, cv, compare and run judge held-out data by. auto suits the loss.", {},
     {"auto", "log_loss", "accuracy", "auc", "rmse", "mae", "r2", "deviance", "d2", "loss", "micro_f1", "macro_f1",
      "precision_at_1"}, "adam"},
    {"weighted", &S::weighted, "", "Data", kReads, in_report,
     "Rows start with label:weight. A row without a weight has weight 1."},
    {"multilabel", &S::multilabel, "", "Data", "train predict evaluate inspect compare cv convert", in_model,
     "Rows start with a list of labels, such as 3,17,40, or with none. Each label gets a fit.", {}, {}, {}, kImplied},
    {"unlabeled", &S::unlabeled, "", "Data", "predict inspect", nowhere,
     "Rows have no label."},
    {"keep_blank_lines", &S::keep_blank_lines, "", "Data", "predict inspect", nowhere,
     "With --unlabeled, a blank line is a row with no features."},
    {"row_weights", &S::row_weights, "FILE", "Data", kFits, in_report,
     "A file with one weight per row."},
    {"offsets", &S::offsets, "FILE", "Data", "train predict evaluate compare cv", in_report,
     "A file with one number per row that is added to its margin, such as the log of its exposure."},
    {"validation_offsets", &S::validation_offsets, "FILE", "Data", kFits, in_report,
     "The same for the rows of --validation."},
    {"no_offsets", &S::no_offsets, "", "Data", "predict evaluate", nowhere,
     "Take every offset as 0, although the model was trained with offsets."},
    {"class_weight", &S::class_weight, "SPEC", "Data", kFits, in_model,
     "none, balanced, or LABEL=WEIGHT,... Multiplies the row weights."},
    {"positive_class", &S::positive_class, "LABEL", "Data", kFits, in_model,
     "Which of two classes is the positive one. By default, the larger label."},

    {"loss", &S::loss, "NAME", "Objective", kFits, in_model,
     "logistic or a hinge for classes; poisson, tweedie or gamma for counts and amounts; the others for any values.",
     {}, loss_names()},
    {"power", &S::power, "P", "Objective", kFits, in_model,
     "The power of the tweedie loss. By default, 1.5.", {1, 2, true, true}},
    {"delta", &S::delta, "D", "Objective", kFits, in_model,
     "The residual at which the huber loss becomes straight. By default, 1.", kPositive},
    {"quantile", &S::quantile, "Q", "Objective", kFits, in_model,
     "The share of the labels that the quantile loss leaves below the fit. By default, 0.5.", {0, 1, true, true}},
    {"multiclass", &S::multiclass, "NAME", "Objective", kFits, in_model,
     "ovr fits each of three or more classes against the rest. auto does so for the hinge losses.", {},
     {"auto", "softmax", "ovr"}, {}, kImplied},
    {"C", &S::c, "X", "Objective", kFits, in_model,
     "The inverse strength of the penalty, as in scikit-learn and LIBLINEAR.", kPositive},
    {"l1_ratio", &S::l1_ratio, "X", "Objective", kFits, in_model,
     "The share of that penalty that is L1.", kShare},
    {"l1", &S::l1, "X", "Objective", kFits, in_model,
     "The factor of the L1 penalty, instead of -C. Makes --l2 0 unless given.", kNotNegative},
    {"l2", &S::l2, "X", "Objective", kFits, in_model,
     "The factor of the L2 penalty, instead of -C. Makes --l1 0 unless given.", kNotNegative},
    {"intercept", &S::intercept, "", "Objective", kFits, in_model,
     "Fit no intercept. The intercept is never penalised."},
    {"standardize", &S::standardize, "", "Objective", kFits, in_model,
     "Penalise each weight times its feature's standard deviation. Weights stay on the original scale."},
    {"penalty_factors", &S::penalty_factors, "FILE", "Objective", kFits, in_report,
     "Lines of FEATURE FACTOR, by id or name. The penalty of a weight is multiplied by its factor, or by 1."},
    {"unpenalized", &S::unpenalized, "NAMES", "Objective", kFits, in_model,
     "Give the factor 0 to these features, or to every feature of these columns."},
    {"limits", &S::limits, "FILE", "Objective", kFits, in_report,
     "Lines of FEATURE LOWER UPPER, by id or name, with inf allowed. The weights stay within them."},
    {"nonnegative", &S::nonnegative, "", "Objective", kFits, in_model,
     "Keep every weight at 0 or above. The intercept is free.", {}, {}, {}, kImplied},
    {"prior", &S::prior, "FILE", "Objective", kFits, in_report,
     "A model to update: the penalty acts on the distance from its weights."},

    {"solver", &S::solver, "NAME", "Solver", "train cv", in_report,
     "auto chooses from the data and the penalty.", {}, solvers},
    {"solvers", &S::solvers, "LIST", "Solver", "compare", in_config,
     "The solvers to compare. By default, all that suit the penalty.", {}, solvers},
    {"tol", &S::tol, "X", "Solver", kFits, in_model,
     "Stop once F - F* <= tol * min(F, F0 - F), where F0 is the objective with no weights.", kBelowOne, {}, "-adam"},
    {"max_iterations", &S::max_iterations, "N", "Solver", kFits, in_report,
     "Stop after this many iterations.", kAtLeastOne},
    {"max_seconds", &S::max_seconds, "X", "Solver", kFits, in_report,
     "Stop a fit after this long. In compare and cv, each fit has its own clock.", kPositive},
    {"device", &S::device, "NAME", "Solver", kFits, in_report,
     "auto uses a GPU only for large problems; cuda fails without one.", {}, {"auto", "cpu", "cuda"}},
    {"threads", &S::threads, "N", "Solver", kEvery, in_report,
     "0 uses every usable core. Results do not depend on it.", {0, kMostThreads}},
    {"seed", &S::seed, "N", "Solver", kFits, in_model,
     "Seeds every shuffle.", kNotNegative},
    {"memory", &S::memory, "SIZE", "Solver", kReads, in_report,
     "The memory to plan for, such as 500M or 16G. By default, the machine's or the container's."},
    {"init", &S::init, "FILE", "Solver", "train compare", in_report,
     "A model to start from. Its features may differ from the data's."},
    {"checkpoint", &S::checkpoint, "FILE", "Solver", "train", in_config,
     "Keep the state of the fit in this file."},
    {"resume", &S::resume, "", "Solver", "train", in_config,
     "Continue from --checkpoint if that file exists."},

    {"folds", &S::folds, "K", "Cross-validation", "cv", in_config,
     "The number of folds.", {2, 1000}},
    {"search", &S::search, "NAME", "Cross-validation", "cv", in_config,
     "The option to search. auto is l1 or l2 if one was given, and C otherwise.", {}, {"auto", "C", "l1", "l2"}},
    {"points", &S::points, "N", "Cross-validation", "cv", in_config,
     "How many values to try first, over a range that comes from the data. More follow while the score improves.", {2, 1000}},
    {"values", &S::values, "LIST", "Cross-validation", "cv", in_config,
     "The values to try instead, such as 0.1,1,10.", kPositive},
    {"rule", &S::rule, "NAME", "Cross-validation", "cv", in_config,
     "1se takes the strongest penalty within one standard error of the best.", {}, {"best", "1se"}},
    {"write_folds", &S::write_folds, "FILE", "Cross-validation", "cv", nowhere,
     "Write each row's fold, from 0, so that another tool can use the same."},

    {"epochs", &S::epochs, "N", "Adam", kFits, in_model,
     "Passes over the data.", {1, 1e9}, {}, "adam"},
    {"batch_size", &S::batch_size, "N", "Adam", kFits, in_model,
     "Rows per step.", {1, 1e9}, {}, "adam"},
    {"learning_rate", &S::learning_rate, "X", "Adam", kFits, in_model,
     "About how far a step moves a weight.", kPositive, {}, "adam"},
    {"schedule", &S::schedule, "NAME", "Adam", kFits, in_model,
     "linear decays the learning rate to zero over the epochs.", {}, {"constant", "linear"}, "adam"},
    {"shuffle", &S::shuffle, "", "Adam", kFits, in_model,
     "Take the rows in file order.", {}, {}, "adam"},
    {"beta1", &S::beta1, "X", "Adam", kFits, in_model,
     "The decay of the gradient's mean.", kBelowOne, {}, "adam"},
    {"beta2", &S::beta2, "X", "Adam", kFits, in_model,
     "The decay of the gradient's mean square.", kBelowOne, {}, "adam"},
    {"epsilon", &S::epsilon, "X", "Adam", kFits, in_model,
     "Added to the root of that mean square.", kPositive, {}, "adam"},
    {"patience", &S::patience, "N", "Adam", kFits, in_model,
     "With --validation, stop after this many epochs without a better --metric and keep the best. 0 turns that off.",
     kNotNegative, {}, "adam"},
    {"backward", &S::backward, "NAME", "Adam", kFits, in_report,
     "How a batch's gradient is grouped by feature. Changes only the speed.", {}, {"auto", "scan", "sort"}, "adam"},

    {"type", &S::type, "NAME", "Output", "predict", nowhere,
     "value is the label or the regression value; margin is x.w + b.", {}, {"value", "probability", "margin"}},
    {"threshold", &S::threshold, "P", "Output", "predict evaluate", nowhere,
     "Predict a label, or the positive one of two classes, above this probability, not above 0.5.", kShare},
    {"per_class", &S::per_class, "", "Output", "evaluate", nowhere,
     "Also give each class's precision, recall and F1."},
    {"header", &S::header, "", "Output", "predict", nowhere,
     "Start with a line that names the columns."},
    {"top", &S::top, "N", "Output", "predict inspect", nowhere,
     "How many weights or labels inspect lists. If given, predict writes so many best classes as LABEL:SCORE.", kNotNegative},
    {"class", &S::only_class, "LABEL", "Output", "inspect", nowhere,
     "List only this class's weights, of a model with more than two."},
    {"output", &S::output, "FILE", "Output", "train predict cv run export convert", in_config,
     "Where to write the result; for run, a folder."},
    {"report", &S::report, "FILE", "Output", "compare cv", in_config,
     "Also write an HTML report with charts."},
    {"format", &S::format, "NAME", "Output", "export", nowhere,
     "A model for liblinear-predict, or a table of coefficients. -o FILE.csv implies csv.", {}, {"liblinear", "csv"}},
    {"feature_names", &S::feature_names, "FILE", "Output", "train inspect compare cv export", in_report,
     "Lines of ID NAME, or one name per line from id 1, or from id 0 if the data had it."},
    {"config", &S::config, "FILE", "Output", kFits, nowhere,
     "A JSON file of options. Flags override it."},
    {"json", &S::json, "", "Output", "train evaluate inspect compare cv run", nowhere,
     "Print the result as JSON."},
    {"quiet", &S::quiet, "", "Output", kEvery, nowhere,
     "Log only warnings and errors."},
    {"verbose", &S::verbose, "", "Output", kEvery, nowhere,
     "Log every iteration."},
  };
}
// clang-format on

}  // namespace

std::span<const OptionSpec> option_table() {
  static const std::vector<OptionSpec> table = make_table();
  return table;
}

}  // namespace sparsefit
