#include <algorithm>
#include <cctype>
#include <cstring>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "ptx/program.hpp"

namespace ptx {
namespace {

constexpr std::string_view kOpNames =
    " add sub mul mad fma div rem abs neg min max and or xor not shl shr shf bfe bfi bmsk brev clz popc prmt selp setp "
    "mov cvt cvta ld st atom red bar barrier shfl vote match redux membar fence nanosleep bra ret exit sqrt rcp ex2 "
    "lg2 "
    "copysign ";
constexpr std::string_view kModifierNames =
    " eq ne lt le gt ge equ neu ltu leu gtu geu nan num lo hi wide global shared local param to up down bfly idx all "
    "any "
    "ballot warp red add or and min max exch cas popc l r clamp wrap rz rm rp rni rzi rmi rpi sat ftz ";
/// These say nothing to a machine that runs one thread at a time and rounds exactly.
constexpr std::string_view kIgnoredNames =
    " sync uni rn approx full nc cg ca cs volatile relaxed acquire release acq_rel sc gpu cta gl sys aligned v2 v4 ";

std::optional<unsigned> position_in(std::string_view names, const std::string& word) {
  const std::size_t found = names.find(' ' + word + ' ');
  if (found == std::string_view::npos) return std::nullopt;
  return static_cast<unsigned>(std::ranges::count(names.substr(0, found), ' '));
}

Type type_named(const std::string& word) {
  if (word == "pred") return {'b', 1};
  if (word.size() < 2 || std::strchr("busf", word[0]) == nullptr) return {};
  if (word.find_first_not_of("0123456789", 1) != std::string::npos) return {};
  return {word[0], static_cast<unsigned>(std::stoul(word.substr(1)))};
}

/// Fills the operation, types and modifiers from text such as "ld.global.f64".
void decode_mnemonic(Instruction& instruction) {
  const std::string& text = instruction.text;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find('.', begin), text.size());
    const std::string word = text.substr(begin, end - begin);
    if (begin == 0) {
      const auto op = position_in(kOpNames, word);
      if (!op) instruction.unsupported();
      instruction.op = static_cast<Op>(*op);
    } else if (const Type type = type_named(word); type.kind != 0) {
      if (type.bits > 64 || (type.kind == 'f' && type.bits < 32)) instruction.unsupported();
      (instruction.type.kind == 0 ? instruction.type : instruction.source_type) = type;
    } else if (const auto modifier = position_in(kModifierNames, word)) {
      instruction.modifiers |= Word{1} << *modifier;
    } else if (!position_in(kIgnoredNames, word)) {
      instruction.unsupported();
    }
  }
}

class Parser {
 public:
  Parser(const char* module_text, const char* parameter_list) : module_(module_text), at_(parameter_list) {
    for (const char* name : kSpecialRegisters) scopes_.back()[name] = new_register(0);
  }

  Kernel parse() {
    for (std::string token = next(); token != "{"; token = next()) {
      if (token == ".param") kernel_.parameters.push_back(declare_variable(kernel_.parameter_bytes));
      if (token == ".maxntid") kernel_.most_threads = std::stoul(next());
    }
    for (scopes_.emplace_back(); scopes_.size() > 1;) parse_statement(next());
    for (Instruction& instruction : kernel_.code) {
      if (instruction.op == Op::bra) instruction.target = labels_.at(instruction.label);
    }
    return std::move(kernel_);
  }

 private:
  std::string next() {
    for (at_ += std::strspn(at_, " \t\n"); std::strncmp(at_, "//", 2) == 0; at_ += std::strspn(at_, " \t\n")) {
      at_ = std::strchr(at_, '\n');
    }
    const char* begin = at_;
    while (std::isalnum(*at_) != 0 || (*at_ != 0 && std::strchr("_.%$", *at_) != nullptr)) ++at_;
    if (at_ == begin) ++at_;
    return {begin, at_};
  }

  bool take(std::string_view expected) {
    const char* before = at_;
    if (next() == expected) return true;
    at_ = before;
    return false;
  }

  unsigned new_register(Word value) {
    kernel_.initial_registers.push_back(value);
    return static_cast<unsigned>(kernel_.initial_registers.size() - 1);
  }

  unsigned register_of(std::string token) {
    const bool negative = token == "-";
    if (negative) token = next();
    if (std::isdigit(token[0]) != 0) {
      const bool is_float = token.size() > 2 && std::strchr("fFdD", token[1]) != nullptr;
      const Word size = is_float ? std::stoull(token.substr(2), nullptr, 16) : std::stoull(token, nullptr, 0);
      const auto [constant, is_new] = constants_.try_emplace(negative ? -size : size);
      if (is_new) constant->second = new_register(constant->first);
      return constant->second;
    }
    for (std::size_t depth = scopes_.size(); depth-- > 0;) {
      if (const auto found = scopes_[depth].find(token); found != scopes_[depth].end()) return found->second;
    }
    return declare_module_variable(token);
  }

