#pragma once

#include "ptx/program.hpp"

namespace ptx {

// A generic address names its space in its top bits. A global one is kGlobal | allocation << 36 | offset,
// which the host cannot dereference.
constexpr Word kGlobal = Word{1} << 62;
constexpr Word kShared = Word{1} << 61;
constexpr Word kLocal = Word{1} << 60;

/// New memory is all ones, a NaN.
Word allocate(std::size_t bytes);
void release(Word address);
std::size_t bytes_in_use();

/// The host's copy of a range of device memory; fails unless it lies within one live allocation.
char* resolve(Word address, std::size_t bytes);

}  // namespace ptx
