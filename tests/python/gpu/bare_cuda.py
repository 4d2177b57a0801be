"""Calls the emulator's NVRTC and driver directly, so that its tests need none of libtvm."""

import contextlib
import ctypes
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p

import numpy as np

NON_BLOCKING = 1
MAX_DYNAMIC_SHARED_SIZE_BYTES = 8


class CudaError(Exception):
    pass


class KernelNode(ctypes.Structure):
    _fields_ = [
        ("function", c_void_p),
        ("sizes", ctypes.c_uint * 7),
        ("arguments", c_void_p),
        ("unused", c_void_p * 3),
    ]


def pointers_to(values):
    return (c_void_p * len(values))(*map(ctypes.addressof, values))


class BareCuda:
    def __init__(self, emulator):
        self.emulator = emulator
        self.call("cuInit", 0)
        self.context = self.make("cuDevicePrimaryCtxRetain", 0)

    def call(self, name, *arguments):
        driver = self.emulator.driver
        if code := getattr(driver, name)(*arguments):
            label, text = c_char_p(), c_char_p()
            driver.cuGetErrorName(code, byref(label))
            driver.cuGetErrorString(code, byref(text))
            raise CudaError(f"{label.value.decode()}: {text.value.decode()}")

    def make(self, name, *arguments):
        """Calls a function whose first parameter receives a handle or an address."""
        handle = c_void_p()
        self.call(name, byref(handle), *arguments)
        return handle

    @contextlib.contextmanager
    def current(self):
        self.call("cuCtxPushCurrent_v2", self.context)
        try:
            yield self
        finally:
            self.call("cuCtxPopCurrent_v2", None)

    def compile(self, source, arch=80, output="CUBIN"):
        nvrtc, program, size = self.emulator.nvrtc, c_void_p(), c_size_t()
        assert nvrtc.nvrtcCreateProgram(byref(program), source.encode(), None, 0, None, None) == 0
        options = (c_char_p * 1)(f"-arch=sm_{arch}".encode())
        assert nvrtc.nvrtcCompileProgram(program, 1, options) == 0
        getattr(nvrtc, f"nvrtcGet{output}Size")(program, byref(size))
        image = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{output}")(program, image)
        nvrtc.nvrtcDestroyProgram(byref(program))
        return image.raw

    def load(self, source):
        """A function that finds a kernel by name."""
        module = self.make("cuModuleLoadData", self.compile(source))
        return lambda name: self.make("cuModuleGetFunction", module, name.encode())

    def allocate(self, size):
        return self.make("cuMemAlloc_v2", c_size_t(size))

    def upload(self, array, stream=None):
        address = self.allocate(array.nbytes)
        self.call("cuMemcpyHtoDAsync_v2", address, array.tobytes(), c_size_t(array.nbytes), stream)
        return address

    def download(self, address, like, stream=None):
        array = np.empty(like.shape, like.dtype)
        self.call("cuMemcpyDtoHAsync_v2", array.ctypes, address, c_size_t(array.nbytes), stream)
        self.call("cuStreamSynchronize", stream)
        return array

    def launch(self, kernel, arguments, blocks=(1, 1, 1), threads=32, shared=0, stream=None):
        sizes = (*blocks, threads, 1, 1, shared)
        self.call("cuLaunchKernel", kernel, *sizes, stream, pointers_to(arguments), None)

    def add_node(self, graph, kernel, arguments, after=()):
        pointers = pointers_to(arguments)
        node = KernelNode(kernel, (1, 1, 1, 32, 1, 1, 0), ctypes.addressof(pointers))
        dependencies = (c_void_p * len(after))(*after)
        return self.make(
            "cuGraphAddKernelNode_v2", graph, dependencies, c_size_t(len(after)), byref(node)
        )

    def run(self, kernel, *values, **shape):
        """Passes arrays and integers, and returns what the first array then holds."""
        arguments = [c_uint64(v) if isinstance(v, int) else self.upload(v) for v in values]
        try:
            self.launch(kernel, arguments, **shape)
            return self.download(arguments[0], values[0])
        finally:
            self.emulator.driver.cuda_emulator_drain()
            for argument in arguments:
                if isinstance(argument, c_void_p):
                    self.call("cuMemFree_v2", argument)
