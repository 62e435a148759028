#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "base/stopwatch.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// Logs to standard error. On a terminal, progress rewrites one line; otherwise it is a plain line now and then.
class Console final : public Observer {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { clear_progress(); }

  /// A rank that does not lead logs only errors.
  void set_verbosity(bool quiet, bool verbose, bool leads);
  void error(std::string_view message) { log(Level::error, message, "error: ", "\x1b[1;31m"); }
  /// Runs a step whose failure must not cost the others. Logs an InputError, and then returns false.
  bool attempt(const std::function<void()>& step);
  void warn(std::string_view message) override { log(Level::warning, message, "warning: ", "\x1b[1;33m"); }
  void note(std::string_view message) override { log(Level::note, message); }
  void detail(std::string_view message) override { log(Level::detail, message); }
  void working(std::string_view message) override;
  void reading(std::uint64_t bytes, std::uint64_t rows) override;
  void fitting(std::string_view solver, const HistoryEntry& entry) override;
  /// Call before printing results, which may share the terminal.
  void clear_progress();

 private:
  enum class Level : std::uint8_t { detail, note, warning, error };

  void log(Level level, std::string_view message, std::string_view prefix = "", std::string_view colour = "");
  bool progress_is_due();
  void show_progress(const std::string& line);

  Level least_ = Level::note;  ///< that is logged
  std::recursive_mutex mutex_;
  Stopwatch clock_;
  bool terminal_;
  bool colour_;
  bool progress_shown_ = false;
  double next_progress_;
};

}  // namespace sparsefit
