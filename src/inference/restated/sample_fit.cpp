#include "inference/restated/sample_fit.hpp"

#include <numbers>

#include "additive/learning/sampling.hpp"
#include "inference/errors/distributions.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Σ term(row) over the rows that have a weight.
template <class Term>
double sum_over_rows(const Problem& problem, const Term& term) {
  constexpr std::size_t kRowsAtOnce = 4096;
  const std::span<const double> shares = problem.rows().weights;
  std::vector<double> sums(divide_up(shares.size(), kRowsAtOnce));
  parallel_pieces(shares.size(), kRowsAtOnce, 16 * shares.size(), [&](std::size_t begin, std::size_t end) {
    double sum = 0;
    for (std::size_t row = begin; row < end; ++row) sum += shares[row] > 0 ? term(row) : 0;
    sums[begin / kRowsAtOnce] = sum;
  });
  CompensatedSum total;
  for (const double sum : sums) total.add(sum);
  return total.value();
}

double times_log(double x, double y) { return x == 0 ? 0 : x * std::log(y); }

/// The log density of Tweedie's distribution at its own mean y > 0: a Poisson number of gamma amounts. `precision` is
/// the weight over the dispersion.
double saturated_tweedie(double y, double power, double precision) {
  constexpr double kManyEvents = 1e4;  // beyond which the saddlepoint is as good as the series
  constexpr double kLeastTerm = 1e-16;
  const double events = precision * std::pow(y, 2 - power) / (2 - power);
  if (events > kManyEvents) return -std::log(2 * std::numbers::pi * std::pow(y, power) / precision) / 2;
  const double shape = (2 - power) / (power - 1);
  const double amounts = events * shape;  // y over the gamma's scale
  const auto log_term = [&](double j) {
    return j * (std::log(events) + shape * std::log(amounts)) - log_gamma(j + 1) - log_gamma(j * shape);
  };
  const double middle = larger(std::round(events), 1);
  const double peak = log_term(middle);
  double sum = 1;
  for (const double step : {-1.0, 1.0}) {
    double term = 1;
    for (int count = 1; middle + step * count >= 1 && term > kLeastTerm; ++count)
      sum += term = std::exp(log_term(middle + step * count) - peak);
  }
  return peak + std::log(sum) - events - amounts - std::log(y);
}

/// The log-likelihood of one observation under a log link, if its mean were y.
double saturated_log_link(const LossTraits& loss, double y, double weight, double dispersion) {
  if (y == 0) return 0;
  const double precision = weight / dispersion;
  if (loss.labels == Labels::amounts)
    return precision * std::log(precision) - precision - log_gamma(precision) - std::log(y);
  if (loss.exposure_power > 0) return saturated_tweedie(y, 1 + loss.exposure_power, precision);
  if (loss.parameter.empty()) return weight * (y * std::log(y) - y - log_gamma(y + 1));
  const double theta = loss.parameter_value;
  return weight * (log_gamma(y + theta) - log_gamma(theta) - log_gamma(y + 1) - y * std::log1p(theta / y) -
                   theta * std::log1p(y / theta));
}

}  // namespace

SampleFit::SampleFit(const RestatedFit& fit, const RowLikelihood& rows, bool has_exposure_weights)
    : problem_(fit.problem()), data_(problem_.data()), rows_(rows), traits_(problem_.rows().traits()) {
  if (data_.label_set.are_shares) {
    reading_ = WeightReading::trials;
  } else if (std::ranges::any_of(data_.weights, [](double weight) { return weight != 0 && weight != 1; })) {
    reading_ =
        !has_exposure_weights && Sampling(problem_).has_counts() ? WeightReading::repeats : WeightReading::precisions;
  }
}

double SampleFit::total() const {
  return sum_over_rows(problem_, [&](std::size_t row) { return rows_.counts(row) ? count(row) : 0; });
}

double SampleFit::pearson_dispersion(double edf) const {
  constexpr double kLeastLeft = 0.5;
  const double left = total() - edf;
  if (problem_.outputs() > 1 || left < kLeastLeft) return NAN;
  const TrainingRows& own = problem_.rows();
  double mean = with_scalar_loss(own.loss, [&](const auto& loss) {
    return sum_over_rows(problem_, [&](std::size_t row) {
      if (!rows_.counts(row) || rows_.slopes()[row] == 0) return 0.0;
      const double z = rows_.margin(row);
      const double variance = traits_.degree > 0 ? 1 : loss.at(z, traits_.has_log_link ? loss.predict(z) : 1).curvature;
      return std::pow(rows_.slopes()[row], 2) / own.weights[row] / variance;
    });
  });
  // Only some of the rows give Huber's loss its curvature.
  if (traits_.is_piecewise) mean /= sum_over_rows(problem_, [&](std::size_t row) { return rows_.curvature(row); });
  return mean * problem_.value_unit() * problem_.targets().total_weight / left;
}

double SampleFit::dispersion(double edf, bool has_learnt_penalties) const {
  if (has_learnt_penalties && traits_.gives_probabilities) return Sampling(problem_).noise({}, {}, edf) / noise(1);
  return has_learnt_penalties || has_dispersion() ? pearson_dispersion(edf) : 1;
}

double SampleFit::noise(double dispersion) const {
  return dispersion / problem_.value_unit() / problem_.targets().total_weight;
}

double SampleFit::deviance(double mean_loss) const {
  if (reading_ == WeightReading::trials) {
    mean_loss -= with_scalar_loss(problem_.rows().loss, [&](const auto& loss) {
      return sum_over_rows(problem_, [&](std::size_t row) {
        const double target = problem_.rows().targets[row];
        return std::fabs(target) == 1 ? 0
                                      : problem_.rows().weights[row] * loss.at(2 * std::atanh(target), target).value;
      });
    });
  }
  return 2 * larger(mean_loss, 0) * problem_.value_unit() * problem_.targets().total_weight;
}

double SampleFit::log_likelihood(double dispersion) const {
  if (traits_.is_piecewise) return NAN;
  const double misfit = deviance(rows_.loss());
  const auto weight_of = [&](std::size_t row) {
    return problem_.rows().weights[row] * problem_.targets().total_weight / count(row);
  };
  if (traits_.is_quadratic) {
    const double n = total();
    const auto log_weight = [&](std::size_t row) { return std::log(weight_of(row)); };
    const double of_weights = reading_ == WeightReading::precisions ? sum_over_rows(problem_, log_weight) : 0;
    return (of_weights - n * (std::log(2 * std::numbers::pi * misfit / n) + 1)) / 2;
  }
  if (traits_.has_log_link) {
    const double scale = has_dispersion() ? dispersion : 1;
    if (!(scale > 0)) return NAN;
    return sum_over_rows(problem_,
                         [&](std::size_t row) {
                           return count(row) *
                                  saturated_log_link(traits_, problem_.rows().targets[row], weight_of(row), scale);
                         }) -
           misfit / scale / 2;
  }
  if (reading_ != WeightReading::trials) return -misfit / 2;
  return sum_over_rows(problem_,
                       [&](std::size_t row) {
                         const double trials = weight_of(row);
                         const double hits = trials * (1 + problem_.rows().targets[row]) / 2;
                         const double misses = trials * (1 - problem_.rows().targets[row]) / 2;
                         return log_gamma(trials + 1) - log_gamma(hits + 1) - log_gamma(misses + 1) +
                                times_log(hits, hits / trials) + times_log(misses, misses / trials);
                       }) -
         misfit / 2;
}

}  // namespace sparsefit
