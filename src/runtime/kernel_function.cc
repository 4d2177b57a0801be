#include "runtime/kernel_function.h"

#include <algorithm>
#include <vector>

#include "runtime/device_api.h"
#include "runtime/gpu/launch_queue.h"
#include "runtime/services.h"
#include "runtime/tensor_layout.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

template <typename... Parts>
Error BadArgument(const FunctionInfo& info, size_t index, const Parts&... problem) {
  return InvalidInput(info.name, ": argument ", index, " (\"", info.parameters[index].name, "\") ",
                      problem..., ".");
}

/// Whether the tensor is a broadcast, in which several indices name one element.
bool RepeatsElements(const NDArray& tensor) {
  for (int axis = 0; tensor->strides != nullptr && axis < tensor->ndim; ++axis) {
    if (tensor->strides[axis] == 0 && tensor->shape[axis] > 1) return true;
  }
  return false;
}

void CheckTensor(const FunctionInfo& info, size_t index, const NDArray& tensor, Device device) {
  if (!CanServe(tensor->device, device)) {
    throw BadArgument(info, index, "is on ", DeviceName(tensor->device), ", but must be on ",
                      PlacesThatServe(device));
  }
  if (!info.parameters[index].written) return;
  if (tensor.IsReadOnly()) throw BadArgument(info, index, "is an output, but is read-only");
  if (RepeatsElements(tensor)) throw BadArgument(info, index, "is an output, but is a broadcast");
}

/// The tensors that the kernel will see, with null handles for the other arguments.
std::vector<NDArray> StageTensors(const FunctionInfo& info, TVMArgs arguments, Device device) {
  std::vector<NDArray> tensors;
  tensors.reserve(arguments.size());
  for (const Value& argument : arguments) {
    if (argument.Is<NDArray>()) CheckTensor(info, tensors.size(), argument.As<NDArray>(), device);
    tensors.push_back(argument.Is<NDArray>() ? KernelReady(argument.As<NDArray>(), device)
                                             : NDArray());
  }
  for (size_t output = 0; output < tensors.size(); ++output) {
    if (!info.parameters[output].written || !tensors[output].defined()) continue;
    for (size_t other = 0; other < tensors.size(); ++other) {
      NDArray& tensor = tensors[other];
      if (other == output || !tensor.defined() || !MayOverlap(tensor, tensors[output])) continue;
      if (info.parameters[other].written) {
        throw BadArgument(info, output, "shares memory with the output \"",
                          info.parameters[other].name, "\"");
      }
      tensor = tensor.CopyTo(tensor->device);
    }
  }
  return tensors;
}

abi::Any ToAny(const FunctionInfo& info, size_t index, const Value& value, const NDArray& tensor) {
  abi::Any any;
  if (tensor.defined()) {
    any.type_index = abi::kTensorPointer;
    any.pointer = const_cast<DLTensor*>(tensor.operator->());
  } else if (value.Is<int64_t>() || value.Is<bool>()) {
    any.type_index = value.Is<bool>() ? abi::kBool : abi::kInt;
    any.integer = value;
  } else if (value.Is<double>()) {
    any.type_index = abi::kFloat;
    any.real = value.As<double>();
  } else if (value.Is<void*>()) {
    any.type_index = abi::kOpaquePointer;
    any.pointer = value.As<void*>();
  } else {
    throw BadArgument(info, index, "is ", value.Describe(), ", but must be a tensor or a number");
  }
  return any;
}

Value FromAny(const abi::Any& any) {
  switch (any.type_index) {
    case abi::kInt:
      return any.integer;
    case abi::kBool:
      return any.integer != 0;
    case abi::kFloat:
      return any.real;
    default:
      return {};
  }
}

/// The function's host code launches the kernels, and this returns before they have run.
abi::Any CallOnGpu(const LoadedCode& code, abi::Function function, const FunctionInfo& info,
                   std::span<const abi::Any> packed, const std::vector<NDArray>& tensors) {
  GpuContext& context = code.context();
  LaunchQueue queue(code);
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].defined()) continue;
    const Doubts doubts =
        context.DoubtsAbout(AsGpuAddress(tensors[i]->data), ByteCount(tensors[i]));
    if (!info.parameters[i].written) queue.DependOn(doubts);
  }
  const std::string no_origin;
  const LaunchQueue::Scope scope(queue, no_origin);
  const abi::Any result = CallGenerated(function, packed);
  const Doubts& doubts = queue.Commit();
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].defined() || !info.parameters[i].written) continue;
    context.NoteWrite(AsGpuAddress(tensors[i]->data), ByteCount(tensors[i]), Write::kUpdates,
                      doubts);
  }
  return result;
}

Device ChooseGpu(DLDeviceType kind, TVMArgs arguments) {
  for (const Value& argument : arguments) {
    if (argument.Is<NDArray>() && argument.As<NDArray>()->device.device_type == kind) {
      return argument.As<NDArray>()->device;
    }
  }
  return {kind, 0};
}

/// `gpu` is null for a function of the host.
Value Call(GpuLibrary* gpu, abi::Function function, const FunctionInfo& info, TVMArgs arguments) {
  const size_t count = info.parameters.size();
  arguments.ExpectCount(count, info.name);
  const std::span<const Value> values(arguments.begin(), count);
  const Device device = gpu == nullptr ? kHost : ChooseGpu(gpu->code().device, arguments);
  const std::vector<NDArray> tensors = StageTensors(info, arguments, device);
  std::vector<abi::Any> packed(count);
  for (size_t i = 0; i < count; ++i) packed[i] = ToAny(info, i, values[i], tensors[i]);

  const abi::Any result = gpu == nullptr
                              ? CallGenerated(function, packed)
                              : CallOnGpu(gpu->CodeOn(device), function, info, packed, tensors);

  for (size_t i = 0; i < count; ++i) {
    if (!info.parameters[i].written || !tensors[i].defined()) continue;
    const auto& output = values[i].As<NDArray>();
    if (!output.same_as(tensors[i])) output.CopyFrom(tensors[i]);
  }
  return FromAny(result);
}

}  // namespace

PackedFunc KernelFunction(const std::shared_ptr<const Library>& library, const FunctionInfo& info) {
  const abi::Function function = library->Function(info.symbol);
  GpuLibrary* gpu = library->gpu();
  if (gpu != nullptr) {
    const std::vector<std::string>& on_host = gpu->code().host_functions;
    if (std::find(on_host.begin(), on_host.end(), info.name) != on_host.end()) gpu = nullptr;
  }
  return PackedFunc([library, gpu, function, info](TVMArgs arguments, Value* result) {
    *result = Call(gpu, function, info, arguments);
  });
}

}  // namespace tvm::runtime
