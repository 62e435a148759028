#include "config/option_table.hpp"

namespace sparsefit {
namespace {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a path of members
#define AT(field) +[](Settings& settings) { return &settings.field; }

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
    {"data", AT(data), "DATA", "Data", kFits, in_report, nothing,
     "The training files; - is standard input."},
    {"validation", AT(reading.validation), "DATA", "Data", kFits, in_report, nothing,
     "Data to score the model on, and for Adam to stop early on. May name several files."},
    {"holdout", AT(holdout), "SHARE", "Data", kFits, in_report, nothing,
     "Hold out this share of the rows as the validation data.", {0, 1, true, true}},
    {"split", AT(split), "NAME", "Data", kFits, in_report, nothing,
     "How --holdout and cv divide the rows. auto keeps any groups together; time scores only later rows.", {},
     {"auto", "random", "group", "time"}, {}, kImplied},
    {"metric", AT(metric), "NAME", "Data", kFits, in_model, nothing,
     "What early stopping, cv, compare and run judge held-out data by. auto suits the loss.", {},
     {"auto", "log_loss", "accuracy", "auc", "rmse", "mae", "r2", "deviance", "d2", "loss", "micro_f1", "macro_f1",
      "precision_at_1"}, "adam"},
    {"weighted", AT(reading.weighted), "", "Data", kReads, in_report, libsvm,
     "Rows start with label:weight. A row without a weight has weight 1."},
    {"multilabel", AT(reading.multilabel), "", "Data", "train predict evaluate inspect compare cv convert", in_model, rows,
     "Rows start with a list of labels, such as 3,17,40, or with none. Each label gets a fit.", {}, {}, {}, kImplied},
    {"unlabeled", AT(reading.unlabeled), "", "Data", "predict inspect", nowhere, rows,
     "Rows have no label."},
    {"keep_blank_lines", AT(reading.keep_blank_lines), "", "Data", "predict inspect", nowhere, libsvm_text,
     "With --unlabeled, a blank line is a row with no features."},
    {"row_weights", AT(reading.row_weights), "FILE", "Data", kFits, in_report, nothing,
     "A file with one weight per row."},
    {"offsets", AT(reading.offsets), "FILE", "Data", "train predict evaluate compare cv", in_report, nothing,
     "A file with one number per row that is added to its margin, such as the log of its exposure."},
    {"validation_offsets", AT(reading.validation_offsets), "FILE", "Data", kFits, in_report, nothing,
     "The same for the rows of --validation."},
    {"no_offsets", AT(reading.no_offsets), "", "Data", "train predict evaluate compare cv", in_report, nothing,
     "Take every offset as 0, although the model or the prior was trained with offsets.", {}, {}, {}, kImplied},
    {"class_weight", AT(class_weight), "SPEC", "Data", kFits, in_model, nothing,
     "none, balanced, or LABEL=WEIGHT,... Multiplies the row weights."},
    {"positive_class", AT(fitting.positive_class), "LABEL", "Data", kFits, in_model, nothing,
     "Which of two classes is the positive one. By default, the larger label."},

