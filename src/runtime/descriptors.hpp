#pragma once

#include <unistd.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>

// Open files, without the accidents of read and write: signals, short counts, and non-blocking pipes.
namespace sparsefit {

/// Owns an open file, unless its number is negative.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  operator int() const { return number_; }
  /// The caller closes it.
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// A file without a name, which vanishes with the process. It is in `folder` or else in the temporary one: TMPDIR, or
/// one that is usually on a disk. Throws InputError.
Descriptor open_scratch_file(const std::string& folder);
std::string temporary_folder();

/// Waits for some bytes. 0 at the end, and −1 with errno set on failure.
ssize_t read_some(int descriptor, std::span<char> out);

/// False, with errno set, on failure.
bool write_all(int descriptor, std::string_view bytes);

/// Fills the places of closed standard streams, which the next files to be opened would otherwise take. Reading the
/// input or writing the output still fails.
void hold_closed_streams();

}  // namespace sparsefit
