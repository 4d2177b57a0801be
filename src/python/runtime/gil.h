#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

#include <memory>
#include <utility>

namespace tvm::python {

/// Releases the GIL while it lives.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;

  ~GilRelease() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // Python has shut down and is ending this daemon thread by unwinding it, which from a
      // destructor would abort the process. Wait for the exit instead, as Python 3.14 does.
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_;
};

/// A reference to a Python object that any thread may drop, with or without the GIL.
inline std::shared_ptr<PyObject> Share(pybind11::object object) {
  return {object.release().ptr(), [](PyObject* pointer) {
            if (Py_IsInitialized() == 0) return;
            const PyGILState_STATE state = PyGILState_Ensure();
            Py_DECREF(pointer);
            PyGILState_Release(state);
          }};
}

}  // namespace tvm::python
