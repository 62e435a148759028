#include <algorithm>

#include "objective/preconditioners/preconditioner.hpp"
#include "objective/systems/block_hessian.hpp"

namespace sparsefit {
namespace {

/// A block is kept until more than this share of the moving weights lies outside it.
constexpr double kMostStrayShare = 0.01;
/// That is about so many solves, each of which needs a factor of its own.
constexpr double kSolvesPerBlock = 4;
/// A shorter solve is not worth the pass that it takes to price a block.
constexpr std::size_t kFewestUses = 20;
/// With so many times more damping than curvature, a weight hardly feels the others.
constexpr double kHeavyDamping = 3;
/// A block and its factor may take so many times the room of other preconditioners, as a dense model of cd may.
constexpr double kRoomMultiple = 2;

/// Under L1, a feature has weights in only some classes, and shifting those together is often nearly free. No block of
/// one class sees that. One block over the moving weights of all classes does, and takes over when solves get long.
class JointPreconditioner final : public Preconditioner {
 public:
  JointPreconditioner(Objective& objective, std::unique_ptr<Preconditioner> by_class)
      : objective_(objective), at_(objective.coordinates()), hessian_(objective), by_class_(std::move(by_class)) {}

  void prepare(const HessianAt& where) override {
    where_ = where;
    if (!is_joint_ && uses_ < kFewestUses) {
      uses_ = 0;
      return by_class_->prepare(where);
    }
    if (uses_ >= kFewestUses) measure_diagonal();
    const std::vector<std::size_t> moving = moving_parameters();
    const auto size = static_cast<double>(moving.size());
    const bool was_slow = static_cast<double>(std::exchange(uses_, 0)) > break_even(size);
    is_joint_ = has_room(size) && (is_joint_ || was_slow);
    if (!is_joint_) return by_class_->prepare(where);
    objective_.note_system("joint");
    find_places(moving);
    if (was_slow || static_cast<double>(moving.size() - places_.size()) > kMostStrayShare * size) {
      parameters_ = moving;
      block_ = SymmetricMatrix();
      block_ = hessian_.of_parameters(parameters_, where.curvature, Fidelity::close);
      find_places(moving);
    }
    factor_.factor(places_.size(), kFlatRidge, [&](SymmetricMatrix& system) {
      for (std::size_t a = 0; a < places_.size(); ++a) {
        for (std::size_t b = a; b < places_.size(); ++b) system[a][b] = block_[places_[a]][places_[b]];
        system[a][a] += where_.own_curvature(at_, parameters_[places_[a]]);
      }
    });
    objective_.check_time();
  }

  [[nodiscard]] bool undoes_dependencies() const override { return by_class_->undoes_dependencies(); }

  double apply(ConstSpan residual, Span out) override {
    ++uses_;
    if (!is_joint_) return by_class_->apply(residual, out);
    std::vector<double> part;
    part.reserve(places_.size());
    for (const std::size_t place : places_) part.push_back(residual[parameters_[place]]);
    factor_.solve(part.data());
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = where_.is_free(at_, i) ? residual[i] / (1 / inverse_[i] + where_.damping_of(i)) : 0;
    for (std::size_t a = 0; a < part.size(); ++a) out[parameters_[places_[a]]] = part[a];
    return dot(residual.data(), out.data(), out.size());
  }

 private:
  void measure_diagonal() {
    Vector scratch = objective_.margin_vector();
    inverse_.resize(objective_.problem().rows().parameter_count());
    objective_.inverse_diagonal(where_.curvature, scratch, inverse_);
  }

  [[nodiscard]] bool has_room(double size) const {
    const Problem& problem = objective_.problem();
    return 2 * size * size <=
           smaller(kRoomMultiple * room_for_dense_numbers(problem), problem.spare_bytes() / 2 / sizeof(double));
  }

  /// The products per solve that cost as much as the joint block would.
  [[nodiscard]] double break_even(double size) const {
    const Problem& problem = objective_.problem();
    const double block = BlockHessian::cost_of_classes(problem, size, Fidelity::close) / kSolvesPerBlock;
    return (block + CholeskyFactor::cost(size)) / pass_cost(problem);
  }

  /// Sorted by class.
  [[nodiscard]] std::vector<std::size_t> moving_parameters() const {
    std::vector<std::size_t> moving;
    for (std::size_t k = 0; k < at_.outputs; ++k) {
      for (std::size_t j = 0; j <= at_.features; ++j) {
        const std::size_t i = j * at_.outputs + k;
        if (where_.is_free(at_, i) && where_.damping_of(i) * inverse_[i] < kHeavyDamping) moving.push_back(i);
      }
    }
    return moving;
  }

  void find_places(std::span<const std::size_t> moving) {
    const auto by_class = [&](std::size_t i) { return std::pair(i % at_.outputs, i); };
    places_.clear();
    for (std::size_t place = 0; place < parameters_.size(); ++place) {
      if (std::ranges::binary_search(moving, by_class(parameters_[place]), {}, by_class)) places_.push_back(place);
    }
  }

  Objective& objective_;
  const CoordinateFacts& at_;
  BlockHessian hessian_;
  std::unique_ptr<Preconditioner> by_class_;
  HessianAt where_;
  bool is_joint_ = false;
  std::size_t uses_ = 0;                 ///< since the last prepare()
  std::vector<std::size_t> parameters_;  ///< of the block
  std::vector<std::size_t> places_;      ///< in the block, of those that still move
  SymmetricMatrix block_;                ///< of the loss alone
  CholeskyFactor factor_;
  Buffer<double> inverse_;  ///< of the diagonal without damping
};

}  // namespace

std::unique_ptr<Preconditioner> make_joint_preconditioner(Objective& objective,
                                                          std::unique_ptr<Preconditioner> by_class) {
  return std::make_unique<JointPreconditioner>(objective, std::move(by_class));
}

}  // namespace sparsefit
