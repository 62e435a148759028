#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sparsefit {

class Observer;

/// Thrown by a collective call while the ranks watch for failures, if another has left the work.
struct RankFailed : std::exception {};

/// The processes that share one fit, each with some of the rows. Every call that is not const is collective:
/// all must make it, in the same order. The base class is one process alone.
class Cluster {
 public:
  virtual ~Cluster() = default;
  static Cluster& alone();

  [[nodiscard]] virtual std::size_t rank() const { return 0; }
  [[nodiscard]] virtual std::size_t size() const { return 1; }
  /// Among the ranks on this machine.
  [[nodiscard]] virtual std::size_t rank_on_node() const { return 0; }
  /// Throws UsageError if the launcher did not join the ranks, and warns if it keeps them from their cores.
  virtual void check_launch(std::size_t /*threads_asked_for*/, Observer& /*observer*/) const {}
  /// Between these two, a rank may leave the work at any point. The second says whether any did.
  virtual void watch_for_failures() {}
  virtual bool end_watch(bool has_failed) { return has_failed; }
  /// Element by element, in place.
  virtual void sum(std::span<double> /*values*/) {}
  virtual void maximise(std::span<double> /*values*/) {}
  /// Fills each rank's slice of the values, see slice(), from that rank.
  virtual void join_slices(std::span<double> /*values*/) {}
  /// Every rank's bytes, in rank order.
  virtual std::vector<std::string> gather(std::string_view bytes) { return {std::string(bytes)}; }
  /// The sizes of this rank's reductions and gathered results so far.
  [[nodiscard]] virtual std::uint64_t bytes_exchanged() const { return 0; }
  /// Ends every rank at once, after an error that the others may not have seen.
  virtual void abort(int /*exit_code*/) {}

  [[nodiscard]] bool leads() const { return rank() == 0; }
  double total(double own) {
    sum({&own, 1});
    return own;
  }
  double largest(double own) {
    maximise({&own, 1});
    return own;
  }
  double of_leader(double own) { return total(leads() ? own : 0); }
  bool any(bool own) { return largest(own ? 1 : 0) > 0; }
  /// One rank's part of an array that all hold.
  template <class T>
  [[nodiscard]] std::span<T> slice(std::span<T> values, std::size_t of_rank) const {
    const std::size_t begin = values.size() * of_rank / size();
    return values.subspan(begin, values.size() * (of_rank + 1) / size() - begin);
  }
  /// Each rank's count.
  std::vector<std::uint64_t> counts(std::uint64_t own);
};

}  // namespace sparsefit
