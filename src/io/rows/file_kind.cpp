#include "io/rows/file_kind.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/binary/binary_reader.hpp"
#include "io/libsvm/token_faults.hpp"
#include "io/stream/arrow_marks.hpp"
#include "io/stream/byte_source.hpp"
#include "io/text/json_text.hpp"

namespace sparsefit {
namespace {

FileKind kind_of_text(std::string head) {
  if (starts_json(head))
    return head.find("\"format_version\"") != std::string::npos ? FileKind::model : FileKind::other;
  if (head.starts_with("<!")) return FileKind::other;
  if (head.find('\0') != std::string::npos) return FileKind::foreign;
  std::ranges::replace(head, '\r', '\n');
  std::size_t rows = 0;
  for (std::string line : split(head, '\n')) {
    const bool has_cells = line.find_first_of(",;|\t") != std::string::npos;
    std::ranges::replace(line, '\t', ' ');
    std::vector<std::string> words = split(line, ' ');
    std::erase(words, "");
    if (words.empty()) continue;
    if (words.size() > 1 && words[0].find(':') == std::string::npos &&
        (is_id_and_value(words[1]) || words[1].starts_with("qid:")))
      return FileKind::libsvm;
    if (is_id_and_value(words.back())) return FileKind::pairs;
    rows += has_cells || parse_number(words[0]) ? 1 : 0;
  }
  return rows > 1 ? FileKind::lines : FileKind::other;
}

}  // namespace

FileGuess guess_file(const std::string& path) {
  if (!names_regular_file(path)) return {};
  std::string head(std::size_t{1} << 16, '\0');
  try {
    head.resize(read_fully(*open_text(path), head));
  } catch (const BrokenStream&) {
    return {FileKind::foreign, {}};
  } catch (const MisplacedArrowData&) {
    return {FileKind::foreign, {}};
  } catch (const InputError&) {
    return {};
  }
  head.erase(0, head.find_first_not_of(" \t\r\n\xEF\xBB\xBF"));
  return {is_binary_data(path) ? FileKind::converted : kind_of_text(head), head.substr(0, head.find_first_of("\r\n"))};
}

}  // namespace sparsefit
