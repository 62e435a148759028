#pragma once

#include "runtime/cluster.hpp"

namespace sparsefit {

/// MPI_COMM_WORLD, from MPI_Init to MPI_Finalize. MPI's default handler ends the job if a call fails.
class MpiCluster final : public Cluster {
 public:
  MpiCluster();
  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;
  ~MpiCluster() override;

  [[nodiscard]] std::size_t rank() const override { return static_cast<std::size_t>(rank_); }
  [[nodiscard]] std::size_t size() const override { return static_cast<std::size_t>(size_); }
  [[nodiscard]] std::size_t rank_on_node() const override { return static_cast<std::size_t>(rank_on_node_); }
  void check_launch(std::size_t threads_asked_for, Observer& observer) const override;
  void watch_for_failures() override { is_watching_ = true; }
  bool end_watch(bool has_failed) override;
  void sum(std::span<double> values) override;
  void maximise(std::span<double> values) override;
  void join_slices(std::span<double> values) override;
  std::vector<std::string> gather(std::string_view bytes) override;
  [[nodiscard]] std::uint64_t bytes_exchanged() const override { return bytes_; }
  void abort(int exit_code) override;

 private:
  /// While watching, every collective call starts with a vote, which a rank that has left meets in end_watch.
  void check_company();
  bool vote(bool goes_on, bool has_failed);

  bool takes_threads_ = false;
  bool is_watching_ = false;
  bool has_seen_failure_ = false;
  int rank_on_node_ = 0;
  int ranks_on_node_ = 1;
  int rank_ = 0;
  int size_ = 1;
  std::uint64_t bytes_ = 0;
};

}  // namespace sparsefit
