#include "tir/verifier.h"

#include <gmock/gmock.h>

#include "support/error.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::tir {
namespace {

using ::testing::HasSubstr;

constexpr DataType kFloat = DataType::Float(32);

class Verifier : public ::testing::Test {
 protected:
  std::string Fault(const Stmt& body, void (*verify)(const PrimFunc&) = Verify) const {
    try {
      verify(PrimFuncNode{{a_, n_}, body});
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  Stmt Loop(const Stmt& body, ForKind kind = ForKind::kSerial) const {
    return For{{}, i_, 0, n_, kind, body};
  }

  const Var n_ = Var::Size("n");
  const Var i_{"i"};
  const Buffer a_{"a", kFloat, {n_, 2}};
  const Stmt store_ = MakeStore(a_, {i_, 0}, 1);
};

TEST_F(Verifier, ChecksScopes) {
  EXPECT_EQ(Fault(Loop(store_)), "");
  EXPECT_THAT(Fault(MakeSequence({Loop(store_), store_})), HasSubstr("i is not in scope"));
  EXPECT_THAT(Fault(For{{}, i_, 0, i_, ForKind::kSerial, store_}), HasSubstr("i is not in scope"));
  EXPECT_THAT(Fault(MakeSequence({Loop(store_), Loop(store_)})), HasSubstr("i is bound more"));
  EXPECT_THAT(Fault(MakeStore(Buffer("b", kFloat, {}), {}, 0)), HasSubstr("b is not in scope"));
  const Expr use = i_ + 1;
  EXPECT_THAT(Fault(Evaluate{{}, MakeLet(i_, 1, use) + use}), HasSubstr("i is not in scope"));
}

TEST_F(Verifier, ChecksTypesAndRanks) {
  const Expr one = Const(kFloat, 1);
  EXPECT_THAT(Fault(Store{{}, a_, {0, 0}, 1}), HasSubstr("this Store"));
  EXPECT_THAT(Fault(Store{{}, a_, {0, 0, 0}, one}), HasSubstr("this Store"));
  EXPECT_THAT(Fault(Store{{}, a_, {0, MakeRamp(0, 1, 2)}, one}), HasSubstr("this Store"));
  EXPECT_THAT(Fault(Evaluate{{}, Binary{{kFloat}, BinaryOp::kAdd, one, n_}}), HasSubstr("Binary"));
  EXPECT_THAT(Fault(If{{}, n_, Loop(store_)}), HasSubstr("this If"));
  EXPECT_THAT(Fault(Loop(store_, ForKind::kVectorized)), HasSubstr("this For"));
}

TEST_F(Verifier, ChecksTheFlatForm) {
  const Stmt flat = MakeStore(a_, {i_}, 1);
  const Expr half = CastTo(DataType::Float(16), n_);
  const Stmt parallel = Loop(flat, ForKind::kParallel);
  EXPECT_EQ(Fault(parallel, VerifyFlat), "");
  const std::vector<Stmt> others{
      Loop(store_),
      For{{}, i_, 1, n_, ForKind::kSerial, flat},
      For{{}, i_, 0, 2, ForKind::kUnrolled, flat},
      For{{}, Var("outer"), 0, 2, ForKind::kParallel, parallel},
      Block{{}, "block", {}, BoolConst(true), {}, parallel},
      Evaluate{{}, half + half},
      Evaluate{{}, MakeCall(Intrinsic::kExp, {a_({0})})},
  };
  for (const Stmt& body : others) EXPECT_THAT(Fault(body, VerifyFlat), HasSubstr("flat form"));
}

}  // namespace
}  // namespace tvm::tir
