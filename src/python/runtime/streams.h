#pragma once

#include <pybind11/pybind11.h>
#include <tvm/runtime/ndarray.h>

#include "runtime/gpu/driver.h"

// Orders our work with that of other Python libraries on CUDA and ROCm devices.

namespace tvm::python {

/// If one of a call's arguments is a PyTorch tensor on a GPU, this thread's work there goes to
/// PyTorch's current stream for as long as this lives.
class CallerStream {
 public:
  explicit CallerStream(const pybind11::tuple& arguments);
  ~CallerStream();
  CallerStream(const CallerStream&) = delete;
  CallerStream& operator=(const CallerStream&) = delete;

 private:
  runtime::GpuStreams* streams_ = nullptr;
  runtime::GpuStream previous_ = 0;
};

/// The consumer's side of DLPack's `stream` protocol, for an object that has `__dlpack__`.
class StreamHandover {
 public:
  explicit StreamHandover(pybind11::handle producer);

  /// What to pass to `__dlpack__`: the stream that is to wait, if the device has streams.
  pybind11::dict keywords() const;
  /// Takes the imported tensor. Our later work on any stream then waits too, and PyTorch gets its
  /// memory back only after ours.
  runtime::NDArray Complete(runtime::NDArray tensor) const;

 private:
  pybind11::handle producer_;
  Device device_{kDLCPU, 0};
  runtime::GpuStreams* streams_ = nullptr;
};

/// The producer's side: `stream` is what the consumer gave to `__dlpack__`.
void HandOver(const runtime::NDArray& tensor, const pybind11::object& stream);

}  // namespace tvm::python
