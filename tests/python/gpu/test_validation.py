"""A message from Vulkan's validation layers fails a test."""

import ctypes

import pytest


class InstanceCreateInfo(ctypes.Structure):
    _fields_ = [
        ("type", ctypes.c_int32),
        ("next", ctypes.c_void_p),
        ("flags", ctypes.c_uint32),
        ("application", ctypes.c_void_p),
        ("layer_count", ctypes.c_uint32),
        ("layers", ctypes.c_void_p),
        ("extension_count", ctypes.c_uint32),
        ("extensions", ctypes.c_void_p),
    ]


@pytest.mark.parametrize("gpu", ["vulkan"], indirect=True)
def test_a_planted_error_is_caught(gpu, vulkan_validation):
    loader = ctypes.CDLL("libvulkan.so.1")
    request = InstanceCreateInfo(type=1, flags=1 << 20)  # No such flag is defined.
    instance = ctypes.c_void_p()
    loader.vkCreateInstance(ctypes.byref(request), None, ctypes.byref(instance))
    loader.vkDestroyInstance(instance, None)
    with pytest.raises(pytest.fail.Exception, match="VUID-VkInstanceCreateInfo-flags"):
        vulkan_validation.check()
