#pragma once

namespace uvflow {

// From now on SIGINT and SIGTERM ask the run to stop, though a second SIGINT ends it at once. A
// closed pipe or a limit on file sizes fails one write, instead of killing the process.
void catch_signals();

// As if that signal had come. Zero changes nothing.
void request_stop(int signal);

// The first signal that asked for a stop, or zero.
int stop_signal();

}  // namespace uvflow
