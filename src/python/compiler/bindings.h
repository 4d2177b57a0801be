#pragma once

#include <pybind11/pybind11.h>

// The parts of tvm._compiler, in the order in which they are bound.

namespace tvm::python {

void BindTarget(pybind11::module_& module);
void BindTir(pybind11::module_& module);
void BindTe(pybind11::module_& module);
void BindGraph(pybind11::module_& module);
void BindIr(pybind11::module_& module);
void BindSchedule(pybind11::module_& module);
void BindTransform(pybind11::module_& module);
void BindDriver(pybind11::module_& module);

}  // namespace tvm::python
