#include <fmt/compile.h>
#include <fmt/format.h>

#include <ctime>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/model/covariance_file.hpp"
#include "io/model/encoding_file.hpp"
#include "io/model/model_file.hpp"
#include "io/text/json.hpp"
#include "runtime/parallel.hpp"

namespace sparsefit {
namespace {

/// Writes a JSON array whose elements `format(out, index)` spells, a bounded group of pieces at a time.
template <class Format>
void write_array(OutputFile& file, std::size_t count, const Format& format) {
  constexpr std::size_t kPiece = 8192;
  constexpr std::size_t kPiecesAtOnce = 16;
  constexpr std::size_t kLongestElement = 28;
  std::vector<Buffer<char>> texts(kPiecesAtOnce);
  file.write("[");
  for (std::size_t first = 0; first < count; first += kPiece * kPiecesAtOnce) {
    const std::size_t size = std::min(count - first, kPiece * kPiecesAtOnce);
    parallel_pieces(size, kPiece, 8 * size, [&](std::size_t begin, std::size_t end) {
      Buffer<char>& text = texts[begin / kPiece];
      text.resize((end - begin) * kLongestElement);
      char* out = text.data();
      for (std::size_t index = first + begin; index < first + end; ++index) {
        if (index > 0) *out++ = ',';
        out = format(out, index);
      }
      text.resize(static_cast<std::size_t>(out - text.data()));
    });
    for (std::size_t piece = 0; piece < divide_up(size, kPiece); ++piece) {
      file.write({texts[piece].data(), texts[piece].size()});
    }
  }
  file.write("]");
}

void write_numbers(OutputFile& file, std::span<const double> numbers, std::size_t count, std::size_t first = 0,
                   std::size_t stride = 1) {
  write_array(file, count, [&](char* out, std::size_t at) {
    return fmt::format_to(out, FMT_COMPILE("{}"), numbers[first + at * stride] + 0.0);
  });
}

char* format_id(char* out, std::uint64_t id) {
  if (id > kLargestExactInteger) return fmt::format_to(out, FMT_COMPILE("\"{}\""), id);
  return fmt::format_to(out, FMT_COMPILE("{}"), id);
}

int lowest_version_for(const Model& model) {
  const LossTraits loss = traits_of(model.loss);
  if (loss.has_shares || loss.parameter == "theta") return 3;
  if (model.encoding) return format_version_of(*model.encoding);
  return (loss.gives_probabilities || loss.is_quadratic) && model.scheme == Scheme::single && !model.has_offsets ? 1
                                                                                                                 : 2;
}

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

void write_model(const Model& model, OutputFile& file) {
  const LossTraits loss = traits_of(model.loss);
  file.write(fmt::format("{{\"format_version\": {},\n \"loss\": \"{}\",\n", lowest_version_for(model), loss.name));
  if (!loss.parameter.empty()) file.write(fmt::format(" \"{}\": {},\n", loss.parameter, loss.parameter_value));
  if (model.scheme != Scheme::single) file.write(fmt::format(" \"scheme\": \"{}\",\n", name_of(model.scheme)));
  if (loss.has_shares) file.write(" \"shares\": true,\n");
  if (model.has_offsets) file.write(" \"offsets\": true,\n");
  if (model.is_classifier()) file.write(fmt::format(" \"classes\": {},\n", dump_json(model.classes)));
  if (model.classes.size() == 2 && model.positive_class == 0) {
    file.write(fmt::format(" \"positive_class\": {},\n", dump_json(model.classes[0])));
  }
  file.write(fmt::format(" \"training\": {},\n \"intercept\": ", model.training));
  const std::size_t outputs = model.outputs();
  write_numbers(file, model.intercept, outputs);
  file.write(",\n \"features\": ");
  write_array(file, model.features.size(), [&](char* out, std::size_t j) { return format_id(out, model.features[j]); });
  if (!model.null_weights.empty()) {
    file.write(",\n \"null_weights\": ");
    write_numbers(file, model.null_weights, model.features.size());
  }
  const auto write_outputs = [&](std::string_view key, const auto& write_output) {
    file.write(fmt::format(",\n \"{}\": [", key));
    for (std::size_t k = 0; k < outputs; ++k) {
      if (k > 0) file.write(",\n  ");
      write_output(k);
    }
    file.write("]");
  };
  if (model.scheme == Scheme::single) {
    write_outputs("weights",
                  [&](std::size_t k) { write_numbers(file, model.weights, model.features.size(), k, outputs); });
  } else {
    write_outputs("positions", [&](std::size_t k) {
      const Buffer<std::uint32_t>& positions = model.sparse_weights[k].positions;
      write_array(file, positions.size(), [&](char* out, std::size_t at) { return format_id(out, positions[at]); });
    });
    write_outputs("weights", [&](std::size_t k) {
      write_numbers(file, model.sparse_weights[k].values, model.sparse_weights[k].values.size());
    });
  }
  if (model.encoding) {
    file.write(",\n \"table\": ");
    file.write(encoding_to_text(*model.encoding));
  }
  if (model.covariance) {
    file.write(",\n \"covariance\": ");
    file.write(covariance_to_text(*model.covariance));
  }
  file.write("}\n");
}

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
