#include "objective/preconditioners/preconditioner.hpp"

namespace sparsefit {
namespace {

class DiagonalPreconditioner final : public Preconditioner {
 public:
  explicit DiagonalPreconditioner(Objective& objective)
      : objective_(objective), inverse_(objective.parameter_vector()), scratch_(objective.margin_vector()) {}

  void prepare(const HessianAt& hessian) override {
    objective_.note_system("diagonal");
    hessian_ = hessian;
    objective_.inverse_diagonal(hessian.curvature, scratch_, inverse_);
    for (std::size_t i = 0; i < hessian.damping.size(); ++i)
      inverse_.data()[i] = 1 / (1 / inverse_.data()[i] + hessian.damping[i]);
  }

  double apply(ConstSpan residual, Span out) override {
    const CoordinateFacts& at = objective_.coordinates();
    Backend& backend = objective_.backend();
    if (at.outputs > 1 && !hessian_.damping.empty()) {
      return apply_by_class(at, hessian_, residual, out, [&](Span values) {
        backend.run(Precondition{{at}, inverse_.data(), values.data(), values.data()});
      });
    }
    if (at.outputs > 1 && hessian_.free.empty())
      return backend.run(PreconditionClasses{at, inverse_.data(), residual.data(), out.data()})[0];
    return backend.run(Precondition{{at}, inverse_.data(), residual.data(), out.data()})[0];
  }

 private:
  Objective& objective_;
  Vector inverse_, scratch_;
  HessianAt hessian_;
};

}  // namespace

std::unique_ptr<Preconditioner> make_diagonal_preconditioner(Objective& objective) {
  return std::make_unique<DiagonalPreconditioner>(objective);
}

}  // namespace sparsefit
