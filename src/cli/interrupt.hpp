#pragma once

namespace sparsefit {

/// Makes SIGINT, SIGTERM and SIGHUP end the process at once, but for those that it was started to ignore.
void exit_on_interrupt();

/// From now on the first such signal is only recorded, so that the best model can be written.
void defer_interrupts();

/// The recorded signal, or 0.
int pending_interrupt();

/// A shell stops its script only if the command died by the signal, and not if it exited with the same code.
[[noreturn]] void end_by_signal(int signal);

}  // namespace sparsefit
