#pragma once

#include <string>

namespace sparsefit {

/// TMPDIR, or else a folder that is usually on a disk.
std::string temporary_folder();

/// Opens a file that has no name, so that it vanishes with the process, in this folder or else in the temporary one.
/// The caller closes it. Throws InputError.
int open_scratch_file(const std::string& folder);

}  // namespace sparsefit
