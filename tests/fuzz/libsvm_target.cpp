#include "fuzz/harness.hpp"
#include "io/rows/dataset_reader.hpp"
#include "io/stream/checksum.hpp"

namespace sparsefit::fuzz {

// The length picks the options, so that an input stays a plain data file.
void try_input(std::string_view bytes) {
  const MemoryFile file(bytes);
  Settings settings;
  settings.data = {file.path()};
  settings.memory = "64M";
  settings.reading.weighted = bytes.size() % 2 == 1;
  settings.loss = loss_names()[bytes.size() / 2 % loss_names().size()];
  settings.reading.multilabel = bytes.size() % 5 == 0 && traits_of(*loss_named(settings.loss)).is_classifier();
  Observer silent;
  ReadOptions options = read_options(data_options(settings));
  const Dataset whole = read_dataset(settings.data, options, silent);
  options.window_bytes = 16 + bytes.size() / 8;
  require(checksum_data(read_dataset(settings.data, options, silent), 0) == checksum_data(whole, 0),
          "the windows' size changes nothing");
  train_briefly(settings, bytes.size());
}

}  // namespace sparsefit::fuzz
