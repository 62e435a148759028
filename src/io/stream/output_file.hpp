#pragma once

#include <string>
#include <string_view>

#include "runtime/descriptors.hpp"

namespace sparsefit {

/// The file that `path` leads to, even if it does not exist yet.
std::string follow_links(const std::string& path);

/// A file that appears whole on commit() or not at all. Opening it early checks the path before long work.
/// Devices, pipes and "-" (standard output) are written directly.
class OutputFile {
 public:
  /// Refuses a file that could not be replaced.
  explicit OutputFile(const std::string& path);
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();
  /// Makes commit() keep the file that it replaces as NAME.previous.EXT, or as NAME.previous-2.EXT if that is taken.
  void keep_older() { keeps_older_ = true; }
  /// Where commit() kept it; empty if there was none.
  [[nodiscard]] const std::string& older() const { return older_; }
  [[nodiscard]] bool is_standard_output() const { return is_standard_output_; }

 private:
  void open_temporary();
  void check_replaceable() const;
  void set_older_aside();
  void copy_over_target();
  [[noreturn]] void fail() const;

  std::string name_;
  std::string target_;     ///< empty when written directly
  std::string temporary_;  ///< empty while the file has no name
  std::string older_;
  Descriptor descriptor_;
  bool replaces_ = false;
  bool keeps_rights_ = true;  ///< the temporary file has the owner and the rights of the one that it replaces
  bool keeps_older_ = false;
  bool is_standard_output_ = false;
};

}  // namespace sparsefit
