#include "cli/output/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/option_table.hpp"
#include "runtime/descriptors.hpp"

namespace sparsefit {
namespace {

constexpr double kTerminalInterval = 0.1;
constexpr double kLogInterval = 5;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// Without escape codes, so that it works under NO_COLOR and on any terminal.
void overwrite_line(const std::string& text) {
  const std::size_t width = terminal_width() - 1;
  write_all(STDERR_FILENO, fmt::format("\r{:<{}}\r", text.substr(0, width), width));
}

}  // namespace

Console::Console()
    : terminal_(isatty(STDERR_FILENO) == 1),
      colour_(terminal_ && environment("NO_COLOR").empty() && environment("TERM") != "dumb"),
      next_progress_(terminal_ ? 0 : kLogInterval) {}

void Console::set_verbosity(bool quiet, bool verbose, bool leads) {
  if (quiet) least_ = Level::warning;
  if (verbose) least_ = Level::detail;
  if (!leads) least_ = Level::error;
}

void Console::log(Level level, std::string_view message, std::string_view prefix, std::string_view colour) {
  if (level < least_) return;
  const std::lock_guard lock(mutex_);
  clear_progress();
  const bool paints = colour_ && !prefix.empty();
  // C's stderr would drop the lines that a non-blocking pipe has no room for.
  write_all(STDERR_FILENO,
            fmt::format("{}{}{}{}\n", paints ? colour : "", prefix, paints ? "\x1b[0m" : "", with_flags(message)));
}

bool Console::attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const ClosedPipe&) {
    throw;
  } catch (const InputError& failure) {
    error(failure.what());
    return false;
  }
}

bool Console::progress_is_due() {
  const std::lock_guard lock(mutex_);
  if (least_ > Level::note || clock_.seconds() < next_progress_) return false;
  next_progress_ = clock_.seconds() + (terminal_ ? kTerminalInterval : kLogInterval);
  return true;
}

void Console::show_progress(const std::string& line) {
  if (!terminal_) return note(line);
  const std::lock_guard lock(mutex_);
  overwrite_line(line);
  progress_shown_ = true;
}

void Console::clear_progress() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(progress_shown_, false)) return;
  overwrite_line("");
  next_progress_ = 0;
}

void Console::working(std::string_view message) {
  if (progress_is_due()) show_progress(fmt::format("{}, {:.1f} s", message, clock_.seconds()));
}

void Console::reading(std::uint64_t bytes, std::uint64_t rows) {
  if (!progress_is_due()) return;
  show_progress(fmt::format("reading: {}, {}, {:.1f} s", format_bytes(bytes), counted(rows, "row"), clock_.seconds()));
}

void Console::fitting(std::string_view solver, const HistoryEntry& entry) {
  const bool every_line = least_ == Level::detail;
  if (!every_line && !progress_is_due()) return;
  const std::string line =
      fmt::format("{}: iteration {}, objective {:.10g}, gap {}{}, {:.3f} s", solver, entry.iteration, entry.objective,
                  entry.gap ? fmt::format("{:.1e}", *entry.gap) : "-",
                  entry.validation ? fmt::format(", validation {:.6g}", *entry.validation) : "", entry.seconds);
  every_line ? detail(line) : show_progress(line);
}

}  // namespace sparsefit
