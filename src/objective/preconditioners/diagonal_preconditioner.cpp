#include "objective/preconditioners/preconditioner.hpp"

namespace sparsefit {
namespace {

class DiagonalPreconditioner final : public Preconditioner {
 public:
  explicit DiagonalPreconditioner(Objective& objective)
      : objective_(objective), inverse_(objective.parameter_vector()), scratch_(objective.margin_vector()) {}

  void prepare(ConstSpan derivative, ConstSpan free) override {
    is_restricted_ = !free.empty();
    objective_.inverse_diagonal(derivative, scratch_, inverse_);
  }

  double apply(ConstSpan residual, Span out) override {
    const CoordinateFacts& at = objective_.coordinates();
    Backend& backend = objective_.backend();
    if (at.outputs > 1 && !is_restricted_)
      return backend.run(PreconditionClasses{at, inverse_.data(), residual.data(), out.data()})[0];
    return backend.run(Precondition{{at}, inverse_.data(), residual.data(), out.data()})[0];
  }

 private:
  Objective& objective_;
  Vector inverse_, scratch_;
  bool is_restricted_ = false;
};

}  // namespace

std::unique_ptr<Preconditioner> make_diagonal_preconditioner(Objective& objective) {
  return std::make_unique<DiagonalPreconditioner>(objective);
}

}  // namespace sparsefit
