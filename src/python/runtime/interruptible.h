#pragma once

#include <pybind11/pybind11.h>

#include "python/runtime/gil.h"
#include "support/interrupt.h"

namespace tvm::python {

/// Releases the GIL while it lives, and lets Ctrl-C stop the work at its next CheckInterrupt. For
/// long calls: `pybind11::call_guard<Interruptible>()`.
class Interruptible {
 private:
  /// Leaves the signal handler's exception set, for the translator of Interrupted to find.
  static bool SignalHandlerRaised() {
    const pybind11::gil_scoped_acquire gil;
    return PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0;
  }

  InterruptScope scope_{SignalHandlerRaised};
  GilRelease release_;
};

}  // namespace tvm::python
