#include "mpi/mpi_cluster.hpp"

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <numeric>

namespace sparsefit {
namespace {

/// MPI counts are ints.
constexpr std::size_t kMostPerCall = std::size_t{1} << 27;

void reduce(std::span<double> values, MPI_Op operation) {
  for (std::size_t first = 0; first < values.size(); first += kMostPerCall) {
    const auto count = static_cast<int>(std::min(kMostPerCall, values.size() - first));
    MPI_Allreduce(MPI_IN_PLACE, &values[first], count, MPI_DOUBLE, operation, MPI_COMM_WORLD);
  }
}

}  // namespace

MpiCluster::MpiCluster() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED,
                  &provided);  // Adam's steps may run on any thread of the pool
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
}

MpiCluster::~MpiCluster() { MPI_Finalize(); }

void MpiCluster::sum(std::span<double> values) {
  reduce(values, MPI_SUM);
  bytes_ += values.size_bytes();
}

void MpiCluster::maximise(std::span<double> values) {
  reduce(values, MPI_MAX);
  bytes_ += values.size_bytes();
}

void MpiCluster::join_slices(std::span<double> values) {
  if (values.size() > INT_MAX) {  // too long for MPI's offsets; a sum with zeros does the same
    const std::span<double> own = slice(values, rank());
    std::fill(values.data(), own.data(), 0);
    std::fill(own.data() + own.size(), values.data() + values.size(), 0);
    return sum(values);
  }
  std::vector<int> lengths;
  std::vector<int> starts;
  for (std::size_t other = 0; other < size(); ++other) {
    lengths.push_back(static_cast<int>(slice(values, other).size()));
    starts.push_back(static_cast<int>(slice(values, other).data() - values.data()));
  }
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, values.data(), lengths.data(), starts.data(), MPI_DOUBLE, MPI_COMM_WORLD);
  bytes_ += values.size_bytes();
}

std::vector<std::string> MpiCluster::gather(std::string_view bytes) {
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

void MpiCluster::abort(int exit_code) {
  if (size_ > 1) MPI_Abort(MPI_COMM_WORLD, exit_code);
}

}  // namespace sparsefit
