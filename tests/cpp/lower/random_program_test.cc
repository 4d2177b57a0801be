// Random loop nests, before against after the whole of lowering. Pass --gtest_random_seed for
// other nests.

#include <random>

#include "lower/before_and_after.h"
#include "lower/lower.h"
#include "testing/compiled.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

constexpr DataType kElement = DataType::Int(32);
constexpr int64_t kSizes[] = {0, 1, 3, 4, 5, 9};

/// Each iteration of the outer loops updates its own element of `y`, so they may be of any kind.
class RandomProgram {
 public:
  explicit RandomProgram(int seed) : random_(seed) {}

  PrimFunc Build() {
    std::vector<Expr> shape = {Extent(), Extent()};
    y_ = Buffer("y", kElement, shape);
    auto update = [&](const std::vector<Expr>& position) {
      position_ = indices_ = position;
      Statement(2);
    };
    if (Pick(3) == 0) {
      Axis(Product(shape), true, [&](const Expr& fused) { update(Unflatten(fused, shape)); });
    } else {
      Axis(shape[0], Pick(6) == 0, [&](const Expr& i) {
        Axis(shape[1], true, [&](const Expr& j) { update({i, j}); });
      });
    }
    return PrimFuncNode{{row_, x_, y_}, code_.Finish()};
  }

 private:
  int Pick(size_t count) { return static_cast<int>(random_() % count); }

  template <typename T>
  T OneOf(std::initializer_list<T> options) {
    return options.begin()[Pick(options.size())];
  }

  Expr Extent() { return Pick(2) ? Expr(n_) : OneOf({1, 3, 4, 5, 7, 8, 9}); }

  /// Covers [0, extent) by tiles, which overhang under a guard.
  void Axis(const Expr& extent, bool vectorizes, const Builder::LoopBody& body) {
    int tile = OneOf({1, 2, 3, 4, 4, 8});
    ForKind outer = OneOf({ForKind::kSerial, ForKind::kSerial, ForKind::kParallel});
    ForKind inner = vectorizes && Pick(5) > 0 ? ForKind::kVectorized
                                              : OneOf({ForKind::kSerial, ForKind::kUnrolled});
    code_.Loop(outer, "outer", CeilDiv(extent, tile), [&](const Expr& i) {
      Expr start = Pick(2) ? code_.Bind("start", i * tile) : i * tile;
      code_.Loop(inner, "inner", tile, [&](const Expr& j) {
        Expr index = Pick(2) ? code_.Bind("index", start + j) : start + j;
        code_.If(index < extent, [&] { body(index); });
      });
    });
  }

  Expr Index(int depth) {
    if (depth == 0) return Pick(6) == 0 ? n_ : indices_[Pick(indices_.size())];
    Expr a = Index(depth - 1);
    switch (Pick(8)) {
      case 0:
        return a + Index(depth - 1);
      case 1:
        return a * OneOf({-1, 2, 4}) + 1;
      case 2:
        return a / Extent();
      case 3:
        return a % Extent();
      case 4:
        return Pick(2) ? Min(a, n_ - 1) : Max(a, 2);
      case 5:
        return a - Index(0);
      default:
        return a + (Pick(5) - 2);
    }
  }

  Expr Condition() {
    Expr test;
    if (Pick(5) == 0) {
      test = Value(1) < 2;
    } else {
      Expr a = Index(Pick(2));
      BinaryOp op = OneOf({BinaryOp::kLess, BinaryOp::kLessEqual, BinaryOp::kNotEqual});
      test = MakeBinary(op, a, Pick(2) ? Extent() : Index(0));
    }
    if (Pick(3) > 0) return Pick(3) == 0 ? !test : test;
    return Pick(2) ? test && Condition() : test || Condition();
  }

