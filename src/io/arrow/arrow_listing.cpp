#include "io/arrow/arrow_listing.hpp"

#include <fmt/format.h>

#include <charconv>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/stream/arrow_marks.hpp"
#include "io/stream/byte_source.hpp"

namespace sparsefit {
namespace {

namespace fs = std::filesystem;

bool is_arrow_file(const std::string& path) {
  if (!names_regular_file(path)) return false;
  std::string head(16, '\0');
  std::ifstream file(path, std::ios::binary);
  head.resize(static_cast<std::size_t>(file.read(head.data(), std::ssize(head)).gcount()));
  return starts_arrow_data(head);
}

bool is_folder(const std::string& path) {
  std::error_code error;
  return path != "-" && fs::is_directory(path, error);
}

/// Such as _SUCCESS, _metadata, _temporary and .part-0.crc.
bool is_hidden(std::string_view name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

/// Each run of digits gets its length in front, so that runs sort as numbers.
std::string natural_key(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  std::string key;
  for (std::size_t start = name.find_first_of(kDigits); start < name.size(); start = name.find_first_of(kDigits)) {
    const std::size_t end = std::min(name.find_first_not_of(kDigits, start), name.size());
    const std::size_t first = std::min(name.find_first_not_of('0', start), end);
    key += fmt::format("{}{:03}{}", name.substr(0, start), end - first, name.substr(first, end - first));
    name.remove_prefix(end);
  }
  return key.append(name);
}

/// Writers of partitions turn a / into %2F.
std::string without_percent_codes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    const char* const end = std::to_address(digits.end());
    const bool is_code = text[at] == '%' && digits.size() == 2 && std::from_chars(end - 2, end, byte, 16).ptr == end;
    plain += is_code ? static_cast<char>(byte) : text[at];
    at += is_code ? 2 : 0;
  }
  return plain;
}

/// Adds all that is no folder and is not hidden.
void gather_files(const ArrowListing::File& folder, std::set<fs::path>& seen, std::vector<ArrowListing::File>& files) {
  std::set<std::pair<std::string, std::string>> names;
  std::error_code error;
  if (const fs::path real = fs::canonical(folder.path, error); !error && !seen.insert(real).second)
    throw InputError(printable(folder.path) + ": a link leads to this folder a second time. Remove the link.");
  for (fs::directory_iterator entry(folder.path, error); entry != fs::directory_iterator(); entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!is_hidden(name)) names.emplace(natural_key(name), name);
  }
  if (error)
    throw InputError(fmt::format("{}: cannot list this folder: {}. Check its permissions.", printable(folder.path),
                                 error.message()));
  for (const auto& [order, name] : names) {
    ArrowListing::File file = folder;
    file.path = fs::path(folder.path) / name;
    if (!is_folder(file.path)) {
      files.push_back(std::move(file));
      continue;
    }
    if (const std::size_t mark = name.find('='); mark != std::string::npos && mark > 0) {
      const std::string value = name.substr(mark + 1);
      file.keys.push_back(without_percent_codes(name.substr(0, mark)));
      file.values.push_back(value == "__HIVE_DEFAULT_PARTITION__" ? "" : without_percent_codes(value));
    }
    gather_files(file, seen, files);
  }
}

std::vector<ArrowListing::File> files_under(const std::string& folder) {
  std::set<fs::path> seen;
  std::vector<ArrowListing::File> files;
  gather_files({folder}, seen, files);
  return files;
}

void check_listed(const ArrowListing::File& file, const ArrowListing::File& first) {
  check_readable({file.path});
  if (!is_arrow_file(file.path))
    throw InputError(printable(file.path) +
                     ": this is no Parquet or Arrow file, as others in its folder are. Move it away, or name the files "
                     "to read.");
  if (file.keys != first.keys)
    throw InputError(fmt::format("{}: it does not lie under the same KEY=VALUE folders as {}. Move one of them.",
                                 printable(file.path), printable(first.path)));
  for (const std::vector<std::string>* texts : {&file.keys, &file.values}) {
    if (std::ranges::all_of(*texts, [](const std::string& text) { return is_utf8(text); })) continue;
    throw InputError(printable(file.path) + ": the name of a KEY=VALUE folder is not UTF-8. Rename it.");
  }
}

}  // namespace

bool is_arrow_table(const std::string& path) {
  return is_folder(path) ? std::ranges::any_of(files_under(path), is_arrow_file, &ArrowListing::File::path)
                         : is_arrow_file(path);
}

ArrowListing list_arrow_table(const std::string& path) {
  if (!is_folder(path)) return {{{path}}};
  for (const char* log : {"_delta_log", ".hoodie"}) {
    if (!is_folder(fs::path(path) / log)) continue;
    throw InputError(fmt::format(
        "{}: it has a {}, so its files may hold rows that were deleted or replaced. Export the table as plain Parquet.",
        printable(path), log));
  }
  ArrowListing listing{files_under(path)};
  for (const ArrowListing::File& file : listing.files) check_listed(file, listing.files[0]);
  return listing;
}

}  // namespace sparsefit
