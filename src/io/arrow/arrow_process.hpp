#pragma once

#include <sys/types.h>

#include <cstdio>
#include <deque>

#include "io/frames/arrow_frame.hpp"

namespace sparsefit {

struct ArrowField {
  std::string name;
  ArrowType type;

  bool operator==(const ArrowField&) const = default;
};

/// Owns arrays that have been received.
struct ArrowStore {
  std::deque<ArrowArray> arrays;
  std::deque<std::vector<const void*>> addresses;
  std::deque<Buffer<char>> buffers;
};

/// The program sparsefit-arrow, which has Apache Arrow's library decode files. As a process of its own, it costs other
/// commands nothing, has ended before a fit starts, and cannot take us along if a damaged file crashes it.
///
/// It reads requests from its input and answers on its output, in numbers of 8 native bytes and in texts, which are a
/// number of bytes and those. It greets with a text, and ends when its input does. An answer starts with a text that is
/// empty, or else is an error and all of the answer.
///
/// - Request: rows per batch, a path, and a count of rising places of columns and those. Answer: a count of all the
///   file's columns and, for each, the texts of an ArrowField.
/// - Request: 0. Answer: the next batch's rows, or −1 at the end. Then an array per column that was asked for, each
///   followed by its dictionary if it has one: a length, a count of nulls, an offset, and a count of buffers and
///   those, as texts. The arrays have been validated.
class ArrowProcess {
 public:
  /// Throws InputError, about the file with this name, if there is no such program or it does not start.
  explicit ArrowProcess(const std::string& name);
  ArrowProcess(const ArrowProcess&) = delete;
  ArrowProcess& operator=(const ArrowProcess&) = delete;
  ~ArrowProcess() { stop(); }

  /// Starts on some columns of a file, and returns all that it has. These two throw BrokenStream.
  std::vector<ArrowField> open(const std::string& path, std::span<const std::size_t> places, std::size_t batch_rows);
  /// Returns the rows of the next batch, if there is one, and fills in an array per place.
  std::optional<std::size_t> next(ArrowStore& store, std::vector<const ArrowArray*>& columns);

 private:
  bool start(const std::string& program);
  void stop();
  void ask(std::string_view request);
  void take(void* start, std::size_t bytes);
  std::int64_t take_number();
  std::string take_text();
  void take_error();
  ArrowArray& take_array(ArrowStore& store);
  std::optional<std::size_t> take_batch(ArrowStore& store, std::vector<const ArrowArray*>& columns);

  pid_t process_ = 0;
  std::FILE* socket_ = nullptr;
  std::vector<bool> is_coded_;  ///< per place
  bool is_ahead_ = false;       ///< a batch has been asked for, so that it is decoded while we work
};

}  // namespace sparsefit
