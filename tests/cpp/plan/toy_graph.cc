#include "plan/toy_graph.h"

#include <cstring>

#include "arith/analyzer.h"
#include "graph/constant.h"
#include "graph/structural.h"
#include "runtime/library.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::plan {
namespace {

using graph::Value;
using tir::Expr;

constexpr DataType kNumber = DataType::Int(64);
/// Keeps the numbers from overflowing.
constexpr int64_t kModulus = 1000003;

tir::PrimFunc Kernel(const std::string& name) {
  const tir::Var a_length = tir::Var::Size("a_length");
  const tir::Var b_length = tir::Var::Size("b_length");
  const tir::Var length = tir::Var::Size("length");
  const tir::Buffer a("a", kNumber, {a_length});
  const tir::Buffer b("b", kNumber, {b_length});
  const tir::Buffer out("out", name == "is_odd" ? DataType::Bool() : kNumber, {length});
  tir::Builder code;
  code.Serial("i", length, [&](const Expr& i) {
    if (name == "is_odd") return code.Store(out, {i}, tir::Equal(a({0}) % 2, 1));
    if (name == "bump") return code.Store(out, {i}, (out({i}) * 5 + b({i % b_length})) % kModulus);
    const Expr reversed = tir::IfThenElse(b_length > 0, b({b_length - 1 - i % b_length}), 0);
    code.Store(out, {i}, (a({i % a_length}) * 3 + reversed) % kModulus);
  });
  std::vector<tir::Param> params{a, b, out, a_length, b_length, length};
  if (name == "bump") params.erase(params.begin());
  return tir::PrimFuncNode{params, code.Finish()};
}

Expr Length(const Value& value) { return tir::Product(value.shape()); }

Value CallKernel(graph::Region& region, const std::string& name, const Value& a, const Value& b,
                 const Value& out) {
  const graph::Attributes attributes{{"kernel", Kernel(name)},
                                     {"name", name},
                                     {"symbols", graph::Exprs{Length(a), Length(b), Length(out)}},
                                     {"in_place", int64_t{name == "bump"}}};
  region.nodes.push_back({&graph::kCallKernel, attributes, {a, b}, {out}});
  return out;
}

Numbers RunKernel(const std::string& name, const Numbers& a, const Numbers& b, size_t length) {
  if (name == "is_odd") return {a[0] % 2};
  Numbers out;
  for (size_t i = 0; i < length; ++i) {
    const int64_t reversed = b.empty() ? 0 : b[b.size() - 1 - i % b.size()];
    out.push_back((name == "bump" ? a[i] * 5 + b[i % b.size()] : a[i % a.size()] * 3 + reversed) %
                  kModulus);
  }
  return out;
}

/// Of a loop with one stack, which is the last output.
std::vector<Numbers> RunLoop(const graph::Node& node, std::vector<Numbers> inputs,
                             tir::VarMap& symbols) {
  const int64_t carried = node.attributes.Get<int64_t>("carried");
  const int64_t limit = inputs[0][0];
  Numbers stack;
  int64_t trips = 0;
  for (; trips < limit && inputs[1][0] != 0; ++trips) {
    inputs[0] = {trips};
    const std::vector<Numbers> results = Interpret(node.regions[0], inputs, symbols);
    std::copy_n(results.begin(), 1 + carried, inputs.begin() + 1);
    stack.insert(stack.end(), results.back().begin(), results.back().end());
  }
  symbols[tir::Var::From(node.outputs.back().shape()[0])] = trips;
  std::vector<Numbers> outputs(inputs.begin() + 2, inputs.begin() + 2 + carried);
  outputs.push_back(stack);
  return outputs;
}

/// The kernel with a block of threads for each element.
tir::PrimFunc OnBlocks(const tir::PrimFunc& kernel) {
  const auto* loop = kernel->body.As<tir::For>();
  return kernel.WithBody(
      tir::For{{}, loop->var, loop->min, loop->extent, tir::ForKind::kBlockX, loop->body});
}

}  // namespace

Value Vector(const Expr& length, const std::string& name) {
  return graph::ValueNode{name, {kNumber, {length}}};
}

Value ConstantVector(const Numbers& numbers) {
  std::vector<std::byte> bytes(numbers.size() * sizeof(int64_t));
  std::memcpy(bytes.data(), numbers.data(), bytes.size());
  return graph::MakeConstant("c", {kNumber, {std::ssize(numbers)}}, std::move(bytes));
}

Value Mix(graph::Region& region, const Value& a, const Value& b, const Expr& length) {
  return CallKernel(region, "mix", a, b, Vector(length));
}

Value Bump(graph::Region& region, const Value& a, const Value& b) {
  return CallKernel(region, "bump", a, b, Vector(Length(a)));
}

