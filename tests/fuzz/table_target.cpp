#include "fuzz/harness.hpp"
#include "io/model/encoding_file.hpp"
#include "io/rows/dataset_reader.hpp"
#include "io/stream/checksum.hpp"

namespace sparsefit::fuzz {

// The length picks the options, so that an input stays a plain table. Its target is y, and t may be a text.
void try_input(std::string_view bytes) {
  const MemoryFile file(bytes);
  Settings settings;
  settings.data = {file.path()};
  settings.memory = "64M";
  settings.reading.table.target = "y";
  if (bytes.size() % 2 == 1) settings.reading.table.text = {"t"};
  if (bytes.size() % 3 == 1) settings.reading.table.cross = {"a:b"};
  if (!settings.reading.table.text.empty()) std::tie(settings.ngrams, settings.char_ngrams) = std::pair(2, "1-3");
  if (bytes.size() % 11 == 1) settings.reading.table.exposure_column = "e";
  settings.reading.table.hash_bits = bytes.size() % 5 == 0 ? 4 : 0;
  settings.loss = bytes.size() % 7 < 2 ? "squared" : "logistic";
  settings.reading.multilabel = bytes.size() % 7 == 2;
  Observer silent;
  ReadOptions options = plan_reading(settings.data, data_options(settings), silent);
  if (const auto& encoding = options.table.encoding) {
    const std::string text = encoding_to_text(*encoding);
    const auto reread = encoding_from_text(text);
    require(reread && encoding_to_text(*reread) == text, "an encoding can be stored");
    std::set<std::string> names;
    for (std::size_t id = 1; id <= encoding->levels.size(); ++id)
      require(names.insert(encoding->name_of(id)).second, "no two features share a name");
  }
  const Dataset whole = read_dataset(settings.data, options, silent);
  options.window_bytes = 1 + bytes.size() / 2;  // and this time from the text, not from the survey's batches
  require(checksum_data(read_dataset(settings.data, options, silent), 0) == checksum_data(whole, 0),
          "the windows' size changes nothing");
  options.table.surveyed = nullptr;  // as a model reads it
  read_dataset(settings.data, options, silent);
  train_briefly(settings, bytes.size());
}

}  // namespace sparsefit::fuzz
