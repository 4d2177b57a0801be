#include "plan/plan.h"

#include <utility>

#include "plan/message.h"
#include "plan/region.h"
#include "plan/storage.h"
#include "tir/op.h"

namespace tvm::plan {
namespace {

/// How a signature shows a dimension: not at all if it is fixed.
std::string SymbolText(const tir::Expr& dimension) {
  if (tir::AsInt(dimension)) return "";
  const tir::Var symbol = tir::Var::From(dimension);
  if (!symbol.defined()) return Text(dimension);
  return symbol->name.empty() ? "?" : symbol->name;
}

/// Describes the inputs, binds their symbols, and checks the dimensions that repeat one.
std::vector<runtime::TensorInfo> BindInputs(Assembler& code, const graph::Function& function) {
  Frame& frame = code.frame();
  std::vector<runtime::TensorInfo> inputs;
  ir::IdentityMap<tir::Var, std::string> binders;
  for (const std::string& name : function.input_names) {
    const graph::Value& input = function.body.params.at(inputs.size());
    code.CheckFitsBuffer(input);
    runtime::TensorInfo info{name, input->name, input.dtype(), {}, code.NewBuffer()};
    for (const tir::Expr& size : input.shape()) {
      const std::string subject =
          Text("dimension ", info.shape.size(), " of input ", QuotedName(name));
      const Slot slot = tir::AsInt(size) ? frame.SlotOf(size) : frame.NewSlot();
      info.shape.push_back({slot, SymbolText(size)});
      if (tir::AsInt(size)) continue;

      const tir::Var symbol = tir::Var::From(size);
      if (symbol.defined() && binders.emplace(symbol, subject).second) {
        frame.BindChecked(symbol, slot, subject);
        continue;
      }
      const std::string text = QuotedName(SymbolText(size));
      const std::string expectation = symbol.defined()
                                          ? binders.at(symbol) + " is {}, and both are " + text
                                          : "it must be " + text + ", which is {}";
      frame.Check(tir::Equal(frame.Read(slot), size), subject + " is {}, but " + expectation,
                  {frame.Read(slot), size});
    }
    inputs.push_back(std::move(info));
  }
  return inputs;
}

runtime::StateInfo DescribeState(Assembler& code, const graph::Value& state,
                                 const graph::Value& initial) {
  return {state->name, code.NewBuffer(),
          static_cast<uint64_t>(tir::AsInt(code.AddressOfConstant(initial).offset).value()),
          static_cast<uint64_t>(tir::AsInt(ByteSize(initial->type)).value())};
}

runtime::TensorInfo DescribeOutput(Frame& frame, const std::string& name, const graph::Value& value,
                                   BufferId buffer) {
  runtime::TensorInfo info{name, name, value.dtype(), {}, buffer};
  for (const tir::Expr& size : value.shape()) {
    info.shape.push_back({frame.SlotOf(size), SymbolText(size)});
  }
  return info;
}

}  // namespace

void AddFunction(Plan& plan, const std::string& name, const graph::Function& function) {
  Assembler code(plan);
  const graph::Region& body = function.body;
  std::vector<runtime::TensorInfo> inputs = BindInputs(code, function);
  std::vector<RegionArgument> arguments;
  for (const runtime::TensorInfo& input : inputs) arguments.push_back({{input.buffer}});

  std::vector<BufferId> destinations(function.output_names.size());
  for (BufferId& destination : destinations) destination = code.NewBuffer();
  std::vector<runtime::StateInfo> states;
  for (const graph::State& state : function.states) {
    states.push_back(DescribeState(code, body.params.at(arguments.size()), state.initial));
    arguments.push_back({.address = {states.back().buffer}, .owned = true, .is_state = true});
    destinations.push_back(states.back().buffer);
  }

  EmitRegion(code, body, arguments, destinations);
  std::vector<runtime::TensorInfo> outputs;
  for (const std::string& output_name : function.output_names) {
    const size_t i = outputs.size();
    outputs.push_back(DescribeOutput(code.frame(), output_name, body.results[i], destinations[i]));
  }

  runtime::HostFunction& host = plan.program.functions.emplace_back(code.Finish());
  host.name = name;
  host.inputs = std::move(inputs);
  host.outputs = std::move(outputs);
  host.states = std::move(states);
  plan.work.push_back(code.work().Finish());
}

}  // namespace tvm::plan
