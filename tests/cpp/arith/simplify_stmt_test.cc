#include "arith/simplify_stmt.h"

#include <gtest/gtest.h>

#include "tir/builder.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::arith {
namespace {

using namespace tir;

class SimplifyStmtTest : public ::testing::Test {
 protected:
  void ExpectBecomes(const Stmt& stmt, const Stmt& expected) {
    Stmt simple = Simplify(stmt);
    EXPECT_TRUE(StructuralEqual(simple, expected)) << simple << "\nis not\n" << expected;
  }

  Stmt Loop(const Expr& extent, const Stmt& body) {
    return For{{}, i, 0, extent, ForKind::kSerial, body};
  }

  Stmt Set(const Expr& value) { return MakeStore(y, {0}, value); }

  Var n = Var::Size("n");
  Var i{"i"};
  Buffer y{"y", kIndexType, {1}};
};

TEST_F(SimplifyStmtTest, RemovesDecidedBranches) {
  ExpectBecomes(Loop(n, If{{}, i < n, Set(i), Set(0)}), Loop(n, Set(i)));
  ExpectBecomes(If{{}, n < 4, Set(n / 4), Set(Min(n, 4))}, If{{}, n < 4, Set(0), Set(4)});
  ExpectBecomes(Assert{{}, n >= 0, "negative"}, Sequence{});
}

TEST_F(SimplifyStmtTest, RemovesTrivialLoops) {
  ExpectBecomes(Loop(n - n + 1, Set(i + 2)), Set(2));
  ExpectBecomes(Loop(-n, Set(i)), Sequence{});
  ExpectBecomes(Loop(n, If{{}, i < 0, Set(i)}), Sequence{});
}

TEST_F(SimplifyStmtTest, ForgetsAfterALoopThatItRan) {
  Stmt stmt = MakeSequence({Loop(n, Set(i)), Set(Min(n, 1))});
  ExpectBecomes(stmt, stmt);
}

TEST_F(SimplifyStmtTest, SubstitutesOnlyTrivialBindings) {
  ExpectBecomes(Bind{{}, i, n + 1 - 1, Set(i)}, Set(n));
  ExpectBecomes(Bind{{}, i, n * 8, Set(i + i % 4)}, Bind{{}, i, n * 8, Set(i)});
}

TEST_F(SimplifyStmtTest, TestsMemoryAgainAfterAStore) {
  Stmt stmt = If{{}, 0 < y({0}), MakeSequence({Set(0), If{{}, 0 < y({0}), Set(1)}})};
  ExpectBecomes(stmt, stmt);
}

}  // namespace
}  // namespace tvm::arith
