// Prints one of the files that derive from the options table.
#include <iostream>
#include <map>

#include "config/generated/generated.hpp"

int main(int argc, char** argv) {
  using namespace sparsefit;
  const std::map<std::string, std::string (*)()> generators{
      {"sparsefit.1", man_page},
      {"sparsefit.bash", bash_completion},
      {"_sparsefit", zsh_completion},
      {"sparsefit.fish", fish_completion},
      {"options.md", reference_page},
      {"experiment.schema.json", [] { return dump_json(experiment_schema(), 2) + '\n'; }},
      {"config.schema.json", [] { return dump_json(config_schema(), 2) + '\n'; }},
  };
  const auto found = argc == 2 ? generators.find(argv[1]) : generators.end();
  if (found == generators.end()) {
    std::cerr << "Usage: sparsefit-generate NAME, one of:\n";
    for (const auto& entry : generators) std::cerr << "  " << entry.first << '\n';
    return 2;
  }
  return (std::cout << found->second() << std::flush) ? 0 : 1;
}
