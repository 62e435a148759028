#include "cli/program.hpp"
#include "mpi/mpi_cluster.hpp"
#include "runtime/descriptors.hpp"

int main(int argc, char** argv) {
  sparsefit::hold_closed_streams();  // before MPI opens its files
  return sparsefit::run_program(argc, argv, *sparsefit::join_mpi_ranks());
}
