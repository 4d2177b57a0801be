#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "python/compiler/bindings.h"
#include "target/options.h"

namespace tvm::python {

namespace py = pybind11;

void BindTarget(py::module_& module) {
  module.def("parse_target", [](const std::string& text) {
    target::Description description = target::ParseDescription(text);
    return std::pair(description.kind, description.options);
  });
  // The base of tvm.target.Target.
  py::class_<target::Target>(module, "Target")
      .def(py::init([](const std::string& kind, const std::map<std::string, std::string>& options) {
        return target::MakeTarget({kind, options});
      }))
      .def_readonly("mtriple", &target::Target::triple)
      .def_readonly("mcpu", &target::Target::cpu)
      .def_readonly("_features", &target::Target::features);
}

}  // namespace tvm::python
