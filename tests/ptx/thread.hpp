#pragma once

#include <span>

#include "ptx/program.hpp"

namespace ptx {

/// The memory that the threads of a block share, apart from global memory.
struct BlockMemory {
  std::vector<char> parameters, shared;
};

struct Thread {
  enum class State : std::uint8_t { ready, awaits_warp, awaits_block, done };

  std::vector<Word> registers;
  std::vector<char> local;
  const Instruction* next = nullptr;
  State state = State::ready;

  [[nodiscard]] Word read(const Operand& operand) const {
    return registers[operand.registers[0]] ^ (operand.negated ? 1 : 0);
  }
  Word& result(const Instruction& instruction) { return registers[instruction.operands[0].registers[0]]; }
  /// What a waiting thread waits at, and that instruction's last operand: a lane mask or a barrier's predicate.
  [[nodiscard]] const Instruction& current() const { return next[-1]; }
  [[nodiscard]] Word last_operand() const { return read(current().operands[current().operand_count - 1]); }

  /// Runs until the thread ends or must wait for others. Returns how many instructions that took.
  Word run(const Kernel& kernel, BlockMemory& memory);
};

/// Completes each warp-wide instruction whose lanes have all arrived. False if there was none.
bool release_warp(std::span<Thread> lanes);

}  // namespace ptx
