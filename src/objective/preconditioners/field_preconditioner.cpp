#include <cmath>

#include "design/products/product_kernels.hpp"
#include "objective/preconditioners/field_coupling.hpp"
#include "objective/preconditioners/preconditioner.hpp"
#include "objective/preconditioners/staleness.hpp"
#include "objective/systems/block_hessian.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Eliminating a field cancels the core's diagonal down to about this share of rounding.
constexpr double kCancelledShare = 2e-13;

/// A field's own block D of the Hessian is diagonal. With the core's block A and their coupling B, the system over
/// both reduces to the small dense S = A − Bᵀ D⁻¹ B. Adding up those solves over the large fields gives
///     M⁻¹ = D⁻¹ + Σ Z S⁻¹ Zᵀ,  with Z = [I; −D⁻¹ B].
/// That catches every dependency between a large field and the core, such as levels that sum to the intercept or nest
/// in another field's. Centring would fill D, so the work is done without it.
class FieldPreconditioner final : public Preconditioner {
 public:
  FieldPreconditioner(Objective& objective, FieldLayout layout)
      : objective_(objective),
        at_(objective.coordinates()),
        layout_(std::move(layout)),
        classes_(at_.outputs),
        diagonal_(objective.parameter_vector()),
        inverse_(objective.parameter_vector()) {}

  void prepare(const HessianAt& where) override {
    objective_.note_system("fields");
    const bool is_known = !staleness_.needs_renewal(where.curvature) &&
                          (layout_.core.size() > 1 || objective_.rows().traits().is_quadratic);
    where_ = where;
    if (is_known && where.free.empty() && where.damping.empty()) return;
    if (!is_known) measure_curvature();
    parallel_elements(inverse_.size(), [&](std::size_t i) {
      inverse_.data()[i] =
          where.is_free(at_, i) ? 1 / larger(diagonal_.data()[i] + where.own_curvature(at_, i), kLeastCurvature) : 0;
    });
    for (std::size_t k = 0; k < at_.outputs; ++k) {
      classes_[k].kept.clear();
      for (std::uint32_t place = 0; place < layout_.core.size(); ++place) {
        if (layout_.core.size() == 1 || moves_freely(at_, where, layout_.core[place] * at_.outputs + k))
          classes_[k].kept.push_back(place);
      }
      for (std::size_t f = 0; f < layout_.large.size(); ++f) eliminate(k, f);
    }
  }

  [[nodiscard]] bool undoes_dependencies() const override { return layout_.core.size() > 1; }

  double apply(ConstSpan residual, Span out) override {
    staleness_.count_use();
    return apply_by_class(at_, where_, residual, out, [&](Span values) {
      for (std::size_t k = 0; k < at_.outputs; ++k) solve(k, values);
    });
  }

 private:
  struct Eliminated {
    FieldCoupling coupling;
    CholeskyFactor reduced = {};
    std::vector<double> inverses = {};  ///< D⁻¹, per level
  };
  struct Class {
    SymmetricMatrix core;
    std::vector<Eliminated> fields;
    std::vector<std::uint32_t> kept;  ///< the places in the core that move freely; the diagonal serves the others
  };

  void measure_curvature() {
    Vector curvatures = objective_.margin_vector();
    Vector totals = objective_.parameter_vector();
    objective_.curvature_sums(where_.curvature, curvatures, totals, diagonal_);
    parallel_elements(diagonal_.size(), [&](std::size_t i) {
      diagonal_.data()[i] *= at_.scale[i / at_.outputs] * at_.scale[i / at_.outputs];
    });
    BlockHessian hessian(objective_, at_.scale, nullptr);
    for (std::size_t k = 0; k < at_.outputs; ++k) {
      const Buffer<double> own = hessian.curvatures(where_.curvature, k);
      classes_[k] = Class();
      if (layout_.core.size() > 1) {
        classes_[k].core = hessian.of_features(layout_.core, own, Fidelity::exact);
      } else {
        classes_[k].core = SymmetricMatrix(1);
        classes_[k].core[0][0] = totals.data()[at_.features * at_.outputs + k] * std::pow(constant_scale(at_), 2);
      }
      const auto total = [&](std::uint32_t j) { return totals.data()[j * at_.outputs + k]; };
      for (const Field& field : layout_.large) {
        classes_[k].fields.push_back({FieldCoupling(objective_, layout_, field, own, total)});
        objective_.check_time();
      }
    }
  }

