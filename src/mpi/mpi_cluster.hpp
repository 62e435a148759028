#pragma once

#include <memory>

#include "runtime/cluster.hpp"

namespace sparsefit {

/// MPI_COMM_WORLD, from MPI_Init to MPI_Finalize. MPI's default handler ends the job if a call fails.
std::unique_ptr<Cluster> join_mpi_ranks();

}  // namespace sparsefit