  Expr Value(int depth) {
    if (depth == 0) {
      Expr index = Index(Pick(3));
      switch (Pick(5)) {
        case 0:
          return CastTo(kElement, index);
        case 1:
          return x_({index % 8, Index(1) % 12});
        case 2:
          return MakeCall(Intrinsic::kLoadOr, {x_({index, Index(1)}), 5});
        case 3:
          return MakeCall(Intrinsic::kLoadOr, {row_({index}), 3});
        default:
          return y_(position_);
      }
    }
    Expr a = Value(depth - 1);
    Expr b = Value(Pick(depth));
    using enum BinaryOp;
    switch (Pick(6)) {
      case 0:
        return IfThenElse(Condition(), a, b);
      case 1:
        return MakeSelect(Condition(), a, b);
      case 2: {
        Var named("named", kElement);
        return MakeLet(named, a, named * named + b);
      }
      case 3:
        return x_({0, CastTo(kIndexType, a) % 12}) + b;
      default:
        return MakeBinary(OneOf({kAdd, kSub, kMax, kFloorDiv, kMod, kShiftRight}), a, b);
    }
  }

  void WithIndex(const Expr& index, int depth) {
    indices_.push_back(index);
    Statement(depth);
    indices_.pop_back();
  }

  void Statement(int depth) {
    auto inner = [&] { Statement(depth - 1); };
    switch (depth == 0 ? 0 : Pick(7)) {
      case 0:
      case 1:
        return code_.Store(y_, position_, y_(position_) * 3 + Value(Pick(3)));
      case 2:
        return code_.If(Condition(), inner);
      case 3:
        return code_.If(Condition(), inner, inner);
      case 4:
        return WithIndex(code_.Bind("named", Index(2)), depth - 1);
      case 5: {
        Buffer saved = code_.Allocate("saved", kElement, {2});
        code_.Store(saved, {1}, Value(1));
        inner();
        return code_.Store(y_, position_, y_(position_) - saved({1}));
      }
      default: {
        bool unrolls = Pick(3) == 0;
        Expr extent = unrolls ? 2 : Pick(4) == 0 ? Min(Index(1), 3) : Min(Extent(), 3);
        code_.Loop(unrolls ? ForKind::kUnrolled : ForKind::kSerial, "k", extent,
                   [&](const Expr& k) { WithIndex(k, depth - 1); });
      }
    }
  }

  std::mt19937 random_;
  Builder code_;
  Var n_ = Var::Size("n");
  Buffer row_{"row", kElement, {n_}};
  Buffer x_{"x", kElement, {8, 12}};
  Buffer y_;
  std::vector<Expr> position_;
  std::vector<Expr> indices_;
};

TEST(RandomProgramTest, InterpretsTheSameAfterLowering) {
  constexpr int kPrograms = 400;
  int vectorized = 0;
  int masked = 0;
  const int first = GTEST_FLAG_GET(random_seed) * kPrograms;
  for (int seed = first; seed < first + kPrograms; ++seed) {
    SCOPED_TRACE(seed);
    PrimFunc func = RandomProgram(seed).Build();
    PrimFunc lowered = Lower(func, {});
    for (int64_t size : kSizes) ASSERT_TRUE(SameResults(func, lowered, size));
    Census census(lowered->body);
    vectorized += census.vector_stores > 0;
    masked += census.masked > 0;
  }
  EXPECT_GT(vectorized, kPrograms / 2);
  EXPECT_GT(masked, kPrograms / 3);
}

TEST(RandomProgramTest, RunsTheSameNatively) {
  std::vector<PrimFunc> funcs;
  for (int seed = 0; seed < 40; ++seed) funcs.push_back(RandomProgram(-seed).Build());
  testing::Compiled compiled(funcs);
  for (size_t i = 0; i < funcs.size(); ++i) {
    auto run = [&](const std::vector<Argument>& list) { compiled.Run(i, list); };
    for (int64_t size : kSizes) ASSERT_TRUE(SameResults(funcs[i], run, size));
  }
}

}  // namespace
}  // namespace tvm::lower
