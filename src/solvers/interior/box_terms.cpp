#include "solvers/interior/box_terms.hpp"

#include <array>
#include <vector>

#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// A step goes this share of the way to the nearest end.
constexpr double kStepShare = 0.995;
constexpr std::size_t kPiece = 4096;

bool takes_part(const BoxTerm& term) { return term.lower.push + term.upper.push > 0; }

double curvature_of(const BoxTerm& term) {
  return 1 / (term.softness + term.lower.push / term.lower.room + term.upper.push / term.upper.room);
}

double lag_of(const BoxTerm& term) {
  return term.r - term.softness * term.theta + (term.lower.push + term.lower.push_change) -
         (term.upper.push + term.upper.push_change);
}

/// Calls visit(term, index, tally) on the terms that take part, and returns each piece's tally.
template <class Tally, class Visit>
std::vector<Tally> tally_pieces(Buffer<BoxTerm>& terms, const Visit& visit) {
  std::vector<Tally> tallies(divide_up(terms.size(), kPiece));
  parallel_pieces(terms.size(), kPiece, 16 * terms.size(), [&](std::size_t begin, std::size_t end) {
    Tally tally{};
    for (std::size_t index = begin; index < end; ++index) {
      if (takes_part(terms[index])) visit(terms[index], index, tally);
    }
    tallies[begin / kPiece] = tally;
  });
  return tallies;
}

template <class Value>
double sum_terms(Buffer<BoxTerm>& terms, const Value& value) {
  double total = 0;
  const auto add = [&](BoxTerm& term, std::size_t index, double& sum) { sum += value(term, index); };
  for (const double part : tally_pieces<double>(terms, add)) total += part;
  return total;
}

}  // namespace

BoxTerm BoxTerm::start(const Interval& box, double softness, double r, double product, double room) {
  const bool has_lower = std::isfinite(box.lower);
  const bool has_upper = std::isfinite(box.upper);
  if (has_lower && has_upper) room = (box.upper - box.lower) / 2;
  BoxTerm term{r, softness, has_lower ? box.lower + room : box.upper - room, 0, {}, {}};
  const double pull = r - softness * term.theta;
  if (has_lower) term.lower = {room, product / room + larger(-pull, 0)};
  if (has_upper) term.upper = {room, product / room + larger(pull, 0)};
  return term;
}

BoxTerms::BoxTerms(Buffer<BoxTerm> terms) : terms_(std::move(terms)) {
  for (const BoxTerm& term : terms_) {
    ends_ += (term.lower.push > 0 ? 1 : 0) + (term.upper.push > 0 ? 1 : 0);
    slackness_ += term.lower.room * term.lower.push + term.upper.room * term.upper.push;
  }
}

double BoxTerms::aim(BoxTerm& term, double target) {
  const auto aim_end = [&](BoxTerm::End& end, double room_change) {
    if (end.push > 0) end.push_change = (target - room_change * end.push_change) / end.room - end.push;
  };
  aim_end(term.lower, term.theta_change);
  aim_end(term.upper, -term.theta_change);
  return term.theta + curvature_of(term) * lag_of(term);
}

void BoxTerms::predict(std::span<double> curvatures, std::span<double> slopes) {
  sum_terms(terms_, [&](BoxTerm& term, std::size_t index) {
    term.theta_change = 0;
    slopes[index] = aim(term, 0);
    return curvatures[index] = curvature_of(term);
  });
}

BoxTerms::Lengths BoxTerms::follow(std::span<const double> changes) {
  // The inverses of the lengths, which need no branch.
  const auto visit = [&](BoxTerm& term, std::size_t index, Lengths& inverse) {
    term.theta_change = curvature_of(term) * (changes[index] + lag_of(term));
    const auto follow_end = [&](BoxTerm::End& end, double room_change) {
      if (end.push == 0) return;
      const double growth = room_change / end.room;
      end.push_change -= end.push * growth;
      inverse = {larger(inverse.primal, -end.push_change / end.push), larger(inverse.dual, -growth)};
    };
    follow_end(term.lower, term.theta_change);
    follow_end(term.upper, -term.theta_change);
  };
  Lengths inverse{kTiniest, kTiniest};
  for (const Lengths& part : tally_pieces<Lengths>(terms_, visit))
    inverse = {larger(inverse.primal, part.primal), larger(inverse.dual, part.dual)};
  return {1 / inverse.primal, 1 / inverse.dual};
}

void BoxTerms::correct(std::span<const double> changes, std::span<double> slopes) {
  const Lengths longest = follow(changes);
  const double primal = smaller(longest.primal, 1);
  const double dual = smaller(longest.dual, 1);
  const double predicted = sum_terms(terms_, [&](const BoxTerm& term, std::size_t /*index*/) {
    return (term.lower.room + dual * term.theta_change) * (term.lower.push + primal * term.lower.push_change) +
           (term.upper.room - dual * term.theta_change) * (term.upper.push + primal * term.upper.push_change);
  });
  const double target = std::pow(smaller(predicted / slackness_, 1), 3) * slackness_ / ends_;
  sum_terms(terms_, [&](BoxTerm& term, std::size_t index) { return slopes[index] = aim(term, target); });
}

double BoxTerms::advance(std::span<const double> changes, bool is_linear) {
  const Lengths longest = follow(changes);
  double primal = smaller(kStepShare * longest.primal, 1);
  double dual = smaller(kStepShare * longest.dual, 1);
  if (!is_linear) primal = dual = smaller(primal, dual);
  slackness_ = sum_terms(terms_, [&](BoxTerm& term, std::size_t index) {
    const auto move_end = [&](BoxTerm::End& end, double room_change) {
      if (end.push == 0) return 0.0;
      end.room += dual * room_change;
      end.push += primal * end.push_change;
      return end.room * end.push;
    };
    term.r += primal * changes[index];
    term.theta += dual * term.theta_change;
    return move_end(term.lower, term.theta_change) + move_end(term.upper, -term.theta_change);
  });
  return primal;
}

}  // namespace sparsefit
