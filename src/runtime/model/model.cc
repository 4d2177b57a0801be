#include "runtime/model/model.h"

#include <utility>

#include "runtime/device_api.h"
#include "runtime/model/faces.h"
#include "runtime/model/model_functions.h"
#include "support/error.h"

namespace tvm::runtime {

Model::Model(std::shared_ptr<const Library> source) : library(std::move(source)) {
  const Artifact& artifact = library->artifact();
  program = ReadProgram(artifact.Section(kProgramSection), artifact.name());
  constants = artifact.Section(kConstantsSection);
  if (!program.constant_cuts.empty() && program.constant_cuts.back() > constants.size()) {
    throw InvalidInput(artifact.name(), " is damaged: its constants are cut beyond their end.");
  }
  library->Load();
  for (const Routine& routine : program.routines) {
    routines.push_back(reinterpret_cast<SlotFunction>(library->Symbol(routine.symbol)));
  }
}

PackedFunc FindModelFunction(const std::shared_ptr<const Library>& library,
                             const std::string& name) {
  const auto face = name == "default" ? GraphModule : name == "__vm" ? VirtualMachine : nullptr;
  if (face == nullptr || !library->artifact().FindSection(kProgramSection)) return nullptr;
  const DLDeviceType kind = library->gpu() != nullptr ? library->gpu()->code().device : kDLCPU;
  const auto create = [face, kind, model = std::make_shared<const Model>(library)](Device device) {
    if (device.device_type != kind) {
      throw InvalidInput("the model was compiled for ",
                         kind == kDLCPU ? "the CPU" : DeviceKindName(kind), ", and cannot run on ",
                         DeviceName(device));
    }
    DeviceApi::For(device);  // Refuses a device that does not exist.
    return face(model, device);
  };
  return PackedFunc::FromTyped(create, name);
}

}  // namespace tvm::runtime