  /// Shared memory that several kernels use is declared outside them, and gets its place on first use.
  unsigned declare_module_variable(const std::string& name) {
    const std::size_t found = module_.find(' ' + name + '[');
    const std::size_t space = module_.rfind(".shared", found);
    if (found == std::string_view::npos || module_.find('\n', space) < found) fail("unknown symbol " + name);
    const char* resume = std::exchange(at_, module_.data() + space);
    declare_variable(kernel_.shared_bytes);
    at_ = resume;
    return scopes_.front()[name] = scopes_.back()[name];
  }

  /// Places a variable at the end of an address space of `space_bytes`.
  Variable declare_variable(std::size_t& space_bytes) {
    std::size_t alignment = 0;
    std::size_t size = 0;
    std::string token = next();
    for (; token[0] == '.'; token = next()) {
      if (token == ".align") {
        const std::size_t stated = std::stoul(next());
        if (size == 0) alignment = stated;  // after the type, it describes what a pointer points to
      } else if (const Type type = type_named(token.substr(1)); type.kind != 0) {
        size = type.bits / 8;
      }
    }
    alignment = std::max<std::size_t>(alignment == 0 ? size : alignment, 1);
    if (take("[")) {
      size *= std::stoul(next());
      next();
    }
    const std::size_t offset = (space_bytes + alignment - 1) / alignment * alignment;
    scopes_.back()[token] = new_register(offset);
    space_bytes = offset + size;
    return {offset, size};
  }

  /// Registers start as all ones, a NaN, so that reading one too early shows.
  void declare_registers() {
    do {
      const std::string name = next();
      if (!take("<")) {
        scopes_.back()[name] = new_register(~Word{0});
        continue;
      }
      for (auto count = std::stoul(next()); count-- > 0;)
        scopes_.back()[name + std::to_string(count)] = new_register(~Word{0});
      next();
    } while (next() == ",");
  }

  Operand parse_operand(const std::string& token) {
    Operand operand;
    if (token == "{") {
      do {
        operand.registers.at(operand.count++) = register_of(next());
      } while (next() == ",");
    } else if (token == "[") {
      operand.registers[operand.count++] = register_of(next());
      if (take("+")) {
        const unsigned constant = register_of(next());
        operand.offset = kernel_.initial_registers[constant];
      }
      next();
    } else {
      operand.negated = token == "!";
      operand.registers[operand.count++] = register_of(operand.negated ? next() : token);
    }
    return operand;
  }

  void parse_instruction(const std::string& first) {
    Instruction instruction;
    if (first == "@") instruction.guard = parse_operand(next());
    instruction.text = first == "@" ? next() : first;
    decode_mnemonic(instruction);
    if (instruction.op == Op::bra) instruction.label = next();
    for (std::string token = next(); token != ";"; token = next()) {
      if (token == "|") {
        instruction.predicate_result = register_of(next());
      } else if (token != ",") {
        instruction.operands.at(instruction.operand_count++) = parse_operand(token);
      }
    }
    kernel_.code.push_back(std::move(instruction));
  }

  void parse_statement(const std::string& token) {
    if (token == "{") {
      scopes_.emplace_back();
    } else if (token == "}") {
      scopes_.pop_back();
    } else if (token == ".shared" || token == ".local") {
      declare_variable(token == ".shared" ? kernel_.shared_bytes : kernel_.local_bytes);
    } else if (token == ".pragma" || token == ".loc") {
      at_ = std::strchr(at_, token == ".loc" ? '\n' : ';');
    } else if (token.starts_with(".reg")) {
      if (token == ".reg") next();
      declare_registers();
    } else if (token != ";" && take(":")) {
      labels_[token] = kernel_.code.size();
    } else if (token != ";") {
      parse_instruction(token);
    }
  }

  std::string_view module_;
  const char* at_;
  Kernel kernel_;
  std::vector<std::map<std::string, unsigned>> scopes_{1};
  std::map<std::string, std::size_t> labels_;
  std::map<Word, unsigned> constants_;
};

}  // namespace

Kernel parse_kernel(const char* module_text, const std::string& name) {
  const char* entry = std::strstr(module_text, (".entry " + name + "(").c_str());
  if (entry == nullptr) fail("no PTX for the kernel");
  return Parser(module_text, std::strchr(entry, '(')).parse();
}

}  // namespace ptx
