#include "config/option_table.hpp"
#include "terms/encoding.hpp"

namespace sparsefit {
namespace {

using S = Settings;
using enum Kept;
using enum Needs;

constexpr Range kPositive{.lowest = 0, .excludes_lowest = true};
constexpr Range kNotNegative{.lowest = 0};
constexpr Range kAtLeastOne{.lowest = 1};
constexpr Range kShare{0, 1};
constexpr Range kBelowOne{.lowest = 0, .highest = 1, .excludes_highest = true};

constexpr bool kImplied = true;

constexpr std::string_view kEvery;
constexpr std::string_view kFits = "train compare cv";
constexpr std::string_view kEncodes = "train inspect compare cv convert";
constexpr std::string_view kReadsTables = "train predict evaluate inspect compare cv convert";
constexpr std::string_view kReads = "train predict evaluate inspect compare cv run convert";

// clang-format off
std::vector<OptionSpec> make_table() {  // NOLINT(readability-function-size): a table
  std::vector<std::string_view> solvers{"auto"};
  solvers.insert(solvers.end(), kSolverNames.begin(), kSolverNames.end());
  std::vector<std::string_view> losses = loss_names();
  losses.insert(losses.begin(), "auto");
  return {
    {"data", &S::data, "DATA", "Data", kFits, in_report, nothing,
     "The training files; - is standard input."},
    {"validation", &S::validation, "DATA", "Data", kFits, in_report, nothing,
     "Data to score the model on, and for Adam to stop early on. May name several files."},
    {"holdout", &S::holdout, "SHARE", "Data", kFits, in_report, nothing,
     "Hold out this share of the rows as the validation data.", {0, 1, true, true}},
    {"split", &S::split, "NAME", "Data", kFits, in_report, nothing,
     "How --holdout and cv divide the rows. auto keeps any groups together; time scores only later rows.", {},
     {"auto", "random", "group", "time"}, {}, kImplied},
    {"metric", &S::metric, "NAME", "Data", kFits, in_model, nothing,
     "What early stopping, cv, compare and run judge held-out data by. auto suits the loss.", {},
     {"auto", "log_loss", "accuracy", "auc", "rmse", "mae", "r2", "deviance", "d2", "loss", "micro_f1", "macro_f1",
      "precision_at_1"}, "adam"},
    {"weighted", &S::weighted, "", "Data", kReads, in_report, libsvm,
     "Rows start with label:weight. A row without a weight has weight 1."},
    {"multilabel", &S::multilabel, "", "Data", "train predict evaluate inspect compare cv convert", in_model, rows,
     "Rows start with a list of labels, such as 3,17,40, or with none. Each label gets a fit.", {}, {}, {}, kImplied},
    {"unlabeled", &S::unlabeled, "", "Data", "predict inspect", nowhere, rows,
     "Rows have no label."},
    {"keep_blank_lines", &S::keep_blank_lines, "", "Data", "predict inspect", nowhere, libsvm_text,
     "With --unlabeled, a blank line is a row with no features."},
    {"row_weights", &S::row_weights, "FILE", "Data", kFits, in_report, nothing,
     "A file with one weight per row."},
    {"offsets", &S::offsets, "FILE", "Data", "train predict evaluate compare cv", in_report, nothing,
     "A file with one number per row that is added to its margin, such as the log of its exposure."},
    {"validation_offsets", &S::validation_offsets, "FILE", "Data", kFits, in_report, nothing,
     "The same for the rows of --validation."},
    {"no_offsets", &S::no_offsets, "", "Data", "train predict evaluate compare cv", in_report, nothing,
     "Take every offset as 0, although the model or the prior was trained with offsets.", {}, {}, {}, kImplied},
    {"class_weight", &S::class_weight, "SPEC", "Data", kFits, in_model, nothing,
     "none, balanced, or LABEL=WEIGHT,... Multiplies the row weights."},
    {"positive_class", &S::positive_class, "LABEL", "Data", kFits, in_model, nothing,
     "Which of two classes is the positive one. By default, the larger label."},

    {"target", &S::target, "COLUMN", "Tables", kReadsTables, in_report, table_column,
     "The data is a table with a header, and this column is to be predicted. A model remembers it."},
    {"numeric", &S::numeric, "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns to use as numbers. By default, those of measurements. A stray word is then missing, and the target a quantity."},
    {"categorical", &S::categorical, "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns with a feature per level. By default, all that are not numeric. The target then has classes."},
    {"text", &S::text, "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns with a feature per word."},
    {"ignore", &S::ignore, "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns that give no features."},
    {"date", &S::date, "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns of dates. By default, those whose spelling shows it."},
    {"exact", &S::exact, "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns whose levels stay apart in every spelling, such as Paris and PARIS, or 3 and 3.0."},
    {"cross", &S::cross, "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Add the product of two columns, written A:B. May be repeated."},
    {"ngrams", &S::ngrams, "N", "Tables", kEncodes, in_report, text_column,
     "Also take runs of up to this many words.", {1, kMostNgramWords}, {}, {}, kImplied},
    {"char_ngrams", &S::char_ngrams, "A-B", "Tables", kEncodes, in_report, text_column,
     "Also take runs of A to B characters within words, such as 3-5."},
    {"text_weight", &S::text_weight, "NAME", "Tables", kEncodes, in_report, text_column,
     "A word's value. tfidf is scaled to unit length per column.", {}, {"tfidf", "count", "binary"}, {}, kImplied},
    {"min_count", &S::min_count, "N", "Tables", kEncodes, in_report, table_column,
     "Drop the levels and words that fewer rows have.", kAtLeastOne, {}, {}, kImplied},
    {"hash_bits", &S::hash_bits, "N", "Tables", kEncodes, in_report, new_encoding,
     "Hash levels and words into 2^N features, to bound memory. 0 keeps their names.", {0, kMostHashBits}, {}, {}, kImplied},
    {"weight_column", &S::weight_column, "COLUMN", "Tables", kEncodes, in_report, table_column,
     "The rows' weights."},
    {"offset_column", &S::offset_column, "COLUMN", "Tables", kEncodes, in_report, table_column,
     "A number that is added to each row's margin."},
    {"exposure_column", &S::exposure_column, "COLUMN", "Tables", kEncodes, in_report, table_column,
     "A number whose log is added to each row's margin."},
    {"group_column", &S::group_column, "COLUMN", "Tables", kEncodes, in_report, table_column,
     "Rows with one value here stay on one side of every split."},
    {"missing", &S::missing, "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "More marks for a missing cell, beside an empty cell, NA, NaN, N/A, null and None."},
    {"delimiter", &S::delimiter, "MARK", "Tables", kReadsTables, in_report, table_text,
     "One character, or tab. By default, the header's: a comma, a semicolon, a tab or a bar."},
    {"decimal", &S::decimal, "MARK", "Tables", kReadsTables, in_report, table_text,
     "The decimal mark, a point or a comma. By default, the one that the numbers show."},
    {"encoding", &S::encoding, "NAME", "Tables", kReadsTables, in_report, table_text,
     "The text's encoding, such as windows-1252. By default UTF-8, unless a byte-order mark says otherwise."},
    {"date_format", &S::date_format, "FORMAT", "Tables", kReadsTables, in_report, table_text,
     "How dates are written, such as %d/%m/%Y. By default, as each column shows."},
    {"no_header", &S::no_header, "", "Tables", kReadsTables, in_report, table_text,
     "The table has no header. Its columns are named 1, 2 and so on.", {}, {}, {}, kImplied},
    {"keep", &S::keep, "NAMES", "Tables", "predict", nowhere, table_text,
     "Write CSV, with these columns copied before the prediction."},

    {"loss", &S::loss, "NAME", "Objective", kFits, in_model, nothing,
     "logistic or a hinge for classes; poisson, tweedie or gamma for counts and amounts; the others for any values. "
     "auto goes by the labels.", {}, losses},
    {"power", &S::power, "P", "Objective", kFits, in_model, nothing,
     "The power of the tweedie loss. By default, 1.5.", {1, 2, true, true}},
    {"delta", &S::delta, "D", "Objective", kFits, in_model, nothing,
     "The residual at which the huber loss becomes straight. By default, the labels' median distance from their "
     "median.", kPositive},
    {"quantile", &S::quantile, "Q", "Objective", kFits, in_model, nothing,
     "The share of the labels that the quantile loss leaves below the fit. By default, 0.5.", {0, 1, true, true}},
    {"multiclass", &S::multiclass, "NAME", "Objective", kFits, in_model, nothing,
     "ovr fits each of three or more classes against the rest. auto does so for the hinge losses.", {},
     {"auto", "softmax", "ovr"}, {}, kImplied},
    {"C", &S::c, "X", "Objective", kFits, in_model, nothing,
     "The inverse strength of the penalty, as in scikit-learn and LIBLINEAR. For the huber and quantile losses, the "
     "default is scaled so that the labels' unit does not matter.", kPositive},
    {"l1_ratio", &S::l1_ratio, "X", "Objective", kFits, in_model, nothing,
     "The share of that penalty that is L1.", kShare},
    {"l1", &S::l1, "X", "Objective", kFits, in_model, nothing,
     "The factor of the L1 penalty, instead of -C. Makes --l2 0 unless given.", kNotNegative},
    {"l2", &S::l2, "X", "Objective", kFits, in_model, nothing,
     "The factor of the L2 penalty, instead of -C. Makes --l1 0 unless given.", kNotNegative},
    {"intercept", &S::intercept, "", "Objective", kFits, in_model, nothing,
     "Fit no intercept. The intercept is never penalised."},
    {"standardize", &S::standardize, "", "Objective", kFits, in_model, nothing,
     "Penalise each weight times its feature's standard deviation. By default that is done for a table's numbers alone. Weights stay on the original scale."},
    {"penalty_factors", &S::penalty_factors, "FILE", "Objective", kFits, in_report, nothing,
     "Lines of FEATURE FACTOR, by id or name. The penalty of a weight is multiplied by its factor, or by 1."},
    {"unpenalized", &S::unpenalized, "NAMES", "Objective", kFits, in_model, nothing,
     "Give the factor 0 to these features, or to every feature of these columns."},
    {"limits", &S::limits, "FILE", "Objective", kFits, in_report, nothing,
     "Lines of FEATURE LOWER UPPER, by id or name, with inf allowed. The weights stay within them."},
    {"nonnegative", &S::nonnegative, "", "Objective", kFits, in_model, nothing,
     "Keep every weight at 0 or above. The intercept is free.", {}, {}, {}, kImplied},
    {"prior", &S::prior, "FILE", "Objective", kFits, in_report, nothing,
     "A model to update: the penalty acts on the distance from its weights."},

    {"solver", &S::solver, "NAME", "Solver", "train cv", in_report, nothing,
     "auto chooses from the data and the penalty.", {}, solvers},
    {"solvers", &S::solvers, "LIST", "Solver", "compare", in_config, nothing,
     "The solvers to compare. By default, all that suit the penalty.", {}, solvers},
    {"tol", &S::tol, "X", "Solver", kFits, in_model, nothing,
     "Stop once F - F* <= tol * min(F, F0 - F), where F0 is the objective with no weights.", kBelowOne, {}, "-adam"},
    {"max_iterations", &S::max_iterations, "N", "Solver", kFits, in_report, nothing,
     "Stop after this many iterations.", kAtLeastOne},
    {"max_seconds", &S::max_seconds, "X", "Solver", kFits, in_report, nothing,
     "Stop a fit after this long. In compare and cv, each fit has its own clock.", kPositive},
    {"device", &S::device, "NAME", "Solver", kFits, in_report, nothing,
     "auto uses a GPU only for large problems; cuda fails without one.", {}, {"auto", "cpu", "cuda"}},
    {"threads", &S::threads, "N", "Solver", kEvery, in_report, nothing,
     "0 uses every usable core. Results do not depend on it.", {0, kMostThreads}},
    {"seed", &S::seed, "N", "Solver", kFits, in_model, nothing,
     "Seeds every shuffle.", kNotNegative},
    {"memory", &S::memory, "SIZE", "Solver", kReads, in_report, nothing,
     "The memory to plan for, such as 500M or 16G. By default, the machine's or the container's."},
    {"init", &S::init, "FILE", "Solver", "train compare", in_report, nothing,
     "A model to start from. Its features may differ from the data's."},
    {"checkpoint", &S::checkpoint, "FILE", "Solver", "train", in_config, nothing,
     "Keep the state of the fit in this file."},
    {"resume", &S::resume, "", "Solver", "train", in_config, nothing,
     "Continue from --checkpoint if that file exists."},

    {"folds", &S::folds, "K", "Cross-validation", "cv", in_config, nothing,
     "The number of folds: as many as rows for leave-one-out, or 1 to choose on --validation or --holdout.", {1, 10000}},
    {"fold_file", &S::fold_file, "FILE", "Cross-validation", "cv", in_config, nothing,
     "Take each row's fold from this file, as --write-folds writes it."},
    {"l1_ratios", &S::l1_ratios, "LIST", "Cross-validation", "cv", in_config, nothing,
     "Search C at each of these L1 ratios, such as 0,0.5,1.", kShare},
    {"search", &S::search, "NAME", "Cross-validation", "cv", in_config, nothing,
     "The option to search. auto is l1 or l2 if one was given, and C otherwise.", {}, {"auto", "C", "l1", "l2"}},
    {"points", &S::points, "N", "Cross-validation", "cv", in_config, nothing,
     "How many values to try first, over a range that comes from the data. More follow while the score improves.", {2, 1000}},
    {"values", &S::values, "LIST", "Cross-validation", "cv", in_config, nothing,
     "The values to try instead, such as 0.1,1,10.", kPositive},
    {"rule", &S::rule, "NAME", "Cross-validation", "cv", in_config, nothing,
     "1se takes the strongest penalty within one standard error of the best.", {}, {"best", "1se"}},
    {"write_folds", &S::write_folds, "FILE", "Cross-validation", "cv", nowhere, nothing,
     "Write each row's fold, from 0, so that another tool can use the same."},
    {"out_of_fold", &S::out_of_fold, "FILE", "Cross-validation", "cv", nowhere, nothing,
     "Write each row's held-out prediction at the chosen penalty: its probability, if the loss has one, or as --type says."},
    {"write_path", &S::write_path, "FILE", "Cross-validation", "cv", nowhere, nothing,
     "Write every penalty's non-zero weights as CSV."},

    {"epochs", &S::epochs, "N", "Adam", kFits, in_model, nothing,
     "Passes over the data.", {1, 1e9}, {}, "adam"},
    {"batch_size", &S::batch_size, "N", "Adam", kFits, in_model, nothing,
     "Rows per step.", {1, 1e9}, {}, "adam"},
    {"learning_rate", &S::learning_rate, "X", "Adam", kFits, in_model, nothing,
     "About how far a step moves a weight.", kPositive, {}, "adam"},
    {"schedule", &S::schedule, "NAME", "Adam", kFits, in_model, nothing,
     "linear decays the learning rate to zero over the epochs.", {}, {"constant", "linear"}, "adam"},
    {"shuffle", &S::shuffle, "", "Adam", kFits, in_model, nothing,
     "Take the rows in file order.", {}, {}, "adam"},
    {"beta1", &S::beta1, "X", "Adam", kFits, in_model, nothing,
     "The decay of the gradient's mean.", kBelowOne, {}, "adam"},
    {"beta2", &S::beta2, "X", "Adam", kFits, in_model, nothing,
     "The decay of the gradient's mean square.", kBelowOne, {}, "adam"},
    {"epsilon", &S::epsilon, "X", "Adam", kFits, in_model, nothing,
     "Added to the root of that mean square.", kPositive, {}, "adam"},
    {"patience", &S::patience, "N", "Adam", kFits, in_model, nothing,
     "With validation data, stop after this many epochs without a better --metric and keep the best. 0 turns that off.",
     kNotNegative, {}, "adam"},
    {"backward", &S::backward, "NAME", "Adam", kFits, in_report, nothing,
     "How a batch's gradient is grouped by feature. Changes only the speed.", {}, {"auto", "scan", "sort"}, "adam"},

    {"type", &S::type, "NAME", "Output", "predict cv", nowhere, nothing,
     "value is the label or the regression value; margin is x.w + b.", {}, {"value", "probability", "margin"}},
    {"threshold", &S::threshold, "P", "Output", "predict evaluate", nowhere, nothing,
     "Predict a label, or the positive one of two classes, above this probability, not above 0.5.", kShare},
    {"per_class", &S::per_class, "", "Output", "evaluate", nowhere, nothing,
     "Also give each class's precision, recall and F1."},
    {"header", &S::header, "", "Output", "predict", nowhere, nothing,
     "Start with a line that names the columns."},
    {"verbatim", &S::verbatim, "", "Output", "predict cv run export", nowhere, nothing,
     "Write CSV for a program: text that a spreadsheet would run as a formula gets no apostrophe."},
    {"top", &S::top, "N", "Output", "predict inspect", nowhere, nothing,
     "How many weights or labels inspect lists. If given, predict writes so many best classes as LABEL:SCORE.", kNotNegative},
    {"class", &S::only_class, "LABEL", "Output", "inspect", nowhere, nothing,
     "List only this class's weights, of a model with more than two."},
    {"output", &S::output, "FILE", "Output", "train predict cv run export convert", in_config, nothing,
     "Where to write the result; for run, a folder."},
    {"report", &S::report, "FILE", "Output", "evaluate compare cv", in_config, nothing,
     "Also write an HTML report with charts."},
    {"format", &S::format, "NAME", "Output", "export", nowhere, nothing,
     "A model for liblinear-predict, or a table of coefficients. -o FILE.csv implies csv.", {}, {"liblinear", "csv"}},
    {"feature_names", &S::feature_names, "FILE", "Output", "train inspect compare cv export", in_report, nothing,
     "Lines of ID NAME, or one name per line from id 1, or from id 0 if the data had it."},
    {"config", &S::config, "FILE", "Output", kFits, nowhere, nothing,
     "A JSON file of options. Flags override it."},
    {"json", &S::json, "", "Output", "train evaluate inspect compare cv run", nowhere, nothing,
     "Print the result as JSON."},
    {"quiet", &S::quiet, "", "Output", kEvery, nowhere, nothing,
     "Log only warnings and errors."},
    {"verbose", &S::verbose, "", "Output", kEvery, nowhere, nothing,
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