Value IsOdd(graph::Region& region, const Value& a) {
  return CallKernel(region, "is_odd", a, a, graph::ValueNode{"odd", {DataType::Bool(), {}}});
}

Value View(graph::Region& region, const Value& a, const Expr& offset, const Expr& length) {
  region.nodes.push_back(
      {&graph::kView, {{"offset", graph::Exprs{offset}}}, {a}, {Vector(length)}});
  return region.nodes.back().outputs[0];
}

std::vector<Numbers> Interpret(const graph::Region& region, const std::vector<Numbers>& arguments,
                               tir::VarMap symbols) {
  ir::IdentityMap<Value, Numbers> known;
  const auto size = [&](const Expr& expr) {
    return tir::AsInt(arith::Simplify(tir::Substitute(expr, symbols))).value();
  };
  const auto read = [&](const std::vector<Value>& values) {
    std::vector<Numbers> all;
    for (const Value& value : values) {
      all.push_back(value.is_constant() ? Numbers() : known.at(value));
      if (!value.is_constant()) continue;
      for (const Expr& element : value->elements.value()) all.back().push_back(size(element));
    }
    return all;
  };

  for (size_t i = 0; i < arguments.size(); ++i) known[region.params[i]] = arguments[i];
  for (const graph::Node& node : region.nodes) {
    const std::vector<Numbers> inputs = read(node.inputs);
    std::vector<Numbers> outputs;
    if (node.op == &graph::kCallKernel) {
      outputs = {RunKernel(node.attributes.Get<std::string>("name"), inputs[0], inputs[1],
                           size(Length(node.outputs[0])))};
    } else if (node.op == &graph::kView) {
      const auto begin = inputs[0].begin() + size(node.attributes.Get<graph::Exprs>("offset")[0]);
      outputs = {Numbers(begin, begin + size(Length(node.outputs[0])))};
    } else if (node.op == &graph::kIf) {
      outputs = Interpret(node.regions[inputs[0][0] != 0 ? 0 : 1],
                          {inputs.begin() + 1, inputs.end()}, symbols);
    } else if (node.op == &graph::kLoop) {
      outputs = RunLoop(node, inputs, symbols);
    } else {
      symbols[tir::Var::From(node.attributes.Get<graph::Exprs>("symbols")[0])] = inputs[0][0];
    }
    for (size_t i = 0; i < outputs.size(); ++i) known[node.outputs[i]] = outputs[i];
  }
  return read(region.results);
}

runtime::Module Load(const Plan& plan, const target::Target& target) {
  std::vector<codegen::Entry> entries = plan.routines.entries();
  for (codegen::Entry& entry : entries) {
    const bool on_host = !target.gpu || entry.func->attrs.contains(tir::kIsHostFunction);
    if (!on_host) entry.func = OnBlocks(entry.func);
  }
  const codegen::Image image = codegen::BuildImage(entries, target);
  runtime::ArtifactWriter writer(image.elf, {runtime::HostCpu(), {}});
  if (image.device_code) {
    writer.BeginSection(std::string(runtime::kDeviceCodeSection));
    writer.Append(runtime::WriteDeviceCode(*image.device_code));
  }
  writer.BeginSection(std::string(runtime::kProgramSection));
  writer.Append(runtime::WriteProgram(plan.program));
  writer.BeginSection(std::string(runtime::kConstantsSection));
  plan.constants.Evaluate([&](std::string_view bytes) { writer.Append(bytes, 64); });
  const Device device{target.gpu ? target.gpu->device : kDLCPU, 0};
  return runtime::LibraryModule(writer.Finish()).GetFunction("__vm")(device);
}

std::vector<Numbers> Call(const runtime::Module& executor, const std::string& name,
                          const std::vector<Numbers>& inputs) {
  runtime::Array arguments;
  for (const Numbers& input : inputs) {
    const auto tensor = runtime::NDArray::Empty({std::ssize(input)}, kNumber);
    tensor.CopyFromBytes(input.data(), tensor.ByteSize());
    arguments.emplace_back(tensor);
  }
  runtime::Value result;
  executor.GetFunction(name).CallPacked(arguments, &result);

  runtime::Array tensors =
      result.Is<runtime::Array>() ? result.As<runtime::Array>() : runtime::Array(1, result);
  tensors.insert(tensors.end(), arguments.begin(), arguments.end());
  std::vector<Numbers> all;
  for (const runtime::NDArray tensor : tensors) {
    all.emplace_back(tensor.ByteSize() / sizeof(int64_t));
    tensor.CopyToBytes(all.back().data(), tensor.ByteSize());
  }
  return all;
}

}  // namespace tvm::plan
