#include "tir/traverse.h"

#include <gtest/gtest.h>

#include "support/text.h"
#include "tir/builder.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/verifier.h"

namespace tvm::tir {
namespace {

constexpr DataType kFloat = DataType::Float(32);

/// Binds a variable and a buffer in every way.
Stmt Program(const Buffer& out, const Expr& n, const std::string& name, double scale = 2) {
  Builder code;
  const Buffer scratch = code.Allocate(name, kFloat, {n});
  code.Serial(name, n, [&](Expr i) {
    const Var square(name, kFloat);
    const Var axis(name);
    const Expr x = code.Bind(name, CastTo(kFloat, i));
    code.Store(scratch, {i}, MakeLet(square, x * x, square * Const(kFloat, scale)));
    code.Append(Block{{},
                      name,
                      {{axis, n, IterKind::kSpatial, i}},
                      BoolConst(true),
                      {},
                      MakeStore(out, {axis}, scratch({axis}))});
  });
  return code.Finish();
}

PrimFunc Function(const std::string& name, double scale = 2) {
  const Var n = Var::Size(name);
  const Buffer out(name, kFloat, {n});
  return PrimFuncNode{{out}, Program(out, n, name, scale)};
}

/// As a tree it would have 2^200 leaves.
Expr Doubling(Expr x) {
  for (int i = 0; i < 200; ++i) x = x + x;
  return x;
}

TEST(Rewrite, ReturnsTheSameObjectWhereNothingChanges) {
  const Stmt body = Function("a")->body;
  EXPECT_TRUE(Substitute(body, {{Var("other"), 1}}).same_as(body));
  EXPECT_TRUE(RewriteStmts(body, [](const Stmt& stmt) { return stmt; }).same_as(body));
}

TEST(Rewrite, FoldsAndRetypes) {
  const Var i("i");
  const Var t("t", kFloat);
  EXPECT_EQ(AsInt(Substitute(i * 3 + 1, {{i, 2}})), 7);
  const Expr scalar = MakeLet(t, Buffer("a", kFloat, {8})({i}), t * t + CastTo(kFloat, i));
  EXPECT_EQ(Substitute(scalar, {{i, MakeRamp(0, 1, 4)}}).dtype(), DataType::Float(32, 4));
}

TEST(Rewrite, ANewShapeGivesANewBuffer) {
  const Var n("n");
  const Buffer out("out", kFloat, {4});
  const Stmt body = Substitute(Program(out, n, "a"), {{n, 4}});
  EXPECT_TRUE(StructuralEqual(body, Program(out, 4, "b")));
  Verify(PrimFuncNode{{out}, body});
}

TEST(Rewrite, RenewedBindingsCanStandBesideTheOld) {
  const PrimFunc func = Function("a");
  const Stmt copy = RenewBindings(func->body);
  EXPECT_TRUE(StructuralEqual(copy, func->body));
  Verify(func.WithBody(MakeSequence({func->body, copy})));
}

TEST(FreeVars, AreInOrderOfUse) {
  const Var a("a");
  const Var b("b");
  EXPECT_EQ(ListText(FreeVars(b * a + b)), "[b, a]");
  EXPECT_EQ(ListText(FreeVars(Program(Buffer("out", kFloat, {b}), a, "x"))), "[a]");
  EXPECT_FALSE(Uses(a + 1, Var("a")));
}

TEST(SharedNodes, AreWalkedOnce) {
  const Var x("x");
  const Var y("y");
  const Expr expr = Doubling(x);
  EXPECT_FALSE(Uses(expr, y));
  EXPECT_TRUE(StructuralEqual(Substitute(expr, {{x, y}}), Doubling(y)));
  EXPECT_EQ(StructuralHash(expr), StructuralHash(Doubling(x)));
  EXPECT_LT(Text(expr).size(), 10000U);
  Verify(PrimFuncNode{{x}, Evaluate{{}, expr}});
}

TEST(Equality, IgnoresNamesButNothingElse) {
  EXPECT_TRUE(StructuralEqual(Function("a"), Function("b")));
  EXPECT_EQ(StructuralHash(Function("a")), StructuralHash(Function("b")));
  EXPECT_FALSE(StructuralEqual(Function("a"), Function("a", 3)));
  EXPECT_NE(StructuralHash(Function("a")), StructuralHash(Function("a", 3)));
  EXPECT_FALSE(StructuralEqual(Function("a", 0.0), Function("a", -0.0)));
  EXPECT_FALSE(StructuralEqual(Expr(1), IntConst(DataType::Int(32), 1)));
}

TEST(Equality, FreeVariablesMatchOnlyThemselves) {
  const Var x("x");
  const Var y("x");
  EXPECT_FALSE(StructuralEqual(x + 1, y + 1));
  const Expr shared = x + y;
  EXPECT_FALSE(StructuralEqual(MakeLet(x, 1, shared), MakeLet(y, 1, shared)));
}

TEST(Equality, ParametersMatchByPosition) {
  const Var m = Var::Size("m");
  const Var n = Var::Size("n");
  const Buffer a("a", kFloat, {m});
  const Buffer b("b", kFloat, {n});
  const Stmt copy = MakeStore(a, {0}, b({0}));
  EXPECT_FALSE(StructuralEqual(PrimFuncNode{{a, b}, copy}, PrimFuncNode{{b, a}, copy}));
  const auto taking = [](std::vector<Expr> shape) -> PrimFunc {
    return PrimFuncNode{{Buffer("x", kFloat, std::move(shape))}, MakeSequence({})};
  };
  EXPECT_TRUE(StructuralEqual(taking({m, n}), taking({n, m})));
  EXPECT_FALSE(StructuralEqual(taking({m, n}), taking({m, m})));
  EXPECT_FALSE(StructuralEqual(taking({m, m}), taking({m, n})));
  EXPECT_FALSE(StructuralEqual(taking({m}), taking({Var::Size("m", 1)})));
}

}  // namespace
}  // namespace tvm::tir
