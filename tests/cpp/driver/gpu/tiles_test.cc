// A tile means what its loops do, so on every GPU it must agree with the interpreter.

#include "kernels/gpu/tiles.h"

#include <random>

#include "driver/compile.h"
#include "target/options.h"
#include "testing/gpu_test.h"
#include "tir/interpreter.h"
#include "tir/op.h"
#include "tir/printer.h"

namespace tvm::kernels::gpu {
namespace {

using tir::BinaryOp;
using tir::Expr;

constexpr DataType kFloat = DataType::Float(32);
constexpr int64_t kSide = 48;

class Tiles : public testing::GpuTest {
 protected:
  /// Adds a kernel, which has a row of `y` to itself.
  void Block(const std::function<void(const Expr& row)>& body) {
    ForEachBlockIn(code, {}, [&](const std::vector<Expr>&) { body(kernels_); });
    ++kernels_;
  }

  void ExpectAgreement(const std::vector<int64_t>& values_of_n) {
    const tir::PrimFunc func = tir::PrimFuncNode{{x, y, n}, code.Finish()};
    const runtime::Module module =
        driver::Compile({{{"f", ir::Function(func)}}}, target::Parse(GetParam().name)).module;
    std::vector<float> inputs(kSide * kSide);
    std::mt19937 random(1);
    for (float& value : inputs) value = static_cast<float>(random() % 19) - 9;
    for (int64_t size : values_of_n) {
      std::vector<float> expected(inputs.size());
      const runtime::NDArray outputs = OnGpu(expected);
      tir::Interpret(func, {tir::ArrayArgument{inputs.data(), {kSide, kSide}},
                            tir::ArrayArgument{expected.data(), {kSide, kSide}}, size});
      module.GetFunction("f")(OnGpu(inputs), outputs, size);
      std::vector<float> actual(expected.size());
      outputs.CopyToBytes(actual.data(), actual.size() * sizeof(float));
      EXPECT_EQ(actual, expected) << "n = " << size;
    }
  }

  tir::Builder code;
  tir::Buffer x{"x", kFloat, {kSide, kSide}};
  tir::Buffer y{"y", kFloat, {kSide, kSide}};
  tir::Var n = tir::Var::Size("n", 0, kSide);

 private:
  static runtime::NDArray OnGpu(const std::vector<float>& values) {
    auto tensor = runtime::NDArray::Empty({kSide, kSide}, kFloat, {GetParam().type, 0});
    tensor.CopyFromBytes(values.data(), values.size() * sizeof(float));
    return tensor;
  }

  int64_t kernels_ = 0;
};

INSTANTIATE_TEST_SUITE_P(, Tiles, testing::EveryGpuKind(), ::testing::PrintToStringParamName());

TEST_P(Tiles, ReduceAlongEitherAxisWhateverTheLayout) {
  for (auto [down, across] :
       {std::pair<tir::TileAxis, tir::TileAxis>{{2, 8, 1}, {2, 4, 2}}, {{1, 3, 2}, {1, 5, 4}}}) {
    for (const Tiling& tiling : {Tiling{37, n, down, across}, Tiling{n, 43, down, across}}) {
      const bool keeps_rows = tiling.columns.same_as(n);
      const Tiling kept = keeps_rows ? tiling.OneColumn() : tiling.OneRow();
      Block([&](const Expr& row) {
        tir::Buffer sums = Fragment(code, "sums", kept, tir::Const(kFloat, 100));
        Reduce(code, tiling, sums, BinaryOp::kAdd, [&](Expr i, Expr j) { return x({i, j}); });
        tir::Buffer largest =
            Fragment(code, "largest", kept.OneRow().OneColumn(), tir::Lowest(kFloat));
        Reduce(code, kept, largest, BinaryOp::kMax, [&](Expr i, Expr j) { return sums({i, j}); });
        // Only one of the threads that have a point may add to it.
        Map(code, kept, [&](const Expr& i, const Expr& j) {
          code.Store(y, {row, i + j}, y({row, i + j}) + sums({i, j}) - largest({0, 0}));
        });
      });
    }
  }
  ExpectAgreement({0, 1, 21, 48});
}

TEST_P(Tiles, PipelinesOfAnyLengthCanFollowOneAnother) {
  const Tiling tiling{4, 8, {.lanes = 4}, {.lanes = 2, .run = 4}};
  for (int64_t stages : {1, 2, 4}) {
    Block([&](const Expr& row) {
      tir::Buffer aligned = code.Allocate("aligned", kFloat, {4, 8}, tir::Scope::kShared);
      tir::Buffer gathered = code.Allocate("gathered", kFloat, {8, 8}, tir::Scope::kShared);
      tir::Buffer sums = Fragment(code, "sums", tiling, tir::Const(kFloat, 0));
      code.Serial("round", 2, [&](const Expr& round) {
        Pipeline(code, n, stages, [&](const Expr& step) {
          Copy(code, tiling, aligned, [&](Expr i, Expr k) { return x({i + round, step * 8 + k}); });
          Copy(code, {8, 8, tiling.down, tiling.across}, gathered, [&](Expr k, Expr j) {
            return x({j + round, step * 8 + k});
          });
          Multiply(
              code, tiling, sums, 8,
              [&](Expr i, Expr k) {
                return aligned({i, k});
              },
              [&](Expr k, Expr j) {
                return gathered({k, j});
              });
        });
      });
      Map(code, tiling, [&](Expr i, Expr j) { code.Store(y, {row, i * 8 + j}, sums({i, j})); });
    });
  }
  ExpectAgreement({0, 1, 2, 6});
}

}  // namespace
}  // namespace tvm::kernels::gpu
