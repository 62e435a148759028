#include "cli/program.hpp"

int main(int argc, char** argv) { return sparsefit::run_program(argc, argv); }
