// Usage: table customers.csv new.csv model.json
#include <iostream>
#include <sparsefit/sparsefit.hpp>

int main(int argc, char** argv) try {
  if (argc != 4) throw sparsefit::UsageError("name the table to learn from, the one to score, and the model to write.");
  const sparsefit::Context context;
  const sparsefit::TrainingData data =
      sparsefit::read_data(context, {argv[1]}, {.table = {.target = "churned", .text = {"comment"}, .ignore = {"id"}}});

  const sparsefit::Search search = sparsefit::search(context, data, {.penalty = {.l1_ratio = 1}});
  const sparsefit::Trial& best = search.trials[search.chosen];
  std::cout << "C " << best.penalty.c << "\n" << search.metric << ' ' << best.score.value << '\n';
  sparsefit::save(search.refit.model, argv[3]);

  const sparsefit::Model model = sparsefit::load(argv[3]);
  std::cout << "auc " << *sparsefit::evaluate(context, model, {argv[2]})["auc"].value << '\n';
  std::cout << "first " << sparsefit::predict(context, model, {argv[2]})[0] << '\n';
  for (const std::uint64_t id : model.features) std::cout << name_of(model, id) << ' ' << model.weight(id) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
