#pragma once

#include "runtime/buffer.hpp"
#include "spec/interval.hpp"

namespace sparsefit {

/// One term max(θ · r − softness · θ² / 2) over the θ in a box, as an interior point method keeps it. A row's loss, an
/// L1 penalty and a limit all have this form. At the optimum, r − softness · θ + lower.push − upper.push = 0.
struct BoxTerm {
  /// One end of the box, where room · push goes to 0. An infinite end has the room 1 and no push.
  struct End {
    double room = 1;  ///< from θ to the end; kept apart from θ, whose digits would not do
    double push = 0;
    double push_change = 0;
  };
  double r = 0;
  double softness = 0;
  double theta = 0;
  double theta_change = 0;
  End lower, upper;

  /// Starts with room · push of at least `product` at each end. A box with one end gets the given room.
  static BoxTerm start(const Interval& box, double softness, double r, double product, double room);
};

/// Mehrotra's predictor and corrector over many terms. Linearised, a term has Δθ = curvature · (Δr + lag), so the
/// caller needs only to solve one Newton system for each Δr. Terms without any push take no part.
class BoxTerms {
 public:
  explicit BoxTerms(Buffer<BoxTerm> terms);

  [[nodiscard]] const BoxTerm& operator[](std::size_t index) const { return terms_[index]; }
  [[nodiscard]] std::size_t size() const { return terms_.size(); }
  /// Σ room · push, which is the duality gap once the residuals are gone.
  [[nodiscard]] double slackness() const { return slackness_; }

  /// Begins a step: writes each term's curvature, and its θ + curvature · lag for the predictor.
  void predict(std::span<double> curvatures, std::span<double> slopes);
  /// Takes the predictor's Δr, and writes the slopes for the corrector.
  void correct(std::span<const double> changes, std::span<double> slopes);
  /// Takes the corrector's Δr, moves, and returns the share of Δr that it took. In a linear program, θ may take
  /// another.
  double advance(std::span<const double> changes, bool is_linear);

 private:
  struct Lengths {
    double primal, dual;
  };
  /// Completes the direction from Δr, and returns the longest steps that stay inside.
  Lengths follow(std::span<const double> changes);
  /// Sets each push_change for Δθ = 0, aiming at room · push = target, and returns the slope.
  static double aim(BoxTerm& term, double target);

  Buffer<BoxTerm> terms_;
  double ends_ = 0;
  double slackness_ = 0;
};

}  // namespace sparsefit
