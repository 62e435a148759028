#include "cli/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <initializer_list>

namespace sparsefit {
namespace {

std::atomic<bool> deferring{false};
std::atomic<int> recorded_signal{0};
std::atomic<std::int64_t> recorded_millisecond{0};

void on_signal(int signal) {
  if (!deferring) end_by_signal(signal);
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t millisecond = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  std::int64_t first = 0;
  if (recorded_millisecond.compare_exchange_strong(first, millisecond)) {
    recorded_signal = signal;
  } else if (millisecond - first > 500) {
    // A second Ctrl-C means "now". Closer repeats are one request: `timeout` signals both child and group.
    end_by_signal(signal);
  }
}

}  // namespace

void exit_on_interrupt() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction earlier{};
    sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

void end_by_signal(int signal) {
  std::signal(signal, SIG_DFL);
  sigset_t own;
  sigemptyset(&own);
  sigaddset(&own, signal);
  pthread_sigmask(SIG_UNBLOCK, &own, nullptr);  // it is blocked within its handler
  raise(signal);
  _exit(128 + signal);  // the first process of a container survives such signals
}

void defer_interrupts() { deferring = true; }

int pending_interrupt() { return recorded_signal; }

}  // namespace sparsefit
