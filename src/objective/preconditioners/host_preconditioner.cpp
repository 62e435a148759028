#include "backend/cpu/cpu_backend.hpp"
#include "objective/preconditioners/preconditioner.hpp"

namespace sparsefit {
namespace {

Methods on_host(Methods methods) {
  methods.system.is_on_gpu = false;
  return methods;
}

class HostPreconditioner final : public Preconditioner {
 public:
  explicit HostPreconditioner(Objective& objective) : objective_(objective), device_(objective.backend()) {}

  void prepare(const HessianAt& hessian) override {
    objective_.note_system("host");
    if (!twin_) twin_.emplace(objective_);
    const double before = twin_->objective.passes();
    twin_->preconditioner->prepare(
        {device_.on_host(hessian.curvature, curvature_), device_.on_host(hessian.free, free_)});
    objective_.count_passes(twin_->objective.passes() - before);
  }

  [[nodiscard]] bool undoes_dependencies() const override {
    return twin_ && twin_->preconditioner->undoes_dependencies();
  }

  double apply(ConstSpan residual, Span out) override {
    solved_.resize(out.size());
    const double product = twin_->preconditioner->apply(device_.on_host(residual, residual_), solved_);
    device_.upload(solved_, out);
    return product;
  }

 private:
  /// The same objective on the CPU. Many fits never need it.
  struct Twin {
    explicit Twin(const Objective& original)
        : backend(make_cpu_backend(original.problem().rows())),
          objective(original.problem(), original.penalty(), *backend, on_host(original.methods()), original.is_due()),
          preconditioner(make_preconditioner(objective)) {}
    std::unique_ptr<Backend> backend;
    Objective objective;
    std::unique_ptr<Preconditioner> preconditioner;
  };

  Objective& objective_;
  Backend& device_;
  std::optional<Twin> twin_;
  Buffer<double> curvature_, free_, residual_, solved_;
};

}  // namespace

std::unique_ptr<Preconditioner> make_host_preconditioner(Objective& objective) {
  return std::make_unique<HostPreconditioner>(objective);
}

}  // namespace sparsefit
