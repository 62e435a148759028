#include <fmt/format.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/model/model_file.hpp"

namespace sparsefit {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> keep_elsewhere(const Model& model, const fs::path& wanted) {
  const bool is_file = wanted != "-" && !names_a_stream(wanted.string());
  const std::string stem = is_file ? wanted.stem().string().substr(0, 200) : "model";
  const std::string name = fmt::format("{}.rescued-{}-{}.json", stem, std::time(nullptr), getpid());
  std::error_code error;
  for (const fs::path& folder :
       {is_file ? wanted.parent_path() : fs::path(), fs::path(), fs::temp_directory_path(error)}) {
    try {
      OutputFile file(folder / name);
      write_model(model, file);
      file.commit();
      return folder / name;
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace

void save_model(const Model& model, OutputFile& file, const std::string& path) {
  try {
    write_model(model, file);
    file.commit();
  } catch (const InputError& error) {
    const auto kept = keep_elsewhere(model, path);
    throw InputError(error.what() +
                     (kept ? " The model was kept as " + printable(*kept) : " No other folder took the model."));
  }
}

}  // namespace sparsefit
