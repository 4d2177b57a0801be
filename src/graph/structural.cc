#include "graph/structural.h"

namespace tvm::graph {

const Operator kCheck{.name = "check"};
const Operator kBindSymbols{.name = "bind_symbols"};
const Operator kIf{.name = "if"};
const Operator kLoop{.name = "loop"};
const Operator kView{.name = "view"};
const Operator kCallKernel{.name = "call_kernel"};

}  // namespace tvm::graph
