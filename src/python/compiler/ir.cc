#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "graph/graph.h"
#include "ir/module.h"
#include "optimize/mixed_precision.h"
#include "python/compiler/bindings.h"
#include "support/error.h"
#include "tir/printer.h"

namespace py = pybind11;

namespace tvm::python {
namespace {

std::string GraphScript(const graph::Function& function, std::string_view name) {
  return Text(name, " = ", function);
}

ir::Function FromPython(const py::handle& function) {
  if (py::isinstance<tir::PrimFunc>(function)) return {function.cast<tir::PrimFunc>(), tir::Script};
  if (py::isinstance<graph::Function>(function)) {
    return {function.cast<graph::Function>(), GraphScript};
  }
  throw InvalidInput("an IRModule holds PrimFuncs and graph functions, not ",
                     std::string(py::str(py::type::of(function).attr("__name__"))));
}

py::object ToPython(const ir::Function& function) {
  if (const auto* func = function.As<tir::PrimFunc>()) return py::cast(*func);
  return py::cast(*function.As<graph::Function>());
}

void Set(ir::IRModule& mod, const std::string& name, const py::object& function) {
  mod.functions.insert_or_assign(name, FromPython(function));
}

using Functions = std::optional<std::map<std::string, py::object>>;

ir::IRModule FromFunctions(const Functions& functions) {
  ir::IRModule mod;
  if (!functions) return mod;
  for (const auto& [name, function] : *functions) Set(mod, name, function);
  return mod;
}

std::string NameOf(const ir::Function& function) {
  const auto* func = function.As<tir::PrimFunc>();
  if (func == nullptr || !(*func)->attrs.contains("global_symbol")) return "main";
  const auto* name = std::get_if<std::string>(&(*func)->attrs.at("global_symbol"));
  if (name == nullptr) throw InvalidInput("the attribute global_symbol must be a string");
  return *name;
}

ir::IRModule FromExpr(const py::object& expr, const Functions& functions) {
  ir::IRModule mod = FromFunctions(functions);
  const ir::Function function = FromPython(expr);
  mod.functions.insert_or_assign(NameOf(function), function);
  return mod;
}

py::dict AllFunctions(const ir::IRModule& mod) {
  py::dict functions;
  for (const auto& [name, function] : mod.functions) functions[py::str(name)] = ToPython(function);
  return functions;
}

ir::IRModule ToMixedPrecision(ir::IRModule mod, const std::string& dtype) {
  for (auto& [name, function] : mod.functions) {
    if (const auto* graph = function.As<graph::Function>()) {
      function = {optimize::ToMixedPrecision(*graph, DataType::Parse(dtype)), GraphScript};
    }
  }
  return mod;
}

}  // namespace

void BindIr(py::module_& module) {
  py::class_<ir::IRModule>(module, "IRModule", "Named functions, of the loop IR or the graph IR.")
      .def(py::init(&FromFunctions), py::arg("functions") = py::none())
      .def_static("from_expr", FromExpr, py::arg("expr"), py::arg("functions") = py::none())
      .def_property_readonly("functions", AllFunctions)
      .def("__getitem__", [](const ir::IRModule& mod,
                             const std::string& name) { return ToPython(mod.Lookup(name)); })
      .def("__setitem__", Set)
      .def("__contains__", [](const ir::IRModule& mod,
                              const std::string& name) { return mod.functions.contains(name); })
      .def("__deepcopy__", [](const ir::IRModule& mod, const py::object&) { return mod; })
      .def("script", &ir::IRModule::Script)
      .def("__repr__", &ir::IRModule::Script)
      .def("show", [](const ir::IRModule& mod) { py::print(mod.Script()); })
      .attr("__module__") = "tvm.ir";
  module.def("to_mixed_precision", ToMixedPrecision);
}

}  // namespace tvm::python
