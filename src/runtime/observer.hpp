#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace sparsefit {

struct HistoryEntry {
  std::int64_t iteration = 0;
  double seconds = 0;
  double objective = 0;
  std::optional<double> gap;              ///< as a share of the objective
  std::optional<double> validation = {};  ///< the chosen metric, after an epoch of Adam
};

/// Where the library sends what a user may want to see. The base class stays silent.
class Observer {
 public:
  virtual ~Observer() = default;
  static Observer& silent() {
    static Observer stateless;
    return stateless;
  }

  virtual void warn(std::string_view /*message*/) {}
  virtual void note(std::string_view /*message*/) {}
  /// What only a verbose log shows.
  virtual void detail(std::string_view /*message*/) {}
  /// Progress of any other kind; may come from any thread.
  virtual void working(std::string_view /*message*/) {}
  virtual void reading(std::uint64_t /*bytes*/, std::uint64_t /*rows*/) {}
  virtual void fitting(std::string_view /*solver*/, const HistoryEntry& /*entry*/) {}
};

}  // namespace sparsefit
