#pragma once

#include <pybind11/pybind11.h>
#include <tvm/runtime/packed_func.h>

#include <optional>

namespace tvm::python {

/// A view of a Tensor, a NumPy array or anything with DLPack, or nothing for any other object.
std::optional<runtime::NDArray> AsTensor(pybind11::handle object);

/// The value of a Python object. Arrays are not copied, and tuples and lists become sequences.
runtime::Value ToValue(pybind11::handle object);
/// The values of a call's arguments. An error names the argument.
runtime::Array ToArguments(const pybind11::tuple& arguments);

/// The reverse. Sequences become tuples, and a data type becomes its name.
pybind11::object FromValue(const runtime::Value& value);

}  // namespace tvm::python
