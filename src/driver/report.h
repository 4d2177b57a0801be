#pragma once

#include "driver/compile.h"
#include "plan/plan.h"
#include "runtime/artifact.h"

namespace tvm::driver {

Report MakeReport(const plan::Plan& plan, const runtime::Artifact& artifact);

}  // namespace tvm::driver
