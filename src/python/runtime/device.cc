#include <pybind11/stl.h>

#include "python/runtime/bindings.h"
#include "python/runtime/gil.h"
#include "runtime/device_api.h"
#include "runtime/thread_pool.h"
#include "support/text.h"

namespace py = pybind11;

namespace tvm::python {
namespace {

py::tuple Identity(Device device) {
  return py::make_tuple(static_cast<int>(device.device_type), device.device_id);
}

std::string KindName(Device device) { return runtime::DeviceKindName(device.device_type); }

py::list ListDevices() {
  py::list listings;
  for (const runtime::DeviceListing& listing : runtime::ListDevices()) {
    listings.append(py::make_tuple(listing.kind, listing.devices, listing.why_absent));
  }
  return listings;
}

}  // namespace

void BindDevices(py::module_& module) {
  py::class_<Device>(module, "Device", "A kind of device, and which one of that kind.")
      .def(py::init([](const std::string& type, int index) {
             return Device{runtime::ParseDeviceKind(type), index};
           }),
           py::arg("type"), py::arg("index") = 0)
      .def_property_readonly("type", KindName)
      .def_readonly("index", &Device::device_id)
      .def_property_readonly("exist", runtime::DeviceExists)
      .def("dlpack_device_type", [](Device device) { return static_cast<int>(device.device_type); })
      .def(
          "sync",
          [](Device device) { runtime::DeviceApi::For(device).Synchronize(device.device_id); },
          py::call_guard<GilRelease>(), "Waits for the device's work.")
      .def(
          "__eq__", [](Device a, Device b) { return Identity(a).equal(Identity(b)); },
          py::is_operator())
      .def("__hash__", [](Device device) { return py::hash(Identity(device)); })
      .def("__reduce__",
           [](Device device) {
             return py::make_tuple(py::type::of<Device>(),
                                   py::make_tuple(KindName(device), device.device_id));
           })
      .def("__str__", runtime::DeviceName)
      .def("__repr__",
           [](Device device) {
             return Text("device(type='", KindName(device), "', index=", device.device_id, ")");
           })
      .attr("__module__") = "tvm.runtime";

  module.def("list_devices", ListDevices);
  module.def("num_threads", runtime::ThreadCount, "How many threads share a parallel loop.");
}

}  // namespace tvm::python
