#include "cli/program.hpp"
#include "mpi/mpi_cluster.hpp"

int main(int argc, char** argv) {
  sparsefit::MpiCluster ranks;
  return sparsefit::run_program(argc, argv, ranks);
}
