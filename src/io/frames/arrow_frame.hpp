#pragma once

#include <cstdint>

#include "io/frames/frame_source.hpp"

namespace sparsefit {

/// The layouts of Arrow's C data and stream interfaces, which need no library.
struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

struct ArrowType {
  std::string format;        ///< of the values, as an ArrowSchema spells it
  std::string index_format;  ///< empty unless the values are in a dictionary

  [[nodiscard]] bool is_coded() const { return !index_format.empty(); }
  bool operator==(const ArrowType&) const = default;
};

/// The rows of a column up to `end`, from that of the piece before.
struct ArrowPiece {
  const ArrowArray* array;
  std::int64_t offset;  ///< beyond the array's own
  std::size_t end;
};

/// It borrows the arrays.
FrameColumn arrow_column(const ArrowType& type, std::vector<ArrowPiece> pieces);

/// Takes all batches of a stream of tables, and copies no cell. The caller still owns the stream. Throws InputError.
std::shared_ptr<const Frame> frame_of(ArrowArrayStream& stream, std::string name);

}  // namespace sparsefit
