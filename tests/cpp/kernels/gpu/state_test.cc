#include <tvm/runtime/module.h>

#include "driver/compile.h"
#include "graph/builder.h"
#include "ops/ops.h"
#include "target/options.h"
#include "testing/gpu_test.h"

namespace tvm::kernels {
namespace {

using graph::Value;
using runtime::NDArray;
using ::testing::HasSubstr;

constexpr DataType kFloat = DataType::Float(32);

/// Puts an item in a cache of four ones, and gives the cache's sum.
ir::IRModule CacheOfFour() {
  graph::Builder builder;
  Value item = builder.Parameter("item", {kFloat, {1}});
  Value position = builder.Parameter("position", {tir::kIndexType, {}});
  Value cache = builder.Parameter("cache", {kFloat, {4}});
  builder.SetSources({"Update"});
  Value updated =
      builder.Emit(ops::Get("update_slice"), {cache, item, position}, {{"axis", int64_t{0}}});
  Value total = builder.Emit(ops::Get("sum"), {updated}, {{"axes", graph::Ints{0}}});
  Value ones = builder.Emit(ops::Get("broadcast_to"), {graph::ScalarConstant(kFloat, 1)},
                            {{"shape", graph::Exprs{4}}});
  graph::Function main{builder.Finish({total, updated}), {"item", "position"}, {"total"}, {{ones}}};
  return {{{"main", ir::Function(main)}}};
}

class GpuState : public testing::GpuTest {
 protected:
  Device device() const { return {GetParam().type, 0}; }

  float Put(const runtime::Module& executor, float value, int64_t index) const {
    NDArray item = NDArray::Empty({1}, kFloat, device());
    NDArray position = NDArray::Empty({}, tir::kIndexType, device());
    item.CopyFromBytes(&value, sizeof value);
    position.CopyFromBytes(&index, sizeof index);
    NDArray total = executor.GetFunction("main")(item, position);
    total.CopyToBytes(&value, sizeof value);
    return value;
  }
};

INSTANTIATE_TEST_SUITE_P(, GpuState, testing::EveryGpuKind(), ::testing::PrintToStringParamName());

TEST_P(GpuState, BelongsToItsExecutorAndSurvivesABadPosition) {
  runtime::Module library = driver::Compile(CacheOfFour(), target::Parse(GetParam().name)).module;
  runtime::Module first = library.GetFunction("__vm")(device());
  runtime::Module second = library.GetFunction("__vm")(device());
  EXPECT_EQ(Put(first, 10, 0), 13);
  EXPECT_EQ(Put(first, 20, 3), 32);
  EXPECT_THAT([&] { Put(first, 1, 4); }, ::testing::ThrowsMessage<Error>(HasSubstr("position 4")));
  EXPECT_EQ(Put(second, 5, 1), 8);
  EXPECT_EQ(Put(first, 0, 0), 22);
}

}  // namespace
}  // namespace tvm::kernels
