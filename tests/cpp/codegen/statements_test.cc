#include <sys/mman.h>
#include <unistd.h>

#include <numeric>

#include "codegen/backend_test.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Statements : public BackendTest {
 protected:
  void Run(const std::vector<Param>& params, const std::vector<Argument>& arguments) {
    testing::CompileAndRun(PrimFuncNode{params, code_.Finish()}, arguments, Target());
  }

  Builder code_;
};

TEST_P(Statements, LoopAndBranch) {
  // How many steps of the Collatz map take each number to 1.
  Buffer steps("steps", kIndexType, {4});
  code_.Serial("i", 4, [&](const Expr& i) {
    Buffer number = code_.Allocate("number", kIndexType, {});
    code_.Store(number, {}, i * 13 + 1);
    code_.While(number({}) > 1, [&] {
      Expr now = code_.Bind("now", number({}));
      code_.If(
          Equal(now % 2, 0), [&] { code_.Store(number, {}, now / 2); },
          [&] { code_.Store(number, {}, now * 3 + 1); });
      code_.Store(steps, {i}, steps({i}) + 1);
    });
  });
  std::vector<int64_t> result(4);
  Run({steps}, {Array(result)});
  EXPECT_THAT(result, ElementsAre(0, 17, 111, 8));
}

TEST_P(Statements, ALoopWithNoPositiveExtentDoesNotRun) {
  Var n("n");
  Buffer y("y", kIndexType, {1});
  for (ForKind kind : {ForKind::kSerial, ForKind::kParallel}) {
    code_.Loop(kind, "i", n, [&](const Expr& i) { code_.Store(y, {i}, 7); });
  }
  testing::Compiled compiled({PrimFuncNode{{n, y}, code_.Finish()}}, Target());
  for (int64_t extent : {-3, 0, 1}) {
    std::vector<int64_t> result(1);
    compiled.Run(0, {extent, Array(result)});
    EXPECT_THAT(result, ElementsAre(extent > 0 ? 7 : 0));
  }
}

TEST_P(Statements, GatherAndScatter) {
  Buffer order("order", DataType::UInt(8), {4});
  Buffer x("x", kIndexType, {256});
  Buffer y("y", kIndexType, {8});
  InVectors(code_, 4, 4, [&](const Expr& i) {
    code_.Store(y, {6 - i * 2}, x({CastTo(kIndexType, order({i}))}) + x({i * 3}));
  });
  std::vector<uint8_t> positions = {200, 0, 255, 7};
  std::vector<int64_t> table(256), result(8, -1);
  std::iota(table.begin(), table.end(), 0);
  Run({order, x, y}, {Array(positions), Array(table), Array(result)});
  EXPECT_THAT(result, ElementsAre(16, -1, 261, -1, 3, -1, 200, -1));
}

TEST_P(Statements, MaskedLanesAndPrefetchesTouchNoMemory) {
  Var n = Var::Size("n");
  Buffer x("x", kFloat32, {n});
  Expr lanes = MakeRamp(0, 1, 8);
  Expr even = MakeRamp(0, 2, 8);
  code_.Evaluate(MakeCall(Intrinsic::kPrefetch, {x({n + 16})}));
  code_.Append(Store{
      {}, x, {lanes}, MakeLoad(x, {lanes}, lanes < n) + MakeLoad(x, {even}, even < n), lanes < n});

  size_t page = sysconf(_SC_PAGESIZE);
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  float* last = reinterpret_cast<float*>(pages + page) - 3;
  std::iota(last, last + 3, 1.0F);
  Run({x}, {ArrayArgument{last, {3}}});
  EXPECT_THAT(std::vector(last, last + 3), ElementsAre(2, 5, 3));
  munmap(pages, 2 * page);
}

TEST_P(Statements, TasksCaptureEveryKindOfValue) {
  Var half("half", DataType::Float(16));
  Var flag("flag", DataType::Bool());
  Buffer x("x", kFloat32, {3});
  Buffer y("y", kFloat32, {300});
  Expr vector = code_.Bind("vector", MakeLoad(x, {MakeRamp(0, 1, 3)}));
  Expr mask = code_.Bind("mask", vector < Const(kFloat32, 3));
  Buffer local = code_.Allocate("local", DataType::Float(64), {});
  code_.Store(local, {}, CastTo(local->dtype, half));
  code_.Parallel("i", 100, [&](const Expr& i) {
    Expr offset = CastTo(kFloat32, local({})) + CastTo(kFloat32, half) + CastTo(kFloat32, i);
    code_.Store(y, {MakeRamp(i * 3, 1, 3)}, MakeSelect(mask && flag, vector + offset, vector));
  });
  std::vector<float> input = {1, 2, 3}, result(300), expected;
  for (float i = 0; i < 100; ++i) expected.insert(expected.end(), {i + 1.5F, i + 2.5F, 3});
  Run({half, flag, x, y}, {0.25, int64_t{1}, Array(input), Array(result)});
  EXPECT_EQ(result, expected);
}

TEST_P(Statements, AViewAliasesItsBufferInsideATask) {
  Buffer y("y", DataType::Int(32), {64});
  Buffer view("view", DataType::UInt(32), {64});
  code_.Append(View{{}, view, MakeCall(Intrinsic::kAddressOf, {y({0})})});
  code_.Parallel("i", 64, [&](const Expr& i) {
    code_.Store(y, {i}, Const(y->dtype, 1));
    code_.Store(view, {i}, Const(view->dtype, 20));
    code_.Store(y, {i}, y({i}) + 3);
  });
  std::vector<int32_t> result(64);
  testing::CompileAndRun(PrimFuncNode{{y}, code_.Finish(), {{kNoAlias, int64_t{1}}}},
                         {Array(result)}, Target());
  EXPECT_THAT(result, ::testing::Each(23));
}

TEST_P(Statements, ABadIndexInATaskFailsTheCall) {
  Buffer order("order", kIndexType, {64});
  Buffer y("y", kIndexType, {64});
  code_.Parallel("i", 64, [&](const Expr& i) {
    code_.Store(y, {i}, MakeCall(Intrinsic::kCheckedIndex, {order({i}), 10}));
  });
  testing::Compiled compiled({PrimFuncNode{{order, y}, code_.Finish()}}, Target());
  for (int64_t bad : {int64_t{10}, int64_t{-11}, INT64_MIN, INT64_MAX}) {
    std::vector<int64_t> positions(64, -10), result(64);
    positions[40] = bad;
    positions[63] = 99;
    EXPECT_THAT(
        ErrorOf([&] {
          compiled.Run(0, {Array(positions), Array(result)});
        }),
        HasSubstr("index " + std::to_string(bad) + " is out of range for an axis of size 10"));
  }
  std::vector<int64_t> positions(64, -1), result(64);
  compiled.Run(0, {Array(positions), Array(result)});
  EXPECT_THAT(result, ::testing::Each(9));
}

TEST_P(Statements, NamesAndMessagesStayData) {
  const std::string text = "*/ \"; \\\n#error ?\?/ %s \xc3\xa9";
  Var n("int");
  Buffer y(text + '\0', kIndexType, {1});
  code_.Store(y, {0}, code_.Bind("__LINE__", n * n));
  code_.Assert(n < 3, text + " {}", {n});
  std::vector<int64_t> result(1);
  EXPECT_THAT(ErrorOf([&] { Run({n, y}, {int64_t{5}, Array(result)}); }), HasSubstr(text + " 5"));
  EXPECT_THAT(result, ElementsAre(25));
}

INSTANTIATE_TEST_SUITE_P(, Statements, Backends());

}  // namespace
}  // namespace tvm::codegen
