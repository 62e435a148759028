#include "mpi/mpi_cluster.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/observer.hpp"
#include "runtime/platform.hpp"

namespace sparsefit {
namespace {

/// MPI counts are ints.
constexpr std::size_t kMostPerCall = std::size_t{1} << 27;

class MpiCluster final : public Cluster {
 public:
  MpiCluster() {
    int provided = 0;
    // Adam's steps may run on any thread of the pool.
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    takes_threads_ = provided >= MPI_THREAD_SERIALIZED;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node_);
    MPI_Comm_size(node, &ranks_on_node_);
    MPI_Comm_free(&node);
  }

  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;
  ~MpiCluster() override { MPI_Finalize(); }

  [[nodiscard]] std::size_t rank() const override { return static_cast<std::size_t>(rank_); }
  [[nodiscard]] std::size_t size() const override { return static_cast<std::size_t>(size_); }
  [[nodiscard]] std::size_t rank_on_node() const override { return static_cast<std::size_t>(rank_on_node_); }
  [[nodiscard]] std::uint64_t bytes_exchanged() const override { return bytes_; }

  void check_launch(std::size_t threads_asked_for, Observer& observer) const override {
    // Slurm sets the first only for the tasks of srun, and not for a batch script.
    for (const char* name : {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}) {
      const char* text = std::getenv(name);
      if (size_ > 1 || text == nullptr || parse_id(text).value_or(1) <= 1) continue;
      throw UsageError(
          fmt::format("{} is {}, but MPI has not joined the tasks, so each would train on all rows and write the same "
                      "file. Pass srun the --mpi that suits this MPI, such as --mpi=pmix (see srun --mpi=list), or use "
                      "its own mpirun.",
                      name, text));
    }
    if (size_ > 1 && !takes_threads_ && threads_asked_for != 1)
      throw UsageError("this MPI takes calls from one thread only. Pass ‹threads› 1, and start a rank per core.");
    // The launcher's own process still has all the cores of the job on this machine.
    const std::size_t own = platform::allowed_cores();
    const std::size_t offered = platform::allowed_cores(getppid());
    const std::size_t wanted = threads_asked_for > 0 ? std::min(threads_asked_for, offered)
                                                     : offered / static_cast<std::size_t>(ranks_on_node_);
    if (own >= wanted) return;
    observer.warn(
        fmt::format("the launcher has bound this rank to {}, where it could use {}. Pass --bind-to none to mpirun, or "
                    "--cpus-per-task to srun.",
                    counted(own, "core"), wanted));
  }

  void watch_for_failures() override { is_watching_ = true; }
  bool end_watch(bool has_failed) override {
    return std::exchange(is_watching_, false) ? vote(false, has_failed) : std::exchange(has_seen_failure_, false);
  }

  void sum(std::span<double> values) override { reduce(values, MPI_SUM); }
  void maximise(std::span<double> values) override { reduce(values, MPI_MAX); }

  void join_slices(std::span<double> values) override {
    if (values.size() > INT_MAX) {  // too long for MPI's offsets; a sum with zeros does the same
      const std::span<double> own = slice(values, rank());
      std::fill(values.data(), own.data(), 0);
      std::fill(own.data() + own.size(), values.data() + values.size(), 0);
      return sum(values);
    }
    check_company();
    std::vector<int> lengths;
    std::vector<int> starts;
    for (std::size_t other = 0; other < size(); ++other) {
      lengths.push_back(static_cast<int>(slice(values, other).size()));
      starts.push_back(static_cast<int>(slice(values, other).data() - values.data()));
    }
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, values.data(), lengths.data(), starts.data(), MPI_DOUBLE,
                   MPI_COMM_WORLD);
    bytes_ += values.size_bytes();
  }

  std::vector<std::string> gather(std::string_view bytes) override {
    const std::vector<std::uint64_t> sizes = counts(bytes.size());
    std::vector<std::string> parts(size());
    // In rounds, each of which takes a bounded piece from every rank.
    const std::size_t per_round = kMostPerCall / size();
    for (std::size_t done = 0; done < std::ranges::max(sizes); done += per_round) {
      std::vector<int> lengths;
      lengths.reserve(size());
      for (const std::uint64_t whole : sizes)
        lengths.push_back(static_cast<int>(std::min(per_round, whole - std::min(whole, done))));
      std::vector<int> starts(size() + 1);
      std::inclusive_scan(lengths.begin(), lengths.end(), starts.begin() + 1);
      std::string received(static_cast<std::size_t>(starts.back()), '\0');
      MPI_Allgatherv(bytes.data() + std::min(done, bytes.size()), lengths[rank()], MPI_CHAR, received.data(),
                     lengths.data(), starts.data(), MPI_CHAR, MPI_COMM_WORLD);
      for (std::size_t other = 0; other < size(); ++other)
        parts[other].append(received.begin() + starts[other], received.begin() + starts[other + 1]);
      bytes_ += received.size();
    }
    return parts;
  }

  void abort(int exit_code) override {
    if (size_ > 1) MPI_Abort(MPI_COMM_WORLD, exit_code);
  }

 private:
  static bool vote(bool goes_on, bool has_failed) {
    std::array<int, 3> votes{goes_on ? 1 : 0, goes_on ? 0 : 1, has_failed ? 1 : 0};
    MPI_Allreduce(MPI_IN_PLACE, votes.data(), votes.size(), MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return votes[2] == 1 || votes[0] == votes[1];
  }

  /// While watching, every collective call starts with a vote, which a rank that has left meets in end_watch.
  void check_company() {
    if (!is_watching_ || !vote(true, false)) return;
    is_watching_ = false;
    has_seen_failure_ = true;
    throw RankFailed();
  }

  void reduce(std::span<double> values, MPI_Op operation) {
    check_company();
    for (std::size_t first = 0; first < values.size(); first += kMostPerCall) {
      const auto count = static_cast<int>(std::min(kMostPerCall, values.size() - first));
      MPI_Allreduce(MPI_IN_PLACE, &values[first], count, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    }
    bytes_ += values.size_bytes();
  }

  bool takes_threads_ = false;
  bool is_watching_ = false;
  bool has_seen_failure_ = false;
  int rank_ = 0, size_ = 1;
  int rank_on_node_ = 0, ranks_on_node_ = 1;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<Cluster> join_mpi_ranks() { return std::make_unique<MpiCluster>(); }

}  // namespace sparsefit
