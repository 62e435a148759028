#include "io/stream/checksum.hpp"

#include "io/stream/mapped_file.hpp"

namespace sparsefit {

std::uint64_t checksum_data(const Dataset& data, std::uint64_t seed) {
  // Stored checkpoints have the sum of the rows as they were read.
  const SparseMatrix copy = data.matrix.is_sparse() ? SparseMatrix() : compress_rows(data.matrix, data.features.ids);
  const SparseView matrix = data.matrix.is_sparse() ? data.matrix.sparse : copy.view();
  const std::string_view values(static_cast<const char*>(matrix.values),
                                matrix.nonzeros() * bytes_per_value(matrix.type));
  for (const std::string_view part :
       {bytes_of(std::span(matrix.offsets, matrix.rows + 1)), bytes_of(std::span(matrix.indices, matrix.nonzeros())),
        values, bytes_of(data.features.ids), bytes_of(data.labels), bytes_of(data.weights)}) {
    seed = checksum(part, seed);
  }
  for (const std::string_view part : {bytes_of(data.offsets), bytes_of(data.label_starts)}) {
    if (!part.empty()) seed = checksum(part, seed);
  }
  return seed;
}

std::uint64_t checksum_file(const std::string& path, std::uint64_t seed) {
  return checksum(MappedFile(path).bytes(), seed);
}

}  // namespace sparsefit
