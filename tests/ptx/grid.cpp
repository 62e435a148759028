#include "ptx/grid.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "ptx/counters.hpp"
#include "ptx/thread.hpp"

namespace ptx {
namespace {

void start_thread(Thread& thread, const Kernel& kernel, Word index, Dimensions block, Word block_index,
                  Dimensions grid) {
  const Word up_to_lane = (Word{2} << index % 32) - 1;
  const Word below_lane = up_to_lane >> 1;
  // clang-format off
  const std::array<Word, kSpecialRegisters.size()> special{
      0,
      index % block.x, index / block.x % block.y, index / block.x / block.y, block.x, block.y, block.z,
      block_index % grid.x, block_index / grid.x % grid.y, block_index / grid.x / grid.y, grid.x, grid.y, grid.z,
      index % 32, below_lane, up_to_lane, ~up_to_lane & UINT32_MAX, ~below_lane & UINT32_MAX};
  // clang-format on
  thread.registers = kernel.initial_registers;
  std::ranges::copy(special, thread.registers.begin());
  thread.local.assign(kernel.local_bytes, static_cast<char>(0xFF));
  thread.next = kernel.code.data();
  thread.state = Thread::State::ready;
}

void run_to_barrier(std::span<Thread> threads, const Kernel& kernel, BlockMemory& memory) {
  static const bool reversed = std::getenv("PTXSIM_REVERSE") != nullptr;
  const std::size_t warps = (threads.size() + 31) / 32;
  for (std::size_t turn = 0; turn < warps; ++turn) {
    const std::size_t first = 32 * (reversed ? warps - 1 - turn : turn);
    const auto lanes = threads.subspan(first, std::min<std::size_t>(32, threads.size() - first));
    do {
      Word busiest = 0;
      for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        const Word count = lanes[reversed ? lanes.size() - 1 - lane : lane].run(kernel, memory);
        counters().instructions += count;
        busiest = std::max(busiest, count);
      }
      counters().lane_slots += 32 * busiest;
    } while (release_warp(lanes));
  }
}

/// False once every thread has ended.
bool release_barrier(std::span<Thread> threads) {
  const Instruction* barrier = nullptr;
  Word waiting = 0;
  Word votes = 0;
  for (const Thread& thread : threads) {
    if (thread.state == Thread::State::done) continue;
    const bool elsewhere = barrier != nullptr && barrier != &thread.current();
    if (thread.state != Thread::State::awaits_block || elsewhere) fail("a divergent barrier or shuffle");
    barrier = &thread.current();
    ++waiting;
    votes += thread.last_operand() & 1;
  }
  if (barrier == nullptr) return false;
  const bool verdict = barrier->has(Modifier::bit_or) ? votes > 0 : votes == waiting;
  for (Thread& thread : threads) {
    if (thread.state == Thread::State::done) continue;
    thread.state = Thread::State::ready;
    if (barrier->has(Modifier::red)) thread.result(*barrier) = barrier->has(Modifier::popc) ? votes : Word{verdict};
  }
  return true;
}

}  // namespace

void run_grid(const Kernel& kernel, Dimensions grid, Dimensions block, void** arguments) {
  BlockMemory memory;
  memory.parameters.resize(kernel.parameter_bytes);
  for (const Variable& parameter : kernel.parameters)
    std::memcpy(&memory.parameters[parameter.offset], *arguments++, parameter.size);
  static std::vector<Thread> pool(1024);  // keeps the registers' memory between launches
  const auto threads = std::span(pool).first(block.count());
  for (Word block_index = 0; block_index < grid.count(); ++block_index) {
    memory.shared.assign(kernel.shared_bytes, static_cast<char>(0xFF));
    for (Word index = 0; index < threads.size(); ++index)
      start_thread(threads[index], kernel, index, block, block_index, grid);
    do {
      run_to_barrier(threads, kernel, memory);
    } while (release_barrier(threads));
  }
}

}  // namespace ptx
