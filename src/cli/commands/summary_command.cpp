#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/output/output.hpp"
#include "cli/output/report_file.hpp"
#include "cli/reports/summary_views.hpp"
#include "config/checks/file_checks.hpp"
#include "config/checks/option_effects.hpp"
#include "config/option_table.hpp"
#include "config/steps.hpp"
#include "io/stream/byte_source.hpp"

namespace sparsefit {

int summary_command(const Invocation& invocation, const Context& context, Console& console) {
  const Settings& settings = invocation.settings;
  ReportFile table(settings.output);
  ReportFile report(settings.report);
  const Model model = load(invocation.operands[0]);
  const std::vector<std::string> paths(invocation.operands.begin() + 1, invocation.operands.end());
  Summary summary = summarise_model(context, model, paths, options_to_score(paths, model, settings), settings);
  for (std::string& note : summary.notes) note = with_flags(note);
  if (!summary.is_own_data) console.warn(summary.notes[0]);

  const auto top = static_cast<std::size_t>(settings.top);
  const std::string title = fmt::format("{} on {}", display_name(invocation.operands[0]), display_name(paths[0]));
  const bool has_table = !table.is_wanted() || table.deliver(summary_csv(summary, settings.reading.verbatim), console);
  const bool has_report = !report.is_wanted() || report.deliver(summary_page(model, summary, top, title), console);
  console.clear_progress();
  if (!fills_standard_output(invocation.command, settings))
    print(settings.json ? summary_to_json(summary, 2) + '\n' : summary_text(summary, top));
  return has_table && has_report ? kDone : kBadInput;
}

}  // namespace sparsefit
