#include "kernel_fixture.h"

#include <cmath>
#include <cstring>

#include "graph/structural.h"
#include "ops/ops.h"
#include "optimize/optimize.h"
#include "tir/op.h"

namespace tvm::kernels {
namespace {

constexpr DataType kFloat = DataType::Float(32);

std::vector<float> Floats(const Bytes& bytes) {
  std::vector<float> floats(bytes.size() / sizeof(float));
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::byte*>(floats.data()));
  return floats;
}

testing::AssertionResult AreClose(const std::vector<float>& actual,
                                  const std::vector<float>& expected) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "sizes differ";
  float largest = 0;
  for (float value : expected) largest = std::max(largest, std::abs(value));
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!(actual[i] == expected[i] || std::abs(actual[i] - expected[i]) <= 1e-5F * largest)) {
      return testing::AssertionFailure()
             << "element " << i << " is " << actual[i] << ", not " << expected[i];
    }
  }
  return testing::AssertionSuccess();
}

std::string TemplatesOf(const graph::Function& function) {
  std::vector<std::string> names;
  for (const graph::Node& node : function.body.nodes) {
    if (node.op == &graph::kCheck) continue;
    std::string name = node.attributes.GetOr<std::string>("name", node.op->name);
    names.push_back(name.substr(0, name.find('_')) +
                    (node.attributes.Has("slow_path") ? "(slow)" : ""));
  }
  return Join(names, " ");
}

graph::Attributes WindowAttributes(const Value& x, int64_t stride, int64_t pad, int64_t dilation) {
  size_t rank = x.rank() - 2;
  return {{"strides", Ints(rank, stride)},
          {"dilations", Ints(rank, dilation)},
          {"pads", Exprs(2 * rank, pad)}};
}

}  // namespace

tir::Expr KernelCase::Symbol(int64_t size) {
  tir::Var symbol = tir::Var::Size("n");
  symbols_[symbol] = size;
  return symbol;
}

Value KernelCase::Input(const Exprs& shape) {
  inputs_.push_back(
      RandomFloats(tir::AsInt(tir::Substitute(tir::Product(shape), symbols_)).value()));
  return builder_.Parameter("x", {kFloat, shape});
}

Value KernelCase::Weight(const Ints& shape) {
  Exprs dimensions(shape.begin(), shape.end());
  return graph::MakeConstant("w", {kFloat, dimensions},
                             RandomFloats(tir::AsInt(tir::Product(dimensions)).value()));
}

Value KernelCase::Emit(std::string_view op, std::vector<Value> inputs,
                       graph::Attributes attributes) {
  return builder_.Emit(ops::Get(op), std::move(inputs), std::move(attributes));
}

Value KernelCase::Conv(const Value& x, const Value& weight, int64_t stride, int64_t pad,
                       int64_t groups, int64_t dilation) {
  graph::Attributes attributes = WindowAttributes(x, stride, pad, dilation);
  attributes.entries["groups"] = groups;
  return Emit("conv", {x, weight}, attributes);
}

Value KernelCase::Pool(std::string_view op, const Value& x, int64_t window, int64_t stride,
                       int64_t pad) {
  graph::Attributes attributes = WindowAttributes(x, stride, pad, 1);
  attributes.entries["window"] = Ints(x.rank() - 2, window);
  return Emit(op, {x}, attributes);
}

std::string KernelCase::Check(const std::vector<Value>& results) {
  graph::Function plain{builder_.Finish(results), std::vector<std::string>(inputs_.size(), "x"),
                        std::vector<std::string>(results.size(), "y")};
  std::vector<Bytes> expected = InterpretGraph(plain, inputs_, symbols_);
  std::string templates;
  for (target::CpuFacts facts : {target::CpuFacts{16, 16, false}, {32, 16, true}, {64, 32, true}}) {
    target::Target target;
    target.facts = facts;
    graph::Function optimized = optimize::Optimize(plain, target);
    std::vector<Bytes> actual = InterpretGraph(optimized, inputs_, symbols_);
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(AreClose(Floats(actual[i]), Floats(expected[i])))
          << "result " << i << " with vectors of " << facts.vector_bytes << " bytes, from "
          << TemplatesOf(optimized);
    }
    if (facts.vector_bytes == 32) templates = TemplatesOf(optimized);
  }
  return templates;
}

Bytes KernelCase::RandomFloats(int64_t count) {
  Bytes bytes(count * sizeof(float));
  std::uniform_real_distribution<float> distribution(-1, 1);
  for (int64_t i = 0; i < count; ++i) {
    float value = distribution(random_);
    std::memcpy(&bytes[i * sizeof value], &value, sizeof value);
  }
  return bytes;
}

}  // namespace tvm::kernels
