#include "ptx/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

#include "ptx/device_memory.hpp"

namespace ptx {
namespace {

using Signed = std::int64_t;
using Sources = std::array<Word, 4>;

Signed as_signed(Word value) { return static_cast<Signed>(value); }
double as_real(Word value, unsigned bits) {
  return bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(value)) : std::bit_cast<double>(value);
}
Word bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
Word bits_of(double value) { return std::bit_cast<Word>(value); }
Word low_bits(Word count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; }
bool is_less(Type type, Word a, Word b) { return type.kind == 's' ? as_signed(a) < as_signed(b) : a < b; }

template <class T>
bool compare(const Instruction& instruction, T a, T b) {
  const bool unordered = !(a <= b) && !(a > b);
  switch (static_cast<Modifier>(std::countr_zero(instruction.modifiers))) {
    case Modifier::eq: return a == b;
    case Modifier::ne: return !unordered && a != b;
    case Modifier::lt: return a < b;
    case Modifier::le: return a <= b;
    case Modifier::gt: return a > b;
    case Modifier::ge: return a >= b;
    case Modifier::equ: return unordered || a == b;
    case Modifier::neu: return a != b;
    case Modifier::ltu: return unordered || a < b;
    case Modifier::leu: return unordered || a <= b;
    case Modifier::gtu: return unordered || a > b;
    case Modifier::geu: return unordered || a >= b;
    case Modifier::nan: return unordered;
    case Modifier::num: return !unordered;
    default: instruction.unsupported();
  }
}

// Not inlined, so that the compiler cannot move the arithmetic across a change of rounding mode.
template <class Real>
[[gnu::noinline]] Word compute_real(const Instruction& instruction, const Sources& sources) {
  const auto source = [&](std::size_t index) { return static_cast<Real>(as_real(sources[index], 8 * sizeof(Real))); };
  const Real a = source(0);
  const Real b = source(1);
  switch (instruction.op) {
    case Op::add: return bits_of(a + b);
    case Op::sub: return bits_of(a - b);
    case Op::mul: return bits_of(a * b);
    case Op::fma: return bits_of(std::fma(a, b, source(2)));
    case Op::div: return bits_of(a / b);
    case Op::abs: return bits_of(std::fabs(a));
    case Op::neg: return bits_of(-a);
    case Op::min: return bits_of(std::fmin(a, b));
    case Op::max: return bits_of(std::fmax(a, b));
    case Op::sqrt: return bits_of(std::sqrt(a));
    case Op::rcp: return bits_of(1 / a);
    case Op::ex2: return bits_of(std::exp2(a));
    case Op::lg2: return bits_of(std::log2(a));
    case Op::copysign: return bits_of(std::copysign(b, a));
    default: instruction.unsupported();
  }
}

[[gnu::noinline]] Word convert(const Instruction& instruction, Word raw) {
  const Type to = instruction.type;
  const Type from = instruction.source_type;
  const Word source = from.extend(raw);
  if (instruction.has(Modifier::sat) && to.kind != 'f') instruction.unsupported();
  if (from.kind != 'f' && to.kind != 'f') return to.extend(source);
  auto value = from.kind == 's' ? static_cast<long double>(as_signed(source)) : static_cast<long double>(source);
  if (from.kind == 'f') value = as_real(source, from.bits);
  if (instruction.has(Modifier::rni)) value = std::rint(value);
  if (instruction.has(Modifier::rzi)) value = std::trunc(value);
  if (instruction.has(Modifier::rmi)) value = std::floor(value);
  if (instruction.has(Modifier::rpi)) value = std::ceil(value);
  if (instruction.has(Modifier::sat)) value = std::fmin(std::fmax(value, 0.0L), 1.0L);
  if (to.kind == 'f') return to.bits == 32 ? bits_of(static_cast<float>(value)) : bits_of(static_cast<double>(value));
  const long double limit = std::ldexp(1.0L, static_cast<int>(to.bits) - (to.kind == 's' ? 1 : 0));
  value = std::isnan(value) ? 0 : std::clamp(value, to.kind == 's' ? -limit : 0, limit - 1);
  return to.extend(to.kind == 's' ? static_cast<Word>(static_cast<Signed>(value)) : static_cast<Word>(value));
}

Word compute_rounded(const Instruction& instruction, const Sources& sources) {
  int mode = FE_TONEAREST;
  if (instruction.has(Modifier::rz)) mode = FE_TOWARDZERO;
  if (instruction.has(Modifier::rm)) mode = FE_DOWNWARD;
  if (instruction.has(Modifier::rp)) mode = FE_UPWARD;
  if (mode != FE_TONEAREST) std::fesetround(mode);
  const auto real = instruction.type.bits == 32 ? compute_real<float> : compute_real<double>;
  const Word result = instruction.op == Op::cvt ? convert(instruction, sources[0]) : real(instruction, sources);
  if (mode != FE_TONEAREST) std::fesetround(FE_TONEAREST);
  return result;
}

Word multiply(const Instruction& instruction, Word a, Word b) {
  if (!instruction.has(Modifier::hi)) return a * b;
  const auto [kind, bits] = instruction.type;
  if (kind == 's') return static_cast<Word>(__int128_t{as_signed(a)} * as_signed(b) >> bits);
  return static_cast<Word>(__uint128_t{a} * b >> bits);
}

Word divide(Type type, Word a, Word b) {
  if (b == 0) fail("division by zero");
  return type.kind == 's' ? static_cast<Word>(as_signed(a) / as_signed(b)) : a / b;
}

Word shift_right(Type type, Word value, Word count) {
  if (type.kind == 's') return static_cast<Word>(as_signed(value) >> std::min<Word>(count, 63));
  return count >= type.bits ? 0 : value >> count;
}

Word permute_bytes(Word pair, Word selectors) {
  Word result = 0;
  for (unsigned byte = 0; byte < 4; ++byte, selectors >>= 4) {
    const Word chosen = pair >> 8 * (selectors & 7) & 0xFF;
    result |= ((selectors & 8) != 0 ? (chosen >> 7) * 0xFF : chosen) << 8 * byte;
  }
  return result;
}

Word compute_bits(const Instruction& instruction, Word a, Word b, const Sources& sources) {
  const Type type = instruction.type;
  const Word c = sources[2];
  switch (instruction.op) {
    case Op::shf: {
      const Word count = instruction.has(Modifier::clamp) ? std::min<Word>(c & UINT32_MAX, 32) : c & 31;
      return instruction.has(Modifier::l) ? (b << 32 | a) << count >> 32 : (b << 32 | a) >> count;
    }
    case Op::bfe:
      return (c & 0xFF) == 0 ? 0
                             : Type{type.kind, static_cast<unsigned>(c & 0xFF)}.extend(shift_right(type, a, b & 0xFF));
    case Op::bfi: {
      const Word mask = low_bits(sources[3] & 0xFF) << (c & 63);
      return (b & ~mask) | (a << (c & 63) & mask);
    }
    case Op::bmsk:
      if (instruction.has(Modifier::wrap)) return low_bits(b % 32) << a % 32;
      return a > 31 ? 0 : low_bits(std::min<Word>(b, 32)) << a;
    case Op::brev: {
      Word reversed = 0;
      for (unsigned bit = 0; bit < type.bits; ++bit) reversed = reversed << 1 | (a >> bit & 1);
      return reversed;
    }
    case Op::clz: return static_cast<Word>(std::countl_zero(a)) - (64 - type.bits);
    case Op::popc: return static_cast<Word>(std::popcount(a));
    case Op::prmt: return permute_bytes(b << 32 | a, c);
    default: instruction.unsupported();
  }
}

Word compute_integer(const Instruction& instruction, Word a, Word b, const Sources& sources) {
  const Type type = instruction.type;
  const Word count = sources[1] & UINT32_MAX;
  switch (instruction.op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::neg: return -a;
    case Op::abs: return as_signed(a) < 0 ? -a : a;
    case Op::mul: return multiply(instruction, a, b);
    case Op::mad: return multiply(instruction, a, b) + sources[2];
    case Op::div: return divide(type, a, b);
    case Op::rem: return a - divide(type, a, b) * b;
    case Op::min: return is_less(type, a, b) ? a : b;
    case Op::max: return is_less(type, a, b) ? b : a;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::bit_not: return ~a;
    case Op::shl: return count >= type.bits ? 0 : a << count;
    case Op::shr: return shift_right(type, a, count);
    case Op::cvta:
      if (instruction.has(Modifier::param)) instruction.unsupported();
      return a ^ (instruction.has(Modifier::shared) ? kShared : 0) ^ (instruction.has(Modifier::local) ? kLocal : 0);
    default: return compute_bits(instruction, a, b, sources);
  }
}

}  // namespace

