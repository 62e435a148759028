#include "objective/preconditioners/preconditioner.hpp"

namespace sparsefit {
namespace {

class ExactPreconditioner final : public Preconditioner {
 public:
  explicit ExactPreconditioner(Objective& objective) : system_(make_block_system(objective)) {}

  void prepare(const HessianAt& hessian) override { system_->prepare(hessian); }
  [[nodiscard]] bool undoes_dependencies() const override { return true; }

  double apply(ConstSpan residual, Span out) override {
    const double product = system_->solve(residual, {}, out).decrement;
    for (double& value : out) value = -value;  // the system steps against its gradient
    return product;
  }

 private:
  std::unique_ptr<NewtonSystem> system_;
};

}  // namespace

std::unique_ptr<Preconditioner> make_exact_preconditioner(Objective& objective) {
  return std::make_unique<ExactPreconditioner>(objective);
}

}  // namespace sparsefit
