#include <pybind11/pybind11.h>

#include "lower/pass.h"
#include "python/compiler/bindings.h"

namespace tvm::python {

void BindTransform(pybind11::module_& module) { module.def("simplify_function", lower::Simplify); }

}  // namespace tvm::python
