#include "io/stream/line_windows.hpp"

#include <algorithm>
#include <cstring>

namespace sparsefit {

std::string_view take_line(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

std::uint64_t count_lines(std::string_view text) {
  constexpr std::size_t kBlock = 128;  // a byte holds its count, so the loop becomes vector code
  std::uint64_t lines = 0;
  std::string_view rest = text;
  for (; rest.size() >= kBlock; rest.remove_prefix(kBlock)) {
    std::uint8_t count = 0;
    for (std::size_t at = 0; at < kBlock; ++at) count += rest[at] == '\n' ? 1 : 0;
    lines += count;
  }
  lines += static_cast<std::uint64_t>(std::ranges::count(rest, '\n'));
  for (std::size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1))
    lines += text.substr(at, 2) == "\r\n" ? 0 : 1;
  return lines;
}

void LineWindows::read_more(Buffer<char>& text) {
  const std::size_t goal = text.size() + window_bytes_;
  text.reserve(goal + kPadding + 1);
  try {
    while (text.size() < goal && !ended_) {
      const std::size_t count = source_->read({text.end(), goal - text.size()});
      text.extend(count);
      ended_ = count == 0;
      if (would_wait()) break;
    }
  } catch (const BrokenStream& broken) {
    failure_ = broken.reason;
    ended_ = true;
  }
}

bool LineWindows::next(Buffer<char>& text) {
  text.clear();
  text.append(unfinished_line_);
  unfinished_line_.clear();
  std::size_t cut = 0;
  while (cut == 0 && !ended_) {
    const std::size_t searched = text.empty() ? 0 : text.size() - 1;
    read_more(text);
    std::string_view fresh(text.data() + searched, text.size() - searched);
    if (fresh.ends_with('\r')) fresh.remove_suffix(1);  // it may be half of a CRLF
    if (const auto last = fresh.find_last_of("\n\r"); last != std::string_view::npos) {
      cut = searched + last + 1;
    } else if (text.size() > longest_line_) {
      throw BrokenStream{"the line is longer than the limit of " + std::to_string(longest_line_ >> 20) +
                         " MiB. Check that this is the right file."};
    } else if (fresh.find('\0') != std::string_view::npos) {
      ended_ = true;  // binary content: the parser says so without our reading gigabytes of it
    }
  }
  if (ended_ && failure_.empty()) {
    if (!text.empty() && text.end()[-1] != '\n' && text.end()[-1] != '\r') text.push_back('\n');
  } else {
    if (!ended_) unfinished_line_.assign(text.begin() + cut, text.end());
    text.resize(cut);
  }
  if (text.empty() && !failure_.empty()) throw BrokenStream{failure_};
  text.reserve(text.size() + kPadding);
  std::memset(text.end(), 0, kPadding);
  return !text.empty();
}

}  // namespace sparsefit