    {"target", AT(reading.table.target), "COLUMN", "Tables", kReadsTables, in_report, table_column,
     "The data is a table with a header, and this column is to be predicted. A model remembers it."},
    {"numeric", AT(reading.table.numeric), "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns to use as numbers. By default, those of measurements. A stray word is then missing, and the target a quantity."},
    {"categorical", AT(reading.table.categorical), "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns with a feature per level. By default, all that are not numeric. The target then has classes."},
    {"text", AT(reading.table.text), "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns with a feature per word."},
    {"ignore", AT(reading.table.ignore), "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns that give no features."},
    {"date", AT(reading.table.date), "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns of dates. By default, those whose spelling shows it."},
    {"exact", AT(reading.table.exact), "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Columns whose levels stay apart in every spelling, such as Paris and PARIS, or 3 and 3.0."},
    {"cross", AT(reading.table.cross), "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "Add the product of two columns, written A:B. May be repeated."},
    {"ngrams", AT(ngrams), "N", "Tables", kEncodes, in_report, text_column,
     "Also take runs of up to this many words.", {1, kMostNgramWords}, {}, {}, kImplied},
    {"char_ngrams", AT(char_ngrams), "A-B", "Tables", kEncodes, in_report, text_column,
     "Also take runs of A to B characters within words, such as 3-5."},
    {"text_weight", AT(text_weight), "NAME", "Tables", kEncodes, in_report, text_column,
     "A word's value. tfidf is scaled to unit length per column.", {}, {"tfidf", "count", "binary"}, {}, kImplied},
    {"min_count", AT(reading.table.min_count), "N", "Tables", kEncodes, in_report, table_column,
     "Drop the levels and words that fewer rows have.", kAtLeastOne, {}, {}, kImplied},
    {"hash_bits", AT(reading.table.hash_bits), "N", "Tables", kEncodes, in_report, new_encoding,
     "Hash levels and words into 2^N features, to bound memory. 0 keeps their names.", {0, kMostHashBits}, {}, {}, kImplied},
    {"weight_column", AT(reading.table.weight_column), "COLUMN", "Tables", kEncodes, in_report, table_column,
     "The rows' weights."},
    {"offset_column", AT(reading.table.offset_column), "COLUMN", "Tables", kEncodes, in_report, table_column,
     "A number that is added to each row's margin."},
    {"exposure_column", AT(reading.table.exposure_column), "COLUMN", "Tables", kEncodes, in_report, table_column,
     "A number whose log is added to each row's margin."},
    {"group_column", AT(reading.table.group_column), "COLUMN", "Tables", kEncodes, in_report, table_column,
     "Rows with one value here stay on one side of every split."},
    {"missing", AT(reading.table.missing), "NAMES", "Tables", kEncodes, in_report, new_encoding,
     "More marks for a missing cell, beside an empty cell, NA, NaN, N/A, null and None."},
    {"delimiter", AT(delimiter), "MARK", "Tables", kReadsTables, in_report, table_text,
     "One character, or tab. By default, the header's: a comma, a semicolon, a tab or a bar."},
    {"decimal", AT(decimal), "MARK", "Tables", kReadsTables, in_report, table_text,
     "The decimal mark, a point or a comma. By default, the one that the numbers show."},
    {"encoding", AT(reading.dialect.encoding), "NAME", "Tables", kReadsTables, in_report, table_text,
     "The text's encoding, such as windows-1252. By default UTF-8, unless a byte-order mark says otherwise."},
    {"date_format", AT(reading.dialect.date_format), "FORMAT", "Tables", kReadsTables, in_report, table_text,
     "How dates are written, such as %d/%m/%Y. By default, as each column shows."},
    {"no_header", AT(reading.dialect.has_no_header), "", "Tables", kReadsTables, in_report, table_text,
     "The table has no header. Its columns are named 1, 2 and so on.", {}, {}, {}, kImplied},
    {"keep", AT(reading.table.keep), "NAMES", "Tables", "predict", nowhere, table_text,
     "Write CSV, with these columns copied before the prediction."},

    {"loss", AT(loss), "NAME", "Objective", kFits, in_model, nothing,
     "logistic or a hinge for classes; poisson, tweedie or gamma for counts and amounts; the others for any values. "
     "auto goes by the labels.", {}, losses},
    {"power", AT(power), "P", "Objective", kFits, in_model, nothing,
     "The power of the tweedie loss. By default, 1.5.", {1, 2, true, true}},
    {"delta", AT(delta), "D", "Objective", kFits, in_model, nothing,
     "The residual at which the huber loss becomes straight. By default, the labels' median distance from their "
     "median.", kPositive},
    {"quantile", AT(quantile), "Q", "Objective", kFits, in_model, nothing,
     "The share of the labels that the quantile loss leaves below the fit. By default, 0.5.", {0, 1, true, true}},
    {"multiclass", AT(multiclass), "NAME", "Objective", kFits, in_model, nothing,
     "ovr fits each of three or more classes against the rest. auto does so for the hinge losses.", {},
     {"auto", "softmax", "ovr"}, {}, kImplied},
    {"C", AT(fitting.penalty.c), "X", "Objective", kFits, in_model, nothing,
     "The inverse strength of the penalty, as in scikit-learn and LIBLINEAR. For the huber and quantile losses, the "
     "default is scaled so that the labels' unit does not matter.", kPositive},
    {"l1_ratio", AT(fitting.penalty.l1_ratio), "X", "Objective", kFits, in_model, nothing,
     "The share of that penalty that is L1.", kShare},
    {"l1", AT(fitting.penalty.l1), "X", "Objective", kFits, in_model, nothing,
     "The factor of the L1 penalty, instead of -C. Makes --l2 0 unless given.", kNotNegative},
    {"l2", AT(fitting.penalty.l2), "X", "Objective", kFits, in_model, nothing,
     "The factor of the L2 penalty, instead of -C. Makes --l1 0 unless given.", kNotNegative},
    {"intercept", AT(fitting.intercept), "", "Objective", kFits, in_model, nothing,
     "Fit no intercept. The intercept is never penalised."},
    {"standardize", AT(standardize), "", "Objective", kFits, in_model, nothing,
     "Penalise each weight times its feature's standard deviation. By default that is done for a table's numbers alone. Weights stay on the original scale."},
    {"penalty_factors", AT(reading.penalty_factors), "FILE", "Objective", kFits, in_report, nothing,
     "Lines of FEATURE FACTOR, by id or name. The penalty of a weight is multiplied by its factor, or by 1."},
    {"unpenalized", AT(reading.unpenalized), "NAMES", "Objective", kFits, in_model, nothing,
     "Give the factor 0 to these features, or to every feature of these columns."},
    {"limits", AT(reading.limits), "FILE", "Objective", kFits, in_report, nothing,
     "Lines of FEATURE LOWER UPPER, by id or name, with inf allowed. The weights stay within them."},
    {"nonnegative", AT(reading.nonnegative), "", "Objective", kFits, in_model, nothing,
     "Keep every weight at 0 or above. The intercept is free.", {}, {}, {}, kImplied},
    {"prior", AT(prior), "FILE", "Objective", kFits, in_report, nothing,
     "A model to update: the penalty acts on the distance from its weights."},

    {"auto", AT(is_auto), "", "Without tuning", "train cv", in_model, nothing,
     "Stands for --smooth all --pairs 24 --learn-penalties, and takes a column of sentences as --text.", {}, {}, {}, kImplied},
    {"smooth", AT(fitting.shapes.smooth), "NAMES", "Without tuning", "train cv", in_model, table,
     "Give each of these numbers or dates a curve; all takes every one."},
    {"increasing", AT(fitting.shapes.increasing), "NAMES", "Without tuning", "train cv", in_model, table,
     "Give each of these a curve that never falls. It takes part in no pair."},
    {"decreasing", AT(fitting.shapes.decreasing), "NAMES", "Without tuning", "train cv", in_model, table,
     "Likewise, one that never rises."},
    {"pairs", AT(pairs), "N", "Without tuning", "train cv", in_model, table,
     "Add up to so many interactions of two columns, chosen by the evidence in the training rows.", {0, kMostPairs}},
    {"learn_penalties", AT(learn_penalties), "", "Without tuning", "train cv", in_model, nothing,
     "Learn one L2 strength per term, by marginal likelihood. libsvm data gets one for all."},

    {"solver", AT(solver), "NAME", "Solver", "train cv", in_report, nothing,
     "auto chooses from the data and the penalty.", {}, solvers},
    {"solvers", AT(solvers), "LIST", "Solver", "compare", in_config, nothing,
     "The solvers to compare. By default, all that suit the penalty.", {}, solvers},
    {"tol", AT(fitting.tol), "X", "Solver", kFits, in_model, nothing,
     "Stop once F - F* <= tol * min(F, F0 - F), where F0 is the objective with no weights.", kBelowOne, {}, "-adam"},
    {"max_iterations", AT(fitting.max_iterations), "N", "Solver", kFits, in_report, nothing,
     "Stop after this many iterations.", kAtLeastOne},
    {"max_seconds", AT(fitting.max_seconds), "X", "Solver", kFits, in_report, nothing,
     "Stop a fit after this long. In compare and cv, each fit has its own clock.", kPositive},
    {"device", AT(device), "NAME", "Solver", kFits, in_report, nothing,
     "auto uses a GPU only for large problems; cuda fails without one.", {}, {"auto", "cpu", "cuda"}},
    {"threads", AT(threads), "N", "Solver", kEvery, in_report, nothing,
     "0 uses every usable core. Results do not depend on it.", {0, kMostThreads}},
    {"seed", AT(fitting.seed), "N", "Solver", kFits, in_model, nothing,
     "Seeds every shuffle.", kNotNegative},
    {"memory", AT(memory), "SIZE", "Solver", kReads, in_report, nothing,
     "The memory to plan for, such as 500M or 16G. By default, the machine's or the container's."},
    {"init", AT(init), "FILE", "Solver", "train compare", in_report, nothing,
     "A model to start from. Its features may differ from the data's."},
    {"checkpoint", AT(checkpoint), "FILE", "Solver", "train", in_config, nothing,
     "Keep the state of the fit in this file."},
    {"resume", AT(resume), "", "Solver", "train", in_config, nothing,
     "Continue from --checkpoint if that file exists."},

    {"folds", AT(folds), "K", "Cross-validation", "cv", in_config, nothing,
     "The number of folds: as many as rows for leave-one-out, or 1 to choose on --validation or --holdout.", {1, 10000}},
    {"fold_file", AT(searching.fold_file), "FILE", "Cross-validation", "cv", in_config, nothing,
     "Take each row's fold from this file, as --write-folds writes it."},
    {"l1_ratios", AT(searching.l1_ratios), "LIST", "Cross-validation", "cv", in_config, nothing,
     "Search C at each of these L1 ratios, such as 0,0.5,1.", kShare},
    {"search", AT(search), "NAME", "Cross-validation", "cv", in_config, nothing,
     "The option to search. auto is l1 or l2 if one was given, and C otherwise.", {}, {"auto", "C", "l1", "l2"}},
    {"points", AT(points), "N", "Cross-validation", "cv", in_config, nothing,
     "How many values to try first, over a range that comes from the data. More follow while the score improves.", {2, 1000}},
    {"values", AT(searching.values), "LIST", "Cross-validation", "cv", in_config, nothing,
     "The values to try instead, such as 0.1,1,10.", kPositive},
    {"rule", AT(rule), "NAME", "Cross-validation", "cv", in_config, nothing,
     "1se takes the strongest penalty within one standard error of the best.", {}, {"best", "1se"}},
    {"write_folds", AT(write_folds), "FILE", "Cross-validation", "cv", nowhere, nothing,
     "Write each row's fold, from 0, so that another tool can use the same."},
    {"out_of_fold", AT(out_of_fold), "FILE", "Cross-validation", "cv", nowhere, nothing,
     "Write each row's held-out prediction at the chosen penalty: its probability, if the loss has one, or as --type says."},
    {"write_path", AT(write_path), "FILE", "Cross-validation", "cv", nowhere, nothing,
     "Write every penalty's non-zero weights as CSV."},

    {"epochs", AT(fitting.adam.epochs), "N", "Adam", kFits, in_model, nothing,
     "Passes over the data.", {1, 1e9}, {}, "adam"},
    {"batch_size", AT(fitting.adam.batch_size), "N", "Adam", kFits, in_model, nothing,
     "Rows per step.", {1, 1e9}, {}, "adam"},
    {"learning_rate", AT(fitting.adam.learning_rate), "X", "Adam", kFits, in_model, nothing,
     "About how far a step moves a weight.", kPositive, {}, "adam"},
    {"schedule", AT(schedule), "NAME", "Adam", kFits, in_model, nothing,
     "linear decays the learning rate to zero over the epochs.", {}, {"constant", "linear"}, "adam"},
    {"shuffle", AT(fitting.adam.shuffle), "", "Adam", kFits, in_model, nothing,
     "Take the rows in file order.", {}, {}, "adam"},
    {"beta1", AT(fitting.adam.beta1), "X", "Adam", kFits, in_model, nothing,
     "The decay of the gradient's mean.", kBelowOne, {}, "adam"},
    {"beta2", AT(fitting.adam.beta2), "X", "Adam", kFits, in_model, nothing,
     "The decay of the gradient's mean square.", kBelowOne, {}, "adam"},
    {"epsilon", AT(fitting.adam.epsilon), "X", "Adam", kFits, in_model, nothing,
     "Added to the root of that mean square.", kPositive, {}, "adam"},
    {"patience", AT(fitting.adam.patience), "N", "Adam", kFits, in_model, nothing,
     "With validation data, stop after this many epochs without a better --metric and keep the best. 0 turns that off.",
     kNotNegative, {}, "adam"},
    {"backward", AT(backward), "NAME", "Adam", kFits, in_report, nothing,
     "How a batch's gradient is grouped by feature. Changes only the speed.", {}, {"auto", "scan", "sort"}, "adam"},

    {"type", AT(type), "NAME", "Output", "predict cv", nowhere, nothing,
     "value is the label or the regression value; margin is x.w + b.", {}, {"value", "probability", "margin"}},
    {"threshold", AT(threshold), "P", "Output", "predict evaluate", nowhere, nothing,
     "Predict a label, or the positive one of two classes, above this probability, not above 0.5.", kShare},
    {"per_class", AT(per_class), "", "Output", "evaluate", nowhere, nothing,
     "Also give each class's precision, recall and F1."},
    {"header", AT(header), "", "Output", "predict", nowhere, nothing,
     "Start with a line that names the columns."},
    {"verbatim", AT(reading.verbatim), "", "Output", "predict cv run export", nowhere, nothing,
     "Write CSV for a program: text that a spreadsheet would run as a formula gets no apostrophe."},
    {"top", AT(top), "N", "Output", "predict inspect", nowhere, nothing,
     "How many weights or labels inspect lists. If given, predict writes so many best classes as LABEL:SCORE.", kNotNegative},
    {"class", AT(only_class), "LABEL", "Output", "inspect", nowhere, nothing,
     "List only this class's weights, of a model with more than two."},
    {"output", AT(output), "FILE", "Output", "train predict cv run export convert", in_config, nothing,
     "Where to write the result; for run, a folder."},
    {"report", AT(report), "FILE", "Output", "train evaluate compare cv", in_config, nothing,
     "Also write an HTML report with charts."},
    {"format", AT(format), "NAME", "Output", "export", nowhere, nothing,
     "A model for liblinear-predict, or a table of coefficients. -o FILE.csv implies csv.", {}, {"liblinear", "csv"}},
    {"feature_names", AT(reading.feature_names), "FILE", "Output", "train inspect compare cv export", in_report, nothing,
     "Lines of ID NAME, or one name per line from id 1, or from id 0 if the data had it."},
    {"config", AT(config), "FILE", "Output", kFits, nowhere, nothing,
     "A JSON file of options. Flags override it."},
    {"json", AT(json), "", "Output", "train evaluate inspect compare cv run", nowhere, nothing,
     "Print the result as JSON."},
    {"quiet", AT(quiet), "", "Output", kEvery, nowhere, nothing,
     "Log only warnings and errors."},
    {"verbose", AT(verbose), "", "Output", kEvery, nowhere, nothing,
     "Log every iteration."},
  };
}
// clang-format on
#undef AT

}  // namespace

std::span<const OptionSpec> option_table() {
  static const std::vector<OptionSpec> table = make_table();
  return table;
}

}  // namespace sparsefit
