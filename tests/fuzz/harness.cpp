#include "fuzz/harness.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cmath>

#include "base/error.hpp"
#include "runtime/thread_pool.hpp"

namespace sparsefit::fuzz {

MemoryFile::MemoryFile(std::string_view bytes) : descriptor_(memfd_create("input", 0)) {
  require(write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes), "the input is stored");
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string fixture(std::string_view name) { return SPARSEFIT_FIXTURES "/v1/" + std::string(name); }

void require(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error("expected that " + std::string(what));
}

void require_finite(const Model& model) {
  const auto is_finite = [](double number) { return std::isfinite(number); };
  require(std::ranges::all_of(model.weights, is_finite) && std::ranges::all_of(model.intercept, is_finite),
          "the model is finite");
}

void train_briefly(Settings settings, std::size_t variant) {
  constexpr std::array kSolvers{"auto", "cd", "dual-cd", "lbfgs", "adam", "prox", "gd"};
  settings.solver = kSolvers.at(variant % kSolvers.size());
  if (settings.solver == "cd") settings.fitting.penalty.l1_ratio = 0.5;
  settings.fitting.max_iterations = settings.fitting.adam.epochs = 2;
  settings.device = "cpu";
  const Context silent;
  const TrainingData data = read_training_data(silent, settings);
  // A larger fit finds nothing new, and slows the search.
  if (data.train.matrix.columns * data.train.label_set.distinct.size() > 200) return;
  require_finite(train_model(silent, data, settings).model);
}

}  // namespace sparsefit::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const sparsefit::ThreadPool one_thread(1);
  try {
    one_thread.run([&] { sparsefit::fuzz::try_input({reinterpret_cast<const char*>(data), size}); });
  } catch (const sparsefit::InputError& refusal) {
    sparsefit::fuzz::require(*refusal.what() != '\0', "a refusal says why");
  } catch (const sparsefit::UsageError& refusal) {
    sparsefit::fuzz::require(*refusal.what() != '\0', "a refusal says why");
  }
  return 0;
}
