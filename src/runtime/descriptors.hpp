#pragma once

#include <sys/types.h>

#include <span>
#include <string_view>

// read and write without their accidents: signals, short counts, and pipes that another program made non-blocking.
namespace sparsefit {

/// Waits for some bytes. 0 at the end, and −1 with errno set on failure.
ssize_t read_some(int descriptor, std::span<char> out);

/// False, with errno set, on failure.
bool write_all(int descriptor, std::string_view bytes);

/// Fills the places of closed standard streams, which the next files to be opened would otherwise take. Reading the
/// input or writing the output still fails.
void hold_closed_streams();

}  // namespace sparsefit
