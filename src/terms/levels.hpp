#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sparsefit {

/// Short texts, end to end.
class Levels {
 public:
  void push_back(std::string_view level) { ends_.push_back(text_.append(level).size()); }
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
