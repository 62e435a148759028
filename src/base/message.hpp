#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace sparsefit {

template <class Range>
std::string_view bytes_of(const Range& values) {
  return {reinterpret_cast<const char*>(std::data(values)), std::size(values) * sizeof(*std::data(values))};
}

/// Appends an array of plain values, with its length, to a message between the ranks of one program.
template <class Range>
void pack(std::string& message, const Range& values) {
  const std::uint64_t count = std::size(values);
  message.append(reinterpret_cast<const char*>(&count), sizeof count);
  message += bytes_of(values);
}

/// Takes the next such array off the front.
template <class T>
std::vector<T> unpack(std::string_view& message) {
  std::uint64_t count = 0;
  std::memcpy(&count, message.data(), sizeof count);
  std::vector<T> values(count);
  message.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T), sizeof count);
  message.remove_prefix(sizeof count + count * sizeof(T));
  return values;
}

}  // namespace sparsefit