  void eliminate(std::size_t k, std::size_t f) {
    Eliminated& own = classes_[k].fields[f];
    own.inverses.clear();
    for (const std::uint32_t j : layout_.large[f].columns) own.inverses.push_back(inverse_.data()[j * at_.outputs + k]);
    const SymmetricMatrix& core = classes_[k].core;
    const std::vector<std::uint32_t>& kept = classes_[k].kept;
    own.reduced.factor(kept.size(), kRoundingRidge, [&](SymmetricMatrix& system) {
      for (std::size_t a = 0; a < kept.size(); ++a) {
        for (std::size_t b = a; b < kept.size(); ++b) system[a][b] = core[kept[a]][kept[b]];
        system[a][a] +=
            kCancelledShare * system[a][a] + where_.own_curvature(at_, layout_.core[kept[a]] * at_.outputs + k);
      }
      own.coupling.subtract_square(own.inverses, kept, system);
    });
  }

  void solve(std::size_t k, Span values) {
    const std::size_t size = layout_.core.size();
    const std::vector<std::uint32_t>& kept = classes_[k].kept;
    const auto value = [&](std::size_t j) -> double& { return values[j * at_.outputs + k]; };
    const double unit = at_.scale[at_.features] > 0 ? 1 / at_.scale[at_.features] : 0;
    const double pull = value(at_.features) * unit;
    parallel_elements(at_.features, [&](std::size_t j) {
      const std::size_t i = j * at_.outputs + k;
      values[i] =
          (values[i] + at_.scale[j] * at_.centre[j] * pull) * (layout_.places[j] < size ? 1 : inverse_.data()[i]);
    });
    std::vector<std::vector<double>> cores(layout_.large.size());
    parallel_tasks(cores.size(), at_.features + size * size, [&](std::size_t f) {
      auto& [coupling, reduced, inverses] = classes_[k].fields[f];
      const std::vector<std::uint32_t>& levels = layout_.large[f].columns;
      Buffer<double> own(levels.size());
      for (std::size_t at = 0; at < own.size(); ++at) own[at] = -value(levels[at]);
      for (const std::uint32_t j : layout_.core) cores[f].push_back(value(j));
      scatter_rows(coupling.matrix(), own.data(), 1, 0, own.size(), cores[f].data());
      std::vector<double> part(kept.size());
      for (std::size_t a = 0; a < kept.size(); ++a) part[a] = cores[f][kept[a]];
      reduced.solve(part.data());
      std::ranges::fill(cores[f], 0);
      for (std::size_t a = 0; a < kept.size(); ++a) cores[f][kept[a]] = part[a];
      constexpr double kNoBias = 0;
      multiply_rows(coupling.matrix(), {.table = cores[f].data(), .out = own.data(), .bias = &kNoBias}, 0, own.size());
      for (std::size_t at = 0; at < own.size(); ++at) value(levels[at]) -= inverses[at] * own[at];
    });
    for (const std::uint32_t j : layout_.core) value(j) *= inverse_.data()[j * at_.outputs + k];
    for (const std::uint32_t place : kept) {
      double sum = 0;
      for (const std::vector<double>& core : cores) sum += core[place];
      value(layout_.core[place]) = sum;
    }
    double offset = 0;
    for (std::size_t j = 0; j < at_.features; ++j) offset += at_.scale[j] * at_.centre[j] * value(j);
    value(at_.features) = unit > 0 ? value(at_.features) + offset * unit : 0;
  }

  Objective& objective_;
  const CoordinateFacts& at_;
  FieldLayout layout_;
  std::vector<Class> classes_;
  Vector diagonal_, inverse_;  ///< the loss's, and the inverse of all of it
  HessianAt where_;
  Staleness staleness_{objective_, layout_.setup_passes};
};

}  // namespace

std::unique_ptr<Preconditioner> make_field_preconditioner(Objective& objective) {
  std::optional<FieldLayout> layout = lay_out_fields(objective.problem(), objective.penalty());
  return layout ? std::make_unique<FieldPreconditioner>(objective, std::move(*layout)) : nullptr;
}

}  // namespace sparsefit