Word compute(const Instruction& instruction, const Sources& sources) {
  const Type type = instruction.type;
  const Word a = type.extend(sources[0]);
  const Word b = type.extend(sources[1]);
  if (instruction.op == Op::selp) return (sources[2] & 1) != 0 ? a : b;
  if (instruction.op == Op::setp) {
    if (instruction.operand_count > 3 || instruction.predicate_result != 0) instruction.unsupported();
    if (type.kind == 'f') return compare(instruction, as_real(a, type.bits), as_real(b, type.bits)) ? 1 : 0;
    return (type.kind == 's' ? compare(instruction, as_signed(a), as_signed(b)) : compare(instruction, a, b)) ? 1 : 0;
  }
  if (instruction.op == Op::cvt || type.kind == 'f') return compute_rounded(instruction, sources);
  const Type result{type.kind, instruction.has(Modifier::wide) ? 2 * type.bits : type.bits};
  return result.extend(compute_integer(instruction, a, b, sources));
}

Word reduce(const Instruction& instruction, Word a, Word b) {
  if (instruction.type.kind == 'f') fail("floating-point atomics do not repeat bit for bit");
  if (instruction.has(Modifier::add)) return a + b;
  if (instruction.has(Modifier::bit_or)) return a | b;
  if (instruction.has(Modifier::bit_and)) return a & b;
  if (instruction.has(Modifier::min)) return is_less(instruction.type, a, b) ? a : b;
  if (instruction.has(Modifier::max)) return is_less(instruction.type, a, b) ? b : a;
  if (!instruction.has(Modifier::exch)) instruction.unsupported();
  return b;
}

}  // namespace ptx
