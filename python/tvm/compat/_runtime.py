"""Properties that the runtime's classes have had."""

from tvm.runtime import Device

_ENTRY = "__tvm_main__"

device_type = property(Device.dlpack_device_type)
entry_func = property(lambda module: module[_ENTRY])
entry_name = property(lambda module: _ENTRY)
