#include "schedule/schedule.h"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "python/compiler/bindings.h"
#include "python/compiler/tir_casters.h"

namespace py = pybind11;

namespace tvm::python {
namespace {

void TranslateRefusal(std::exception_ptr exception) {
  try {
    std::rethrow_exception(std::move(exception));
  } catch (const schedule::ScheduleError& error) {
    py::set_error(py::module_::import("tvm.tir.schedule").attr("ScheduleError"), error.what());
  }
}

/// A function that primitives change in place, which a `PrimFunc` in Python never is.
struct ScheduledFunc : tir::PrimFunc {};

template <typename Result, typename Func, typename... Args>
auto AsMethod(Result (*primitive)(Func&, Args...)) {
  return [primitive](ScheduledFunc& func, Args... args) { return primitive(func, args...); };
}

}  // namespace

void BindSchedule(py::module_& module) {
  using namespace schedule;
  py::register_local_exception_translator(TranslateRefusal);
  py::enum_<tir::Scope>(module, "Scope")
      .value("GLOBAL", tir::Scope::kGlobal)
      .value("LOCAL", tir::Scope::kLocal)
      .value("SHARED", tir::Scope::kShared);
  py::class_<Decomposition>(module, "Decomposition")
      .def_readonly("init", &Decomposition::init)
      .def_readonly("update", &Decomposition::update);
  py::class_<ScheduledFunc>(module, "ScheduledFunc")
      .def(py::init<tir::PrimFunc>())
      .def("current", [](const ScheduledFunc& func) { return tir::PrimFunc(func); })
      .def("get_block", AsMethod(GetBlock))
      .def("get_loop", AsMethod(GetLoop))
      .def("get_loops", AsMethod(GetLoops))
      .def("split", AsMethod(Split))
      .def("fuse", AsMethod(Fuse))
      .def("reorder", AsMethod(Reorder))
      .def("parallel", AsMethod(Parallel))
      .def("vectorize", AsMethod(Vectorize))
      .def("unroll", AsMethod(Unroll))
      .def("bind", AsMethod(BindToAxis))
      .def("cache_read", AsMethod(CacheRead))
      .def("cache_write", AsMethod(CacheWrite))
      .def("compute_at", AsMethod(ComputeAt))
      .def("reverse_compute_at", AsMethod(ReverseComputeAt))
      .def("compute_inline", AsMethod(ComputeInline))
      .def("reverse_compute_inline", AsMethod(ReverseComputeInline))
      .def("decompose_reduction", AsMethod(DecomposeReduction))
      .def("rfactor", AsMethod(RFactor));
}

}  // namespace tvm::python
