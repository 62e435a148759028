#pragma once

#include "ptx/program.hpp"

namespace ptx {

/// The result of an instruction that only computes, from its raw source registers.
Word compute(const Instruction& instruction, const std::array<Word, 4>& sources);

/// The operation of an atomic or of a warp-wide reduction.
Word reduce(const Instruction& instruction, Word a, Word b);

}  // namespace ptx
