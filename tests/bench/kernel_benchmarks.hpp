#pragma once

#include <string>

namespace sparsefit::bench {

/// The compensated sum against a plain one.
void register_sums();
/// The backward dot of a batch, by strategy, number of features and number of non-zeros.
void register_batches();
/// Both full products on a data file, against merely reading the matrix.
void register_products(const std::string& path);

}  // namespace sparsefit::bench
