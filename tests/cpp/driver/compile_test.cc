#include "driver/compile.h"

#include <gmock/gmock.h>
#include <tvm/runtime/module.h>

#include <filesystem>

#include "graph/control_flow.h"
#include "ops/ops.h"
#include "support/interrupt.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/printer.h"

namespace tvm::driver {
namespace {

using graph::Builder;
using graph::Value;
using runtime::NDArray;
using runtime::ShapeTuple;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Floats = std::vector<float>;
using Integers = std::vector<int64_t>;

constexpr DataType kFloat = DataType::Float(32);
constexpr DataType kInteger = DataType::Int(64);

template <typename Element>
NDArray Tensor(const ShapeTuple& shape, const std::vector<Element>& elements) {
  const NDArray tensor = NDArray::Empty(shape, std::is_integral_v<Element> ? kInteger : kFloat);
  tensor.CopyFromBytes(elements.data(), elements.size() * sizeof(Element));
  return tensor;
}

template <typename Element>
void ExpectTensor(const NDArray& tensor, const ShapeTuple& shape,
                  const std::vector<Element>& elements) {
  ASSERT_EQ(tensor.Shape(), shape);
  std::vector<Element> found(elements.size());
  tensor.CopyToBytes(found.data(), found.size() * sizeof(Element));
  EXPECT_EQ(found, elements);
}

Value Apply(Builder& builder, const char* op, std::vector<Value> inputs,
            graph::Attributes attributes = {}) {
  return builder.Emit(ops::Get(op), std::move(inputs), std::move(attributes));
}

Value Sum(Builder& builder, const Value& vector) {
  return Apply(builder, "sum", {vector}, {{"axes", graph::Ints{0}}});
}

Value Number(double value) { return graph::ScalarConstant(kFloat, value); }

ir::IRModule ModuleOf(const graph::Function& main) { return {{{"main", ir::Function(main)}}}; }

runtime::PackedFunc NewExecutor(const runtime::Module& library) {
  const runtime::Module executor = library.GetFunction("__vm")(Device{kDLCPU, 0});
  return executor.GetFunction("main");
}

runtime::PackedFunc CompileMain(const graph::Function& function) {
  return NewExecutor(Compile(ModuleOf(function), target::Host()).module);
}

ir::IRModule Doubling() {
  Builder builder;
  const Value x = builder.Parameter("x", {kFloat, {3}});
  return ModuleOf({builder.Finish({Apply(builder, "multiply", {x, Number(2)})}), {"x"}, {"y"}});
}

TEST(Graph, IfWithBranchesOfDifferentLength) {
  Builder builder;
  const Value x = builder.Parameter("x", {kFloat, {tir::Var::Size("n")}});
  const Value chosen = graph::EmitIf(
      builder, Apply(builder, "less", {Sum(builder, x), Number(0)}),
      [&](Builder& branch) {
        return std::vector{Apply(branch, "concat", {x, x}, {{"axis", int64_t{0}}})};
      },
      [&](Builder&) { return std::vector{x}; })[0];
  const auto main =
      CompileMain({builder.Finish({Apply(builder, "add", {chosen, Number(1)})}), {"x"}, {"y"}});

  ExpectTensor(main(Tensor({2}, Floats{1, -3})), {4}, Floats{2, -2, 2, -2});
  ExpectTensor(main(Tensor({2}, Floats{1, 3})), {2}, Floats{2, 4});
  ExpectTensor(main(Tensor({1}, Floats{-5})), {2}, Floats{-4, -4});
}

TEST(Graph, LoopStopsAtItsConditionOrItsLimit) {
  Builder builder;
  const Value x = builder.Parameter("x", {kFloat, {2}});
  const Value limit = builder.Parameter("limit", {kInteger, {}});
  const std::vector<Value> results = graph::EmitLoop(
      builder, limit, graph::ScalarConstant(DataType::Bool(), 1), {x},
      [&](Builder& body, const std::vector<Value>& values) {
        const Value next = Apply(body, "add", {values[2], x});
        return std::vector{Apply(body, "less", {Sum(body, next), Number(10)}), next, values[0]};
      });
  const auto main = CompileMain({builder.Finish(results), {"x", "limit"}, {"last", "trips"}});

  const auto expect = [&](int64_t most, const Floats& last, const Integers& trips) {
    const runtime::Array outputs = main(Tensor({2}, Floats{1, 2}), Tensor({}, Integers{most}));
    ExpectTensor(outputs[0], {2}, last);
    ExpectTensor(outputs[1], {std::ssize(trips)}, trips);
  };
  expect(100, {4, 8}, {0, 1, 2});
  expect(2, {3, 6}, {0, 1});
  expect(0, {1, 2}, {});
}

TEST(Graph, NonZeroGivesASizeToLaterKernels) {
  Builder builder;
  const Value x = builder.Parameter("x", {kFloat, {2, 3}});
  const Value indices = Apply(builder, "nonzero", {x});
  const auto main =
      CompileMain({builder.Finish({Apply(builder, "negative", {indices})}), {"x"}, {"y"}});

  ExpectTensor(main(Tensor({2, 3}, Floats{0, 5, 7, 1, 0, 0})), {2, 3},
               Integers{0, 0, -1, -1, -2, 0});
  ExpectTensor(main(Tensor({2, 3}, Floats(6))), {2, 0}, Integers{});
}

TEST(Graph, TopKWithACountFromData) {
  Builder builder;
  const Value x = builder.Parameter("x", {kFloat, {2, 4}});
  const Value k = builder.Parameter("k", {kInteger, {1}});
  builder.SetSources({"TopK \"best\""});
  const std::vector<Value> results = builder.EmitAll(
      ops::Get("top_k"), {x},
      {{"axis", int64_t{1}}, {"largest", int64_t{1}}, {"k", builder.Elements(k, 0)}});
  const auto main = CompileMain({builder.Finish(results), {"x", "k"}, {"values", "indices"}});

  const NDArray rows = Tensor({2, 4}, Floats{3, 9, 1, 5, 2, 2, 8, -1});
  EXPECT_THAT([&] { main(rows, Tensor({1}, Integers{5})); },
              ThrowsMessage<Error>(HasSubstr("TopK \"best\"")));
  const runtime::Array outputs = main(rows, Tensor({1}, Integers{2}));
  ExpectTensor(outputs[0], {2, 2}, Floats{9, 5, 8, 2});
  ExpectTensor(outputs[1], {2, 2}, Integers{1, 3, 2, 0});
}

TEST(Graph, StateIsUpdatedInPlaceAndBelongsToTheExecutor) {
  Builder builder;
  const Value item = builder.Parameter("item", {kFloat, {1}});
  const Value position = builder.Parameter("position", {kInteger, {}});
  const Value cache = builder.Parameter("cache", {kFloat, {4}});
  builder.SetSources({"Update \"cache\""});
  const Value updated =
      Apply(builder, "update_slice", {cache, item, position}, {{"axis", int64_t{0}}});
  const Value ones = Apply(builder, "broadcast_to", {Number(1)}, {{"shape", graph::Exprs{4}}});
  const graph::Function function{
      builder.Finish({Sum(builder, updated), updated}), {"item", "position"}, {"total"}, {{ones}}};
  const runtime::Module library = Compile(ModuleOf(function), target::Host()).module;
  EXPECT_THAT(library->GetSource("host"), ::testing::Not(HasSubstr(" copy ")));

  const auto put = [](const runtime::PackedFunc& main, float value, int64_t index) -> NDArray {
    return main(Tensor({1}, Floats{value}), Tensor({}, Integers{index}));
  };
  const auto first = NewExecutor(library);
  ExpectTensor(put(first, 10, 0), {}, Floats{13});
  ExpectTensor(put(first, 20, 3), {}, Floats{32});
  EXPECT_THAT([&] { put(first, 1, 4); },
              ThrowsMessage<Error>(AllOf(HasSubstr("Update \"cache\""), HasSubstr("position 4"))));
  ExpectTensor(put(NewExecutor(library), 5, 1), {}, Floats{8});
  ExpectTensor(put(first, 0, 0), {}, Floats{22});
}

TEST(Compile, PutsKernelsAndGraphsInOneLibrary) {
  const tir::Buffer out("out", kInteger, {3});
  tir::Builder code;
  code.Serial("i", 3, [&](const tir::Expr& i) { code.Store(out, {i}, i * i); });
  const tir::PrimFunc squares = tir::PrimFuncNode{{out}, code.Finish()};
  ir::IRModule module = Doubling();
  module.functions.emplace("squares", ir::Function(squares));
  const std::string path = ::testing::TempDir() + "kernels_and_graphs.so";
  const Report report = Compile(module, target::Host(), {.path = path}).report;
  EXPECT_EQ(report.kernel_count, 2);
  EXPECT_EQ(report.inputs.at(0), Report::Tensor("x", "float32[3]"));
  EXPECT_EQ(report.library_bytes, std::filesystem::file_size(path));

  const auto library = runtime::Module::LoadFromFile(path);
  std::filesystem::remove(path);
  const NDArray result = NDArray::Empty({3}, kInteger);
  library.GetFunction("squares")(result);
  ExpectTensor(result, {3}, Integers{0, 1, 4});
  ExpectTensor(NewExecutor(library)(Tensor({3}, Floats{1, 2, 3})), {3}, Floats{2, 4, 6});
}

TEST(Compile, StoppedAtAnyStageLeavesNoFile) {
  const std::filesystem::path folder = ::testing::TempDir() + "stopped_compile";
  std::filesystem::create_directory(folder);
  for (const char* last : {"Generating code", "Preparing the weights", "Writing the library"}) {
    const auto stop = [&](const std::string& stage, std::optional<double>) {
      if (stage == last) throw Interrupted();
    };
    EXPECT_THROW(Compile(Doubling(), target::Host(), {folder / "model.so", stop}), Interrupted);
    EXPECT_TRUE(std::filesystem::is_empty(folder));
  }
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace tvm::driver
