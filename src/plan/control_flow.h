#pragma once

#include <vector>

#include "plan/region.h"

// The code of the nodes that end a stretch. Each leaves its outputs as blocks in the given buffers,
// and binds the symbols that graph/structural.h says it does.

namespace tvm::plan {

void EmitBindSymbols(Assembler& code, const graph::Node& node, const Address& input);
void EmitIf(Assembler& code, const graph::Node& node, const std::vector<RegionArgument>& inputs,
            const std::vector<BufferId>& outputs);
void EmitLoop(Assembler& code, const graph::Node& node, const std::vector<RegionArgument>& inputs,
              const std::vector<BufferId>& outputs);

}  // namespace tvm::plan
