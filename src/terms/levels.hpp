#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sparsefit {

/// Short texts, end to end.
class Levels {
 public:
  void push_back(std::string_view level) { ends_.push_back(text_.append(level).size()); }
  /// Holds text_of(item) for each, with no room to spare.
  template <class Items, class TextOf>
  void assign(const Items& items, const TextOf& text_of) {
    ends_.resize(items.size());
    std::size_t end = 0;
    for (std::size_t at = 0; at < ends_.size(); ++at) ends_[at] = end += text_of(items[at]).size();
    text_.resize(end);
    char* out = text_.data();
    for (const auto& item : items) out += text_of(item).copy(out, end);
  }
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  [[nodiscard]] std::string_view operator[](std::size_t at) const {
    const std::size_t begin = at == 0 ? 0 : ends_[at - 1];
    return {text_.data() + begin, ends_[at] - begin};
  }
  [[nodiscard]] std::size_t bytes() const { return text_.capacity() + ends_.capacity() * sizeof(std::size_t); }
  void clear() {
    text_.clear();
    ends_.clear();
  }

 private:
  std::string text_;
  std::vector<std::size_t> ends_;
};

}  // namespace sparsefit
