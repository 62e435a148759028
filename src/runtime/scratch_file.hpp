#pragma once

#include <string>

namespace sparsefit {

/// Opens a file that has no name, so that it vanishes with the process, in this folder or else in TMPDIR.
/// The caller closes it. Throws InputError.
int open_scratch_file(const std::string& folder);

}  // namespace sparsefit
