#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>
#include <tvm/runtime/params.h>

#include "python/runtime/bindings.h"
#include "python/runtime/interchange.h"
#include "python/runtime/interruptible.h"
#include "python/runtime/streams.h"
#include "python/runtime/value.h"
#include "runtime/device_api.h"
#include "support/error.h"

namespace py = pybind11;

namespace tvm::python {
namespace {

using runtime::kHost;
using runtime::NDArray;
using runtime::Params;
using Path = std::filesystem::path;

py::tuple ShapeOf(const NDArray& tensor) { return py::cast(tensor.Shape()); }

py::tuple DLPackDevice(const NDArray& tensor) {
  return py::make_tuple(static_cast<int>(tensor->device.device_type), tensor->device.device_id);
}

NDArray FromDLPack(py::handle object) {
  if (auto tensor = AsTensor(object)) return *std::move(tensor);
  throw InvalidInput("an object of type ", Py_TYPE(object.ptr())->tp_name,
                     " is not an array: it does not support DLPack.");
}

NDArray CopyToDevice(const NDArray& tensor, Device device) {
  const GilRelease release;
  return tensor.CopyTo(device);
}

void Copy(const NDArray& source, const NDArray& target) {
  const GilRelease release;
  target.CopyFrom(source);
}

py::object CopyTo(const NDArray& tensor, const py::object& target) {
  if (py::isinstance<Device>(target)) return py::cast(CopyToDevice(tensor, target.cast<Device>()));
  const CallerStream stream(py::make_tuple(target));
  Copy(tensor, FromDLPack(target));
  return target;
}

/// NumPy cannot convert such an array.
bool IsOnGpu(py::handle array) { return py::hasattr(array, "__cuda_array_interface__"); }

NDArray WithLanesAsAxis(const NDArray& tensor) {
  const DataType dtype = tensor.DataType();
  if (dtype.is_scalar()) return tensor;
  runtime::ShapeTuple shape = tensor.Shape();
  shape.push_back(dtype.lanes());
  return tensor.CreateView(shape, dtype.element_of());
}

py::object CopyFrom(const py::object& self, py::object source) {
  const auto tensor = self.cast<NDArray>();
  const CallerStream stream(py::make_tuple(source));
  if (!py::isinstance<NDArray>(source) && !IsOnGpu(source)) {
    const py::object dtype = NumPyView(NDArray::Empty({0}, tensor.DataType())).attr("dtype");
    // Programs that had no bfloat16 in NumPy give its bits.
    if (tensor.DataType() == DataType::BFloat(16) && py::hasattr(source, "view") &&
        py::str(py::getattr(source, "dtype", py::none())).equal(py::str("uint16"))) {
      source = source.attr("view")(dtype);
    }
    source = py::module_::import("numpy").attr("asarray")(source, dtype);
  }
  const NDArray array = FromDLPack(source);
  Copy(array, array.DataType().is_scalar() ? WithLanesAsAxis(tensor) : tensor);
  return self;
}

py::object ToNumPy(const NDArray& tensor) { return NumPyView(CopyToDevice(tensor, kHost)); }

py::object ArrayProtocol(const NDArray& tensor, const py::object& dtype, std::optional<bool> copy) {
  py::object array = copy == true ? ToNumPy(tensor) : NumPyView(tensor);
  if (dtype.is_none() || dtype.equal(array.attr("dtype"))) return array;
  if (copy == false) throw InvalidInput("a tensor cannot change its type without a copy.");
  return array.attr("astype")(dtype);
}

py::capsule DLPackProtocol(const NDArray& tensor, const py::object& stream,
                           std::optional<std::pair<int, int>> max_version,
                           const py::object& dl_device, std::optional<bool> copy) {
  if (!dl_device.is_none() && !DLPackDevice(tensor).equal(dl_device)) {
    throw py::buffer_error("a tensor is shared only on its own device. Move it with copyto().");
  }
  const NDArray shared = copy == true ? CopyToDevice(tensor, tensor->device) : tensor;
  HandOver(shared, stream);
  return ExportDLPack(shared, max_version && max_version->first >= 1, copy == true);
}

std::string Repr(const NDArray& tensor) {
  std::string text = Text("<tvm.runtime.Tensor shape=", std::string(py::repr(ShapeOf(tensor))),
                          ", ", runtime::DeviceName(tensor->device), ">");
  if (tensor->device.device_type != kDLCPU) return text;
  return text + "\n" + std::string(py::repr(NumPyView(tensor)));
}

void BindParams(py::module_& module) {
  module.def("save_params", [](const Params& params) {
    const std::string bytes = [&] {
      const GilRelease release;
      return runtime::SaveParams(params);
    }();
    return py::bytes(bytes);
  });
  module.def(
      "save_params_to_file",
      [](const Params& params, const Path& path) { runtime::SaveParamsToFile(params, path); },
      py::call_guard<Interruptible>());
  module.def("load_params", runtime::LoadParams, py::call_guard<GilRelease>());
  module.def(
      "load_params_from_file", [](const Path& path) { return runtime::LoadParamsFromFile(path); },
      py::call_guard<GilRelease>());
}

}  // namespace

void BindTensors(py::module_& module) {
  py::class_<NDArray>(module, "Tensor", "An array on a device.")
      .def_property_readonly("shape", ShapeOf)
      .def_property_readonly("ndim", [](const NDArray& tensor) { return tensor->ndim; })
      .def_property_readonly("dtype", [](const NDArray& t) { return t.DataType().ToString(); })
      .def_property_readonly("device", [](const NDArray& tensor) { return tensor->device; })
      .def("numpy", ToNumPy, "A copy as a NumPy array. numpy.asarray gives a view.")
      .def("copyfrom", CopyFrom, py::arg("source_array"),
           "Copies in an array of the same shape, and returns this tensor.")
      .def("copyto", CopyTo, py::arg("target"),
           "Copies into another tensor, or to a new one on a device, and returns that.")
      .def("same_as", &NDArray::same_as, py::arg("other"))
      .def("__array__", ArrayProtocol, py::arg("dtype") = py::none(), py::arg("copy") = py::none())
      .def("__dlpack__", DLPackProtocol, py::kw_only(), py::arg("stream") = py::none(),
           py::arg("max_version") = py::none(), py::arg("dl_device") = py::none(),
           py::arg("copy") = py::none())
      .def("__dlpack_device__", DLPackDevice)
      .def("__repr__", Repr)
      .attr("__module__") = "tvm.runtime";

  module.def("from_dlpack", FromDLPack, py::arg("ext_tensor"),
             "A tensor that shares the memory of a NumPy array, a PyTorch tensor or the like.");
  module.def("empty",
             [](const runtime::ShapeTuple& shape, const std::string& dtype, Device device) {
               return NDArray::Empty(shape, DataType::Parse(dtype), device);
             });
  BindParams(module);
}

}  // namespace tvm::python
