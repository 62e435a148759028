#pragma once

namespace sparsefit {

/// Makes SIGINT and SIGTERM end the process at once with exit code 128 + signal.
void exit_on_interrupt();

/// From now on the first such signal is only recorded, so that the best model can be written.
void defer_interrupts();

/// The recorded signal, or 0.
int pending_interrupt();

}  // namespace sparsefit
