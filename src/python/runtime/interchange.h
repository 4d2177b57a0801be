#pragma once

#include <pybind11/pybind11.h>
#include <tvm/runtime/ndarray.h>

#include <optional>

// Sharing tensors with other Python libraries, without copying.

namespace tvm::python {

/// A view of a NumPy array, or nothing if the object is not one. An array that DLPack cannot
/// describe (byte-swapped, or a field of packed records) gives a read-only copy.
std::optional<runtime::NDArray> ViewOfNumPy(pybind11::handle object);

/// A NumPy view of a tensor on the CPU.
pybind11::object NumPyView(const runtime::NDArray& tensor);

/// Takes the tensor from a DLPack capsule or from an object that has `__dlpack__`. Gives nothing
/// for any other object.
std::optional<runtime::NDArray> ImportDLPack(pybind11::handle object);

/// A capsule of DLPack 1.0, or else of the older kind that has no version and no flags.
pybind11::capsule ExportDLPack(const runtime::NDArray& tensor, bool versioned, bool is_copy);

}  // namespace tvm::python
