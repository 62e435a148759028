#include "ptx/thread.hpp"

#include <cstring>

#include "ptx/arithmetic.hpp"
#include "ptx/device_memory.hpp"

namespace ptx {
namespace {

char* locate(Thread& thread, BlockMemory& memory, const Instruction& instruction, const Operand& place,
             std::size_t bytes) {
  const Word address = thread.registers[place.registers[0]] + place.offset;
  if (address % bytes != 0) fail("misaligned " + instruction.text);
  const auto within = [&](std::vector<char>& space) {
    const std::size_t offset = address & UINT32_MAX;
    if (offset + bytes > space.size()) fail("out of bounds " + instruction.text);
    return space.data() + offset;
  };
  const auto is_in = [&](Modifier modifier, Word tag) {
    return instruction.has(modifier) || (!instruction.has(Modifier::global) && address >> 60 == tag >> 60);
  };
  if (instruction.has(Modifier::param)) return within(memory.parameters);
  if (is_in(Modifier::shared, kShared)) return within(memory.shared);
  if (is_in(Modifier::local, kLocal)) return within(thread.local);
  return resolve(address, bytes);
}

Word load_word(const char* from, Type type) {
  Word value = 0;
  type.bits == 64 ? std::memcpy(&value, from, 8) : std::memcpy(&value, from, type.bits / 8);
  return type.extend(value);
}

void access_memory(Thread& thread, BlockMemory& memory, const Instruction& instruction) {
  const Type type = instruction.type;
  const std::size_t bytes = type.bits / 8;
  const auto& operands = instruction.operands;
  if (instruction.op == Op::ld) {
    const char* from = locate(thread, memory, instruction, operands[1], bytes * operands[0].count);
    for (unsigned i = 0; i < operands[0].count; ++i)
      thread.registers[operands[0].registers[i]] = load_word(from + i * bytes, type);
  } else if (instruction.op == Op::st) {
    char* to = locate(thread, memory, instruction, operands[0], bytes * operands[1].count);
    for (unsigned i = 0; i < operands[1].count; ++i)
      std::memcpy(to + i * bytes, &thread.registers[operands[1].registers[i]], bytes);
  } else {
    const bool returns = instruction.op == Op::atom;
    char* place = locate(thread, memory, instruction, operands[returns ? 1 : 0], bytes);
    const Word old = load_word(place, type);
    const Word argument = type.extend(thread.read(operands[returns ? 2 : 1]));
    const Word swapped = old == argument ? thread.read(operands[3]) : old;
    const Word updated = instruction.has(Modifier::cas) ? swapped : reduce(instruction, old, argument);
    std::memcpy(place, &updated, bytes);
    if (returns) thread.result(instruction) = old;
  }
}

/// A move also packs several registers into one, or unpacks one.
void move(Thread& thread, const Instruction& instruction) {
  const Operand& to = instruction.operands[0];
  const Operand& from = instruction.operands[1];
  const Type source_part{'u', instruction.type.bits / from.count};
  const Type target_part{'u', instruction.type.bits / to.count};
  Word whole = 0;
  for (unsigned i = 0; i < from.count; ++i)
    whole |= source_part.extend(thread.registers[from.registers[i]]) << i * source_part.bits;
  for (unsigned i = 0; i < to.count; ++i)
    thread.registers[to.registers[i]] = target_part.extend(whole >> i * target_part.bits);
}

}  // namespace

Word Thread::run(const Kernel& kernel, BlockMemory& memory) {
  Word count = 0;
  for (; state == State::ready; ++count) {
    const Instruction& instruction = *next++;
    if (instruction.guard.count != 0 && (read(instruction.guard) & 1) == 0) continue;
    const auto& operands = instruction.operands;
    switch (instruction.op) {
      case Op::bra: next = &kernel.code[instruction.target]; break;
      case Op::ret:
      case Op::exit: state = State::done; break;
      case Op::membar:
      case Op::fence:
      case Op::nanosleep: break;
      case Op::bar:
      case Op::barrier: state = instruction.has(Modifier::warp) ? State::awaits_warp : State::awaits_block; break;
      case Op::shfl:
      case Op::vote:
      case Op::match:
      case Op::redux: state = State::awaits_warp; break;
      case Op::ld:
      case Op::st:
      case Op::atom:
      case Op::red: access_memory(*this, memory, instruction); break;
      case Op::mov: move(*this, instruction); break;
      default:
        result(instruction) =
            compute(instruction, {read(operands[1]), read(operands[2]), read(operands[3]), read(operands[4])});
    }
  }
  return count;
}

}  // namespace ptx
