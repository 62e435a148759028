#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sparsefit {

/// A file that appears whole on commit() or not at all. Opening it early checks the path before long work.
/// Devices, pipes and "-" (standard output) are written directly.
class OutputFile {
 public:
  /// Refuses a path that is one of `inputs`, or a file that could not be replaced.
  explicit OutputFile(const std::string& path, const std::vector<std::string>& inputs = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();
  [[nodiscard]] bool is_standard_output() const { return is_standard_output_; }

 private:
  void open_temporary();
  void name_temporary();
  void check_replaceable() const;
  void copy_over_target();
  [[noreturn]] void fail() const;

  std::string name_;
  std::string target_;     ///< empty when written directly
  std::string temporary_;  ///< empty while the file has no name
  int descriptor_ = -1;
  bool replaces_ = false;
  bool keeps_owner_ = true;  ///< the temporary file has the owner of the one that it replaces
  bool is_standard_output_ = false;
};

}  // namespace sparsefit
