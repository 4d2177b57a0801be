// The global functions through which deployment code makes an executor and reads a sequence.

#include <tvm/runtime/module.h>
#include <tvm/runtime/registry.h>

#include "runtime/c_api/devices.h"
#include "support/error.h"

namespace tvm::runtime::c_api {
namespace {

/// (graph's JSON, library, device type, device index). The library holds its own graph.
void CreateGraphExecutor(TVMArgs arguments, Value* result) {
  arguments.ExpectCount(4, "tvm.graph_executor.create, which runs a model on one device,");
  const PackedFunc create = arguments[1].As<Module>().GetFunction("default");
  if (!create.defined()) throw InvalidInput("this library holds only kernels, and no model.");
  *result = create(DeviceOf(arguments[2], arguments[3]));
}

void MakeSequence(TVMArgs arguments, Value* result) {
  *result = Array(arguments.begin(), arguments.end());
}

void SequenceSize(TVMArgs arguments, Value* result) {
  arguments.ExpectCount(1, "runtime.ArraySize");
  *result = arguments[0].As<Array>().size();
}

void SequenceItem(TVMArgs arguments, Value* result) {
  arguments.ExpectCount(2, "runtime.ArrayGetItem");
  const auto& items = arguments[0].As<Array>();
  const int64_t index = arguments[1].As<int64_t>();
  if (index < 0 || index >= std::ssize(items)) {
    throw InvalidInput("a sequence of ", items.size(), " items has no item ", index, ".");
  }
  *result = items[index];
}

Registry Offer(const char* name, void (*body)(TVMArgs, Value*)) {
  return Registry::Register(name).set_body(PackedFunc(body));
}

const Registry kGlobals[] = {
    Offer("tvm.graph_executor.create", CreateGraphExecutor),
    Offer("runtime.Array", MakeSequence),
    Offer("runtime.ArraySize", SequenceSize),
    Offer("runtime.ArrayGetItem", SequenceItem),
};

}  // namespace
}  // namespace tvm::runtime::c_api
