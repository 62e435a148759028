#include <bit>

#include "ptx/arithmetic.hpp"
#include "ptx/thread.hpp"

namespace ptx {
namespace {

using Mask = std::uint32_t;
using Values = std::array<Word, 32>;

template <class Visit>
void for_each_lane(Mask mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(std::countr_zero(mask)));
}

/// The live lanes that take part with lane `first`, or 0 if some have yet to arrive.
Mask arrived_with(std::span<Thread> lanes, unsigned first) {
  const auto named = static_cast<Mask>(lanes[first].last_operand());
  if ((named >> first & 1) == 0) fail("the calling lane is not in its mask");
  Mask live = 0;
  bool complete = true;
  for_each_lane(named, [&](unsigned lane) {
    if (lane >= lanes.size() || lanes[lane].state == Thread::State::done) return;
    const Thread& other = lanes[lane];
    live |= Mask{1} << lane;
    complete = complete && other.state == Thread::State::awaits_warp &&
               other.current().op == lanes[first].current().op && static_cast<Mask>(other.last_operand()) == named;
  });
  return complete ? live : 0;
}

Word vote(const Instruction& instruction, Mask members, const Values& values) {
  Mask ballot = 0;
  for_each_lane(members, [&](unsigned lane) { ballot |= static_cast<Mask>(values[lane] & 1) << lane; });
  if (instruction.has(Modifier::ballot)) return ballot;
  if (instruction.has(Modifier::any)) return ballot != 0 ? 1 : 0;
  return ballot == members || (ballot == 0 && !instruction.has(Modifier::all)) ? 1 : 0;
}

void shuffle(Thread& thread, int lane, const Values& values) {
  const Instruction& instruction = thread.current();
  const auto distance = static_cast<int>(thread.read(instruction.operands[2]) & 31);
  const auto control = static_cast<int>(thread.read(instruction.operands[3]) & 0xFFFF);
  const int segment = control >> 8 & 31;
  const int edge = (lane & segment) | (control & 31 & ~segment);
  int source = (lane & segment) | (distance & ~segment);
  if (instruction.has(Modifier::up)) source = lane - distance;
  if (instruction.has(Modifier::down)) source = lane + distance;
  if (instruction.has(Modifier::bfly)) source = lane ^ distance;
  const bool in_range = instruction.has(Modifier::up) ? source >= edge : source <= edge;
  thread.result(instruction) = values[static_cast<unsigned>(in_range ? source : lane)];
  thread.registers[instruction.predicate_result] = in_range ? 1 : 0;
}

void complete(Thread& thread, unsigned lane, Mask members, const Values& values) {
  const Instruction& instruction = thread.current();
  thread.state = Thread::State::ready;
  if (instruction.op == Op::shfl) shuffle(thread, static_cast<int>(lane), values);
  if (instruction.op == Op::vote) thread.result(instruction) = vote(instruction, members, values);
  if (instruction.op == Op::match) {
    if (!instruction.has(Modifier::any)) instruction.unsupported();
    Word equal = 0;
    for_each_lane(members, [&](unsigned other) { equal |= Word{values[other] == values[lane] ? 1U : 0U} << other; });
    thread.result(instruction) = equal;
  }
  if (instruction.op == Op::redux) {
    Word total = values[lane];
    for_each_lane(members & ~(Mask{1} << lane),
                  [&](unsigned other) { total = reduce(instruction, total, values[other]); });
    thread.result(instruction) = total;
  }
}

}  // namespace

bool release_warp(std::span<Thread> lanes) {
  bool released = false;
  for (unsigned first = 0; first < lanes.size(); ++first) {
    if (lanes[first].state != Thread::State::awaits_warp) continue;
    const Mask members = arrived_with(lanes, first);
    Values values;
    values.fill(UINT32_MAX);  // reading a lane that has ended gives a NaN
    for_each_lane(members, [&](unsigned lane) {
      const Instruction& instruction = lanes[lane].current();
      values[lane] = instruction.type.extend(lanes[lane].read(instruction.operands[1]));
    });
    for_each_lane(members, [&](unsigned lane) { complete(lanes[lane], lane, members, values); });
    released = released || members != 0;
  }
  return released;
}

}  // namespace ptx
