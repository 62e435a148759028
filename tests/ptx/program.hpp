#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// A stand-in for the CUDA runtime that interprets the PTX which nvcc embedded, so that the production kernels run
// without a GPU. It checks every access for bounds and alignment and aborts on anything that it does not know.
// It models neither asynchrony, weak memory ordering nor speed.
namespace ptx {

using Word = std::uint64_t;

/// Prints the message with the running kernel's name and ends the process.
[[noreturn]] void fail(const std::string& message);

// Both enums list their members in the order of the names in parser.cpp.
// clang-format off
enum class Op : std::uint8_t {
  add, sub, mul, mad, fma, div, rem, abs, neg, min, max, bit_and, bit_or, bit_xor, bit_not, shl, shr, shf, bfe, bfi,
  bmsk, brev, clz, popc, prmt, selp, setp, mov, cvt, cvta, ld, st, atom, red, bar, barrier, shfl, vote, match, redux,
  membar, fence, nanosleep, bra, ret, exit, sqrt, rcp, ex2, lg2, copysign,
};

/// The comparisons come first, so that an instruction's lowest modifier is its comparison.
enum class Modifier : std::uint8_t {
  eq, ne, lt, le, gt, ge, equ, neu, ltu, leu, gtu, geu, nan, num, lo, hi, wide, global, shared, local, param, to, up,
  down, bfly, idx, all, any, ballot, warp, red, add, bit_or, bit_and, min, max, exch, cas, popc, l, r, clamp, wrap, rz,
  rm, rp, rni, rzi, rmi, rpi, sat, ftz,
};
// clang-format on

struct Type {
  char kind = 0;  ///< 'b'its, 'u'nsigned, 's'igned or 'f'loat
  unsigned bits = 0;

  /// Cuts a register down to this type, then sign- or zero-extends it.
  [[nodiscard]] Word extend(Word value) const {
    if (bits >= 64 || bits == 0) return value;
    const unsigned spare = 64 - bits;
    return kind == 's' ? static_cast<Word>(static_cast<std::int64_t>(value << spare) >> spare)
                       : value << spare >> spare;
  }
};

/// Constants and addresses of variables live in registers too.
struct Operand {
  std::array<unsigned, 4> registers{};
  unsigned count = 0;
  Word offset = 0;
  bool negated = false;
};

struct Instruction {
  Op op = Op::ret;
  std::uint64_t modifiers = 0;
  Type type, source_type;
  Operand guard;                  ///< its count is 0 if the instruction always runs
  unsigned predicate_result = 0;  ///< the register after '|'; 0 is the sink "_"
  std::size_t target = 0;         ///< of a branch
  unsigned operand_count = 0;
  std::array<Operand, 5> operands;
  std::string text, label;

  [[nodiscard]] bool has(Modifier modifier) const { return (modifiers >> static_cast<unsigned>(modifier) & 1) != 0; }
  [[noreturn]] void unsupported() const { fail("unsupported " + text); }
};

/// The registers that every kernel starts with, in order.
inline constexpr std::array kSpecialRegisters{
    "_",         "%tid.x",   "%tid.y",       "%tid.z",       "%ntid.x",      "%ntid.y",
    "%ntid.z",   "%ctaid.x", "%ctaid.y",     "%ctaid.z",     "%nctaid.x",    "%nctaid.y",
    "%nctaid.z", "%laneid",  "%lanemask_lt", "%lanemask_le", "%lanemask_gt", "%lanemask_ge"};

struct Variable {
  std::size_t offset, size;
};

struct Kernel {
  std::vector<Instruction> code;
  std::vector<Word> initial_registers;
  std::vector<Variable> parameters;
  std::size_t parameter_bytes = 0, shared_bytes = 0, local_bytes = 0;
  std::size_t most_threads = 1024;
};

Kernel parse_kernel(const char* module_text, const std::string& name);

}  // namespace ptx
