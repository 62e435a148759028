#include "design/design.hpp"

#include <atomic>
#include <mutex>
#include <numeric>
#include <optional>

#include "linalg/costs.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// In a shorter dense row, the loss and the adding up of lanes cost more than the vectors save.
constexpr std::size_t kFewestDense = 32;
/// From this share of non-zeros on, dense cells are faster than sparse entries.
constexpr double kLeastFill = 0.28;
/// A dense copy may take this share of the matrix's memory, or so many bytes.
constexpr double kMostDenseShare = 0.75;
constexpr double kFreeDenseBytes = 2e7;
/// A copy in floats may take as much as the matrix, or so many bytes.
constexpr double kFreeFloatBytes = 1e8;

double cell_cost(ValueType type) { return type == ValueType::floats ? kDenseCellCost / 2 : kDenseCellCost; }

}  // namespace

/// Made once. The maker runs no other task meanwhile, which could wait for the same copy.
template <class T>
class Lazy {
 public:
  template <class Make>
  const T& get(const Make& make) {
    const std::scoped_lock lock(making_);
    if (!value_) run_isolated([&] { value_ = make(); });
    return *value_;
  }

 private:
  std::mutex making_;
  std::optional<T> value_;
};

struct Design::Shared {
  OwnedBlocks count(OwnedBlocks copy) {
    copied_bytes += copy.blocks.bytes();
    return copy;
  }
  SparseMatrix count(SparseMatrix copy) {
    copied_bytes += copy.view().bytes();
    return copy;
  }

  std::shared_ptr<const void> storage;
  std::vector<TermColumns> terms;
  Lazy<OwnedBlocks> dense, floats;
  Lazy<SparseMatrix> rows, transposed;
  std::shared_ptr<void> on_device;
  std::atomic<std::uint64_t> copied_bytes = 0;
};

struct Design::FloatPlan {
  Arrangement arrangement = {};  ///< without columns if fastest() is that layout already
  double bytes = 0;
  Bargain bargain = {};
};

Design::Design(const Blocks& blocks, std::shared_ptr<const void> storage, std::vector<TermColumns> terms)
    : Blocks(blocks), shared_(std::make_shared<Shared>()) {
  shared_->storage = std::move(storage);
  shared_->terms = std::move(terms);
}

std::span<const TermColumns> Design::terms() const { return shared_->terms; }
Design Design::with_blocks(const Blocks& blocks) const {
  Design other(blocks, shared_->storage, shared_->terms);
  other.computed = computed;
  return other;
}
std::shared_ptr<void>& Design::on_device() const { return shared_->on_device; }
std::uint64_t Design::copied_bytes() const { return shared_->copied_bytes; }

double Design::dense_copy_bytes() const {
  const double cells = static_cast<double>(rows) * static_cast<double>(columns);
  const double needed = cells * static_cast<double>(bytes_per_value(dense_type()));
  const double room = smaller(larger(kMostDenseShare * static_cast<double>(bytes()), kFreeDenseBytes), budget_);
  const bool pays =
      is_sparse() && !computed && columns >= kFewestDense && static_cast<double>(nonzeros()) >= kLeastFill * cells;
  return paged == 0 && pays && needed <= room ? needed : 0;
}

bool Design::suits_dense() const { return dense_copy_bytes() > 0; }

const Blocks& Design::fastest() const {
  if (!suits_dense()) return *this;
  const auto make = [&] {
    Arrangement all{.dense = std::vector<std::uint32_t>(columns), .dense_type = dense_type(), .leaves_rest = false};
    std::iota(all.dense.begin(), all.dense.end(), 0U);
    return shared_->count(arrange(*this, all));
  };
  return shared_->dense.get(make).blocks;
}

double Design::product_cost() const {
  if (suits_dense()) return cell_cost(dense_type()) * static_cast<double>(rows * columns);
  return cell_cost(dense.type) * static_cast<double>(rows * dense.width) +
         kSparseEntryCost * static_cast<double>(scattered());
}

Design::FloatPlan Design::plan_floats() const {
  const double exact_cost = product_cost();
  // Floats that are there already need no copy, and only fill the vectors better.
  if (suits_dense() ? dense_type() == ValueType::floats
                    : dense.width >= kFewestDense && dense.type == ValueType::floats && dense.shifts == nullptr)
    return {.bargain = {0, exact_cost / 2}};
  if (paged != 0 || static_cast<double>(nonzeros()) * kSparseEntryCost <
                        static_cast<double>(rows * kFewestDense) * cell_cost(ValueType::floats))
    return {};

  FloatPlan plan{{{}, ValueType::floats}};
  std::vector<std::uint32_t>& chosen = plan.arrangement.dense;
  const double column_cost = cell_cost(ValueType::floats) * static_cast<double>(rows);
  const auto is_filled = [&](std::uint64_t count) {
    return kSparseEntryCost * static_cast<double>(count) >= column_cost;
  };
  // If most columns are well filled, all are taken, which saves the sparse products altogether.
  const bool takes_all = 4 * static_cast<std::size_t>(std::ranges::count_if(counts_, is_filled)) >= 3 * columns;
  double rest = 0;
  for (std::uint32_t column = 0; column < counts_.size(); ++column) {
    if (takes_all || is_filled(counts_[column])) {
      chosen.push_back(column);
    } else {
      rest += static_cast<double>(counts_[column]);
    }
  }
  plan.arrangement.leaves_rest = !takes_all;
  const double cells = static_cast<double>(rows * chosen.size());
  const double rough_cost = cell_cost(ValueType::floats) * cells + kSparseEntryCost * rest;
  plan.bytes = sizeof(float) * cells + (sizeof(std::uint32_t) + sizeof(double)) * rest;
  plan.bargain = {kCopiedCellCost * (cells + rest), exact_cost - rough_cost};
  const double room = smaller(larger(static_cast<double>(bytes()), kFreeFloatBytes), budget_ - dense_copy_bytes());
  return chosen.size() >= kFewestDense && 2 * rough_cost <= exact_cost && plan.bytes <= room ? plan : FloatPlan();
}

Design::Bargain Design::float_bargain() const { return plan_floats().bargain; }

const Blocks& Design::in_floats() const {
  const FloatPlan plan = plan_floats();
  if (plan.bytes == 0) return fastest();
  return shared_->floats.get([&] { return shared_->count(arrange(*this, plan.arrangement)); }).blocks;
}

SparseView Design::as_rows() const {
  if (is_sparse() && has_sparse()) return sparse;
  return shared_->rows.get([&] { return shared_->count(compress_rows(*this)); }).view();
}

bool Design::has_room_to_transpose() const {
  const std::uint64_t needed =
      nonzeros() * (sizeof(std::uint32_t) + bytes_per_value(value_type())) + columns * sizeof(std::uint64_t);
  return paged == 0 && rows <= UINT32_MAX &&
         static_cast<double>(needed) <= budget_ - dense_copy_bytes() - plan_floats().bytes;
}

SparseView Design::transposed() const {
  return shared_->transposed.get([&] { return shared_->count(transpose(*this)); }).view();
}

}  // namespace sparsefit
