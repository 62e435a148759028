#pragma once

#include <optional>

#include "cli/output/console.hpp"
#include "io/stream/output_file.hpp"

namespace sparsefit {

/// An output that an option may ask for. Making it checks the path, so do that before the long work.
class ReportFile {
 public:
  explicit ReportFile(const std::string& path) {
    if (!path.empty()) file_.emplace(path);
  }

  [[nodiscard]] bool is_wanted() const { return file_.has_value(); }
  /// False, after logging the error, if writing fails.
  bool deliver(const std::string& text, Console& console) {
    return !file_ || console.attempt([&] {
      file_->write(text);
      file_->commit();
    });
  }

  /// The same for text that `write` streams. If that returns false, the file is left as it was.
  template <class Write>
  bool stream(const Write& write, Console& console) {
    return !file_ || console.attempt([&] {
      if (write(*file_)) file_->commit();
    });
  }

 private:
  std::optional<OutputFile> file_;
};

}  // namespace sparsefit
