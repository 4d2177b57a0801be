#include "tir/printer.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/text.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::tir {
namespace {

constexpr DataType kFloat = DataType::Float(32);

TEST(Printer, UsesPythonsPrecedence) {
  const Var a("a");
  const Var b("b");
  EXPECT_EQ(Text(a - (b - 1)), "a - (b - 1)");
  EXPECT_EQ(Text(a - b - 1), "a - b - 1");
  EXPECT_EQ(Text((a + b) * (a / 2)), "(a + b) * (a // 2)");
  EXPECT_EQ(Text(Equal(a < b, b < 3)), "(a < b) == (b < 3)");
  EXPECT_EQ(Text((a < 1 || b < 1) && !(a < b)), "(a < 1 or b < 1) and not a < b");
  EXPECT_EQ(Text(Min(a && b, 4)), "T.min(T.bitwise_and(a, b), 4)");
}

TEST(Printer, ConstantsShowTheirTypes) {
  EXPECT_EQ(Text(Const(kFloat, 0.1)), "T.float32(0.1)");
  EXPECT_EQ(Text(Const(DataType::Float(16, 4), -0.0)), "T.Broadcast(T.float16(-0.0), 4)");
  EXPECT_EQ(Text(Const(kFloat, -INFINITY)), R"(T.float32("-inf"))");
  EXPECT_EQ(Text(Highest(DataType::UInt(64))), "T.uint64(18446744073709551615)");
}

TEST(Printer, NamesAreSafeAndDistinct) {
  EXPECT_EQ(Text(Var("x") + Var("x") + Var("a\n.b") + Var("T")), "x + x_1 + a__b + T_");
}

TEST(Printer, WritesTvmScript) {
  const Var n = Var::Size("n");
  const Buffer x("x", kFloat, {n, 4});
  const Buffer y("y", kFloat, {4});
  Builder code;
  code.Assert(0 < n, "n is \"{}\"", {n});
  code.Nest("i", {n, 4}, [&](const std::vector<Expr>& i) {
    const Var k("k");
    const Var j("j");
    code.Append(Block{{},
                      "sum",
                      {{k, n, IterKind::kReduce, i[0]}, {j, 4, IterKind::kSpatial, i[1]}},
                      BoolConst(true),
                      MakeStore(y, {j}, 0),
                      MakeStore(y, {j}, y({j}) + x({k, j}))});
  });
  code.Parallel("i0", 4, [&](Expr i) {
    const Buffer local = code.Allocate("local", kFloat, {});
    code.Store(local, {}, code.Bind("value", y({i})));
    code.If(
        i < 2, [&] { code.Store(y, {i}, local({})); }, [] {});
  });
  EXPECT_EQ(Script(PrimFuncNode{{x, y}, code.Finish(), {{kNoAlias, int64_t{1}}}}),
            R"(@T.prim_func(private=True)
def main(var_x: T.handle, y: T.Buffer((4,), "float32")):
    T.func_attr({"tir.noalias": 1})
    n = T.int64()
    x = T.match_buffer(var_x, (n, 4), "float32")
    assert 0 < n, "n is \"{}\"".format(n)
    for i0, i1 in T.grid(n, 4):
        with T.block("sum"):
            k, j = T.axis.remap("RS", [i0, i1])
            with T.init():
                y[j] = T.float32(0.0)
            y[j] = y[j] + x[k, j]
    for i0 in T.parallel(4):
        local = T.alloc_buffer((), "float32", scope="local")
        value: T.float32 = y[i0]
        local[()] = value
        if i0 < 2:
            y[i0] = local[()]
        else:
            T.evaluate(0))");
}

}  // namespace
}  // namespace tvm::tir
