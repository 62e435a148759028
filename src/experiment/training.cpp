#include "experiment/training.hpp"

#include <fmt/format.h>

#include "config/layers.hpp"
#include "core/cluster.hpp"
#include "core/error.hpp"
#include "core/memory_limit.hpp"
#include "core/text.hpp"
#include "experiment/checkpointing.hpp"
#include "experiment/validation_set.hpp"
#include "io/dataset_reader.hpp"
#include "io/model_file.hpp"
#include "solvers/catalogue.hpp"

namespace sparsefit {
namespace {

/// The chosen metric, turned so that lower is better.
double badness(const Metrics& metrics, const std::string& name, const std::string& data_name) {
  const Metric& metric = metrics[name];
  if (!metric.value) {
    throw InputError(fmt::format("{}: {} needs exactly two classes, both present. Choose another --metric.", data_name,
                                 metric.name));
  }
  return higher_is_better(metric.name) ? -*metric.value : *metric.value;
}

Buffer<double> initial_weights(const Model& model, const Problem& problem, const std::string& path) {
  const auto& classes = problem.targets().classes;
  if (!std::ranges::equal(model.classes, classes, same_label)) {
    const auto describe = [](const auto& labels) {
      return labels.empty() ? "regression" : "the classes " + listed(labels);
    };
    throw InputError(fmt::format("{}: the model is for {}, but this fit is for {}. Leave out --init.", printable(path),
                                 describe(model.classes), describe(classes)));
  }
  return problem.weights_of(model);
}

std::string describe_training(const Settings& settings, const FitResult& fit) {
  Json training{{"solver", fit.solver},
                {"status", name_of(fit.status)},
                {"objective", fit.objective},
                {"gap", fit.gap},
                {"certified", fit.certified}};
  training.update(settings_to_json(settings, Kept::in_model));
  return dump_json(training);
}

}  // namespace

ReadOptions read_options(const Settings& settings) {
  const RowStart labelled = settings.weighted ? RowStart::weighted_label : RowStart::label;
  return {.start = settings.unlabeled ? RowStart::nothing : labelled,
          .regression = settings.is_regression(),
          .memory = memory_limit(settings.memory)};
}

TrainingData read_training_data(const Settings& settings, Observer& observer) {
  const Stopwatch clock;
  TrainingData data;
  ReadOptions shared = read_options(settings);
  shared.is_shared = cluster().size() > 1;
  data.train = read_dataset(settings.data, shared, observer);
  if (!settings.row_weights.empty()) apply_row_weights(settings.row_weights, data.train);
  if (!settings.validation.empty() && cluster().leads())
    data.validation = read_dataset(settings.validation, read_options(settings), observer);
  data.read_seconds = clock.seconds();
  const SparseView& matrix = data.train.matrix;
  observer.note(fmt::format("read {}, {} and {} in {:.3g} s", counted(data.train.total_rows, "row"),
                            counted(matrix.columns, "feature"), counted(data.train.total_nonzeros, "non-zero"),
                            data.read_seconds));
  if (data.train.total_rows > 0 && matrix.columns == 0)
    observer.warn("no row has a feature; only an intercept can be fitted");
  return data;
}

std::vector<std::string> input_paths(const Settings& settings) {
  std::vector<std::string> paths = settings.data;
  paths.insert(paths.end(), settings.validation.begin(), settings.validation.end());
  for (const std::string& path : {settings.row_weights, settings.config}) {
    if (!path.empty()) paths.push_back(path);
  }
  return paths;
}

void check_solver(const Settings& settings, Observer& observer) {
  if (settings.solver != "auto") {
    if (const std::string why = why_unsuitable(solver_kind(settings.solver), settings); !why.empty())
      throw UsageError(why);
  }
  for (const OptionSpec& option : option_table()) {
    if (!settings.given.contains(option.key) || option.is_used_by(settings.solver)) continue;
    observer.warn(fmt::format("{} is ignored by --solver {}{}", option.flag(), settings.solver,
                              option.is_used_by("adam") ? "; only adam uses it" : ""));
  }
}

Training train_model(const TrainingData& data, const Settings& settings, Observer& observer) {
  const Stopwatch clock;
  const Problem problem(data.train, settings);
  FitRequest request{problem, settings, observer, clock};
  std::optional<ValidationSet> validation;
  if (data.validation) validation.emplace(*data.validation, problem.empty_model());
  if (!settings.validation.empty()) {
    // Only the first rank holds the validation data.
    request.score = [&](std::span<const double> weights) {
      return cluster().total(
          validation ? badness(validation->score(problem.model_of(weights)), settings.metric, data.validation->name)
                     : 0);
    };
  }
  const Buffer<double> start =
      settings.init.empty() ? Buffer<double>() : initial_weights(read_model(settings.init), problem, settings.init);
  request.start = start;
  std::optional<FileCheckpoints> checkpoints;
  if (!settings.checkpoint.empty()) request.checkpoints = &checkpoints.emplace(data, problem, settings, observer);
  Training training;
  const std::uint64_t bytes_before = cluster().bytes_exchanged();
  training.fit = fit(request, make_plan(problem, settings, observer));
  training.bytes_exchanged = cluster().bytes_exchanged() - bytes_before;
  training.model = problem.model_of(training.fit.weights);
  training.model.training = describe_training(settings, training.fit);
  training.fit.weights = {};
  training.fit.margins = {};
  training.fit_seconds = clock.seconds();
  if (validation) training.validation = validation->score(training.model);
  return training;
}

Json metrics_to_json(const Metrics& metrics) {
  Json fields{{"rows", metrics.rows}};
  for (const auto& [name, value] : metrics.values) fields[std::string(name)] = value ? Json(*value) : Json();
  return fields;
}

Json training_report(const TrainingData& data, const Settings& settings, const Training& training) {
  const FitResult& fit = training.fit;
  Json history = Json::array();
  for (const HistoryEntry& entry : fit.history) {
    history.push_back({{"iteration", entry.iteration}, {"seconds", entry.seconds}, {"objective", entry.objective}});
    if (entry.gap) history.back()["gap"] = *entry.gap;
  }
  const SparseView& matrix = data.train.matrix;
  return {{"status", name_of(fit.status)},
          {"solver", fit.solver},
          {"device", fit.device},
          {"objective", fit.objective},
          {"gap", fit.gap},
          {"certified", fit.certified},
          {"iterations", fit.iterations},
          {"passes", fit.passes},
          {"ranks", cluster().size()},
          {"bytes_exchanged", training.bytes_exchanged},
          {"rows", data.train.total_rows},
          {"features", matrix.columns},
          {"nonzeros", data.train.total_nonzeros},
          {"nonzero_weights", training.model.nonzero_weights()},
          {"seconds",
           {{"read", data.read_seconds},
            {"fit", training.fit_seconds},
            {"write", training.write_seconds},
            {"total", data.read_seconds + training.fit_seconds + training.write_seconds}}},
          {"validation", training.validation ? metrics_to_json(*training.validation) : Json()},
          {"config", settings_to_json(settings, Kept::in_report)},
          {"history", history}};
}

}  // namespace sparsefit
