#pragma once

#include <tvm/runtime/ndarray.h>

// Where a tensor's elements lie, and how any tensor is brought to the form that kernels take.

namespace tvm::runtime {

/// Whether generated code can use the tensor as it is: row-major, and aligned to one element.
bool IsKernelReady(const NDArray& tensor);

/// The tensor itself if it is kernel-ready, or else a copy that is.
NDArray KernelReady(const NDArray& tensor);

/// Whether the ranges of memory that two tensors span meet.
bool MayOverlap(const NDArray& a, const NDArray& b);

/// Copies between host tensors of one shape and dtype that do not overlap.
void CopyHostElements(const DLTensor& source, const DLTensor& target);

}  // namespace tvm::runtime
