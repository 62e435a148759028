#include "config/checks/file_checks.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/option_values.hpp"
#include "io/stream/output_file.hpp"

namespace sparsefit {
namespace {

constexpr const char* kDataName = "the data";

struct FileIdentity {
  std::string key;  ///< the same for every way to name one file
  bool is_regular = false;
};

/// "-" stands for `stream`.
FileIdentity identify(const std::string& path, int stream) {
  struct stat status{};
  if ((path == "-" ? fstat(stream, &status) : stat(path.c_str(), &status)) == 0)
    return {fmt::format("{}:{}", status.st_dev, status.st_ino), S_ISREG(status.st_mode)};
  std::error_code error;
  const std::string resolved =
      std::filesystem::weakly_canonical(std::filesystem::absolute(follow_links(path), error), error);
  return {error ? path : resolved};
}

std::string key_of_output(const std::string& path) { return identify(path, STDOUT_FILENO).key; }

FileKind kind_written(std::string_view command, std::string_view key) {
  if (key == "checkpoint") return FileKind::foreign;
  if (key == "report") return FileKind::other;
  if (key == "output" && command == "convert") return FileKind::converted;
  return key == "output" && (command == "train" || command == "cv") ? FileKind::model : FileKind::lines;
}

std::vector<FileUse> files_written(std::string_view command, const Settings& settings) {
  std::vector<FileUse> outputs;
  for (const OptionSpec& option : option_table()) {
    if (!option.is_output() || !option.belongs_to(command)) continue;
    for (const Json& path : value_of(option, settings))
      outputs.push_back({path.get<std::string>(), option.flag(), kind_written(command, option.key)});
  }
  return outputs;
}

/// With `-o part-*.svm`, the shell makes the first data file the output.
void check_replaced(const FileUse& output, std::span<const FileUse> inputs) {
  if (output.kind == FileKind::foreign || names_a_stream(output.path)) return;  // a checkpoint has a stricter check
  const FileGuess old = guess_file(output.path);
  if (old.kind == FileKind::other || (old.kind == FileKind::model && output.kind == FileKind::model)) return;
  const auto is_alike = [&](const FileUse& input) {
    const FileGuess data = input.name == kDataName ? guess_file(input.path) : FileGuess();
    return data.kind == old.kind && (old.kind == FileKind::pairs || data.first_line == old.first_line);
  };
  const bool may_be_earlier_output = output.kind == (old.kind == FileKind::pairs ? FileKind::lines : old.kind);
  if (may_be_earlier_output && std::ranges::none_of(inputs, is_alike)) return;
  throw UsageError(
      fmt::format("{}: this file holds {}, which {} would replace. Choose another path, or remove the file first.",
                  printable(output.path), old.kind == FileKind::model ? "a model" : "data", output.name));
}

/// Their scores would be those of rows that were fitted.
void check_validation_is_apart(const Settings& settings) {
  if (settings.data.size() < 2) return;  // to name one file twice is no accident
  std::set<std::string> fitted;
  for (const std::string& path : settings.data) fitted.insert(identify(path, STDIN_FILENO).key);
  for (const std::string& path : settings.reading.validation) {
    if (!fitted.contains(identify(path, STDIN_FILENO).key)) continue;
    throw UsageError(printable(path) +
                     ": the validation data is also among the training files. Leave it out of those.");
  }
}

}  // namespace

std::vector<FileUse> files_read(const Settings& settings) {
  std::vector<FileUse> inputs;
  for (const OptionSpec& option : option_table()) {
    if (!option.is_path() || option.is_output()) continue;
    const bool is_model = option.key == "init" || option.key == "prior";
    for (const Json& path : value_of(option, settings))
      inputs.push_back({path.get<std::string>(), option.key == "data" ? kDataName : option.flag(),
                        is_model ? FileKind::model : FileKind::other});
  }
  return inputs;
}

void check_outputs(std::span<const FileUse> outputs, std::span<const FileUse> inputs) {
  std::multimap<std::string, const FileUse*> readers;
  for (const FileUse& input : inputs) {
    if (FileIdentity file = identify(input.path, STDIN_FILENO); file.is_regular) readers.emplace(file.key, &input);
  }
  std::map<std::string, const FileUse*> writers;
  for (const FileUse& output : outputs) {
    const std::string key = key_of_output(output.path);
    if (key == key_of_output("/dev/null")) continue;
    const bool is_printed = key == key_of_output("-");
    for (auto [reader, end] = readers.equal_range(key); reader != end; ++reader) {
      const FileUse& input = *reader->second;
      if (input.kind == FileKind::model && output.kind == FileKind::model && !is_printed) continue;
      throw UsageError(fmt::format("{}: the file of {} is also an input, as {}. Choose another output path.",
                                   printable(output.path == "-" ? input.path : output.path), output.name, input.name));
    }
    if (const auto [other, is_first] = writers.emplace(key, &output); !is_first) {
      throw UsageError(fmt::format("{} and {} would both go to {}. Give each its own file.", other->second->name,
                                   output.name, is_printed ? "standard output" : "the same file"));
    }
    if (!is_printed) check_replaced(output, inputs);
  }
}

void check_files(std::string_view command, const Settings& settings, std::span<const std::string> operands) {
  std::vector<FileUse> inputs = files_read(settings);
  const bool starts_with_model =
      command == "predict" || command == "evaluate" || command == "summary" || command == "export";
  for (const std::string& path : settings.data.empty() ? operands : operands.first(0))
    inputs.push_back({path, starts_with_model && &path == operands.data() ? "the model" : kDataName});
  std::vector<FileUse> outputs = files_written(command, settings);
  if (command == "run") outputs.clear();  // its output is a folder
  if (settings.json || !fills_standard_output(command, settings))
    outputs.insert(outputs.begin(), {"-", settings.json ? "--json" : "standard output"});
  check_outputs(outputs, inputs);
  check_validation_is_apart(settings);
}

bool fills_standard_output(std::string_view command, const Settings& settings) {
  return std::ranges::count(files_written(command, settings), key_of_output("-"),
                            [](const FileUse& output) { return key_of_output(output.path); }) > 0;
}

}  // namespace sparsefit
