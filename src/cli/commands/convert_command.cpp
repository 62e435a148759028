#include <fmt/format.h>

#include <filesystem>

#include "api/labels/label_doubts.hpp"
#include "api/reading/table_setup.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "config/checks/option_effects.hpp"
#include "io/binary/binary_writer.hpp"

namespace sparsefit {

int convert_command(const Invocation& invocation, const Context& /*context*/, Console& console) {
  const Settings& settings = invocation.settings;
  if (settings.output.empty()) throw UsageError("convert needs a file to write. Pass -o FILE.");
  OutputFile file(settings.output);
  const std::string folder =
      names_a_stream(settings.output) ? "" : std::filesystem::path(settings.output).parent_path();
  const ReadOptions options = plan_reading(invocation.operands, options_to_learn(invocation.operands, settings),
                                           console, &Cluster::alone(), false);
  const Converted done = convert_to_binary(invocation.operands, options, folder, file, console);
  file.commit();
  warn_of_merged_labels(done.labels, console);  // the binary file keeps only the first spelling
  console.note(fmt::format("wrote {}: {}, {} and {} in {}", printable(settings.output), counted(done.rows, "row"),
                           counted(done.features, "feature"), counted(done.nonzeros, "non-zero"),
                           format_bytes(done.bytes)));
  return kDone;
}

}  // namespace sparsefit
