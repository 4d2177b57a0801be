#pragma once

#include <pybind11/pybind11.h>

namespace tvm::python {

/// The part of `BindTir` that builds nodes from their fields.
void BindTirConstruction(pybind11::module_& module);

}  // namespace tvm::python
