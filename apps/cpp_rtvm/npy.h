#pragma once

#include <tvm/runtime/ndarray.h>

#include <cstdint>
#include <functional>
#include <string>

// NumPy's format for one array. A type that it has no name for, such as bfloat16, is stored as
// untyped elements of the same size.

namespace tvm::rtvm {

/// Fills a buffer with a file's next bytes, or throws.
using ReadBytes = std::function<void(void* buffer, uint64_t size)>;

/// A row-major tensor on the host. Untyped elements are taken for `wanted` if they can be.
runtime::NDArray ReadNpy(const ReadBytes& read, uint64_t file_size, DataType wanted);

/// What goes before the tensor's row-major elements.
std::string NpyHeader(const runtime::NDArray& tensor);

}  // namespace tvm::rtvm
