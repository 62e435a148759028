#include "objective/preconditioners/preconditioner.hpp"

namespace sparsefit {
namespace {

class DiagonalPreconditioner final : public Preconditioner {
 public:
  explicit DiagonalPreconditioner(Objective& objective)
      : objective_(objective), inverse_(objective.parameter_vector()), scratch_(objective.margin_vector()) {}

  void prepare(const HessianAt& hessian) override {
    objective_.note_system("diagonal");
    shifts_classes_ = objective_.problem().outputs() > 1 && hessian.free.empty();
    objective_.inverse_diagonal(hessian.curvature, scratch_, inverse_);
  }

  double apply(ConstSpan residual, Span out) override {
    const CoordinateFacts& at = objective_.coordinates();
    Backend& backend = objective_.backend();
    if (shifts_classes_) return backend.run(PreconditionClasses{at, inverse_.data(), residual.data(), out.data()})[0];
    return backend.run(Precondition{{at}, inverse_.data(), residual.data(), out.data()})[0];
  }

 private:
  Objective& objective_;
  Vector inverse_, scratch_;
  bool shifts_classes_ = false;
};

}  // namespace

std::unique_ptr<Preconditioner> make_diagonal_preconditioner(Objective& objective) {
  return std::make_unique<DiagonalPreconditioner>(objective);
}

}  // namespace sparsefit
