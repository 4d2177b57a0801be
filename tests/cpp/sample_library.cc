// Kernels written by hand to the convention of runtime/abi.h.

#include "runtime/abi.h"

namespace abi = tvm::runtime::abi;

extern "C" {
const abi::Services* __tvm_services = nullptr;

/// y = x reversed, plus an integer, for float32 vectors of one length. Reversing shows at once
/// whether y was given x's memory.
int __tvm_ffi_reverse_add(void* /*handle*/, const abi::Any* arguments, int32_t /*count*/,
                          abi::Any* /*result*/) {
  const auto* x = static_cast<const DLTensor*>(arguments[0].pointer);
  const auto* y = static_cast<const DLTensor*>(arguments[2].pointer);
  if (x->shape[0] != y->shape[0]) {
    const int64_t values[] = {reinterpret_cast<int64_t>(y), x->shape[0]};
    return __tvm_services->raise_error(0, "y has shape {shape}, not [{}]", values, 2);
  }
  const abi::Task task = [](int64_t index, void* closure) {
    const auto* shared = static_cast<const abi::Any*>(closure);
    const auto* input = static_cast<const DLTensor*>(shared[0].pointer);
    const auto* output = static_cast<const DLTensor*>(shared[2].pointer);
    static_cast<float*>(output->data)[index] =
        static_cast<const float*>(input->data)[input->shape[0] - 1 - index] +
        static_cast<float>(shared[1].integer);
    return 0;
  };
  return __tvm_services->parallel_launch(task, const_cast<abi::Any*>(arguments), x->shape[0]);
}

/// How often it has been called, which tells one load of this library from another.
int __tvm_ffi_count_calls(void* /*handle*/, const abi::Any* /*arguments*/, int32_t /*count*/,
                          abi::Any* result) {
  static int64_t calls = 0;
  result->type_index = abi::kInt;
  result->integer = ++calls;
  return 0;
}
}
