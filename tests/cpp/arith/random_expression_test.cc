// Random expressions against an evaluator that shares no code with the compiler. Pass
// --gtest_random_seed for other expressions.

#include <gtest/gtest.h>

#include <random>

#include "arith/analyzer.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::arith {
namespace {

using namespace tir;

__extension__ using Wide = __int128;

struct Point {
  ir::IdentityMap<Expr, int64_t> variables;
  int64_t memory[2];
};

Wide Apply(BinaryOp op, Wide a, Wide b) {
  Wide floor_remainder = b == 0 ? 0 : (a % b + b) % b;
  switch (op) {
    case BinaryOp::kAdd:
      return a + b;
    case BinaryOp::kSub:
      return a - b;
    case BinaryOp::kMul:
      return a * b;
    case BinaryOp::kDiv:
      return b == 0 ? 0 : a / b;
    case BinaryOp::kMod:
      return b == 0 ? 0 : a % b;
    case BinaryOp::kFloorDiv:
      return b == 0 ? 0 : (a - floor_remainder) / b;
    case BinaryOp::kFloorMod:
      return floor_remainder;
    case BinaryOp::kMin:
      return std::min(a, b);
    case BinaryOp::kMax:
      return std::max(a, b);
    case BinaryOp::kEqual:
      return a == b;
    case BinaryOp::kNotEqual:
      return a != b;
    case BinaryOp::kLess:
      return a < b;
    case BinaryOp::kLessEqual:
      return a <= b;
    case BinaryOp::kAnd:
      return a & b;
    case BinaryOp::kOr:
      return a | b;
    case BinaryOp::kXor:
      return a ^ b;
    case BinaryOp::kShiftLeft:
      return b < 0 || b > 63 ? 0 : a << b;
    case BinaryOp::kShiftRight:
      return a >> (b < 0 || b > 63 ? 64 : b);
  }
  return 0;
}

int64_t Wrap(DataType dtype, Wide value) {
  if (dtype.is_bool()) return value != 0;
  if (dtype == DataType::Int(8)) return static_cast<int8_t>(value);
  if (dtype == DataType::UInt(8)) return static_cast<uint8_t>(value);
  return static_cast<int64_t>(value);
}

int64_t ValueOf(const Expr& expr, const Point& point) {
  auto value = [&](const Expr& operand) { return ValueOf(operand, point); };
  if (const auto* node = expr.As<IntImm>()) return node->value;
  if (const auto* node = expr.As<Load>()) return point.memory[value(node->indices[0])];
  if (const auto* node = expr.As<Cast>()) return Wrap(node->dtype, value(node->value));
  if (const auto* node = expr.As<Binary>()) {
    return Wrap(node->dtype, Apply(node->op, value(node->a), value(node->b)));
  }
  if (const auto* node = expr.As<Select>()) {
    return value(value(node->condition) ? node->true_value : node->false_value);
  }
  if (const auto* node = expr.As<Call>()) return value(node->args[value(node->args[0]) ? 1 : 2]);
  return point.variables.at(expr);
}

int CountNodes(const Expr& expr) {
  int count = 1;
  ForEachChild(expr, [&](const Expr& child) { count += CountNodes(child); });
  return count;
}

/// A random nest of loops and bindings under a random condition, and expressions inside it.
class Context {
 public:
  Context(int seed, bool has_data) : random_(seed), has_data_(has_data) {
    variables_ = {Var::Size("m"), Var::Size("n")};
    for (int level = 0; level < 4; ++level) {
      Var var(std::string(1, static_cast<char>('i' + level)));
      Binding binding{var, Pick(4) == 0 ? Integer(1, false) : 0, {}};
      if (Pick(5) == 0) {
        binding.min = Integer(2, has_data);
        analyzer.BindValue(var, binding.min);
      } else {
        binding.extent = Pick(2) ? Factor() : Pick(2) ? Factor() * Factor() : Integer(2, false);
        analyzer.Bind(var, binding.min, binding.extent);
      }
      bindings_.push_back(binding);
      (binding.extent.defined() || !has_data ? variables_ : data_).push_back(var);
    }
    assumption = Pick(2) ? BoolConst(true) : Condition(1, has_data);
  }

  Expr Any() { return Pick(4) == 0 ? Condition(2, has_data_) : Integer(2 + Pick(3), has_data_); }

  /// Nothing if the code would not run.
  std::optional<Point> Sample() {
    Point point{{{variables_[0], Pick(10)}, {variables_[1], Pick(20)}}, {Extreme(), Extreme()}};
    for (const auto& [var, min, extent] : bindings_) {
      int64_t count = extent.defined() ? ValueOf(extent, point) : 1;
      if (count <= 0 || count > 1000) return std::nullopt;
      point.variables[var] = ValueOf(min, point) + (Pick(3) == 0 ? count - 1 : Pick(count));
    }
    return ValueOf(assumption, point) ? std::optional(point) : std::nullopt;
  }

  Analyzer analyzer;
  Expr assumption;

 private:
  struct Binding {
    Var var;
    Expr min;
    Expr extent;  ///< Undefined if the variable is just `min`.
  };

  int Pick(size_t count) { return static_cast<int>(random_() % count); }

  template <typename T>
  T OneOf(std::initializer_list<T> options) {
    return options.begin()[Pick(options.size())];
  }

  int64_t Extreme() {
    return OneOf<int64_t>({kNoMin, kNoMin + 1, kNoMax, kNoMax - 1, kNoMax / 2 + 1, kNoMin / 3, -1,
                           0, 1, Pick(600) - 300});
  }

  Expr Factor() { return Pick(3) == 0 ? variables_[Pick(2)] : OneOf({2, 3, 4, 4, 6, 8, 12, 16}); }

  Expr Leaf(bool data) {
    if (data && Pick(3) == 0) {
      if (!data_.empty() && Pick(2)) return data_[Pick(data_.size())];
      return Pick(6) == 0 ? memory_({1}) + Extreme() : memory_({Pick(2)});
    }
    return Pick(4) == 0 ? Expr(Pick(21) - 8) : variables_[Pick(variables_.size())];
  }

  Expr Integer(int depth, bool data) {
    if (depth == 0) return Leaf(data);
    Expr a = Integer(depth - 1, data);
    auto other = [&] { return Integer(Pick(depth), data); };
    Expr factor = Factor();
    using enum BinaryOp;
    switch (Pick(16)) {
      case 0:
      case 1:
      case 2:
        return a * factor + other();
      case 3:
        return a - other();
      case 4:
      case 5:
        return a / factor;
      case 6:
      case 7:
        return a % factor;
      case 8:
        return a / factor * factor + a % factor;
      case 9:
        return a / factor % Factor() * factor + a % factor;
      case 10:
        return MakeBinary(OneOf({kMin, kMax}), a, other());
      case 11:
        return MakeBinary(OneOf({kDiv, kMod, kFloorDiv, kFloorMod, kAnd, kXor}), a, other());
      case 12:
        return MakeBinary(OneOf({kMul, kShiftRight}), a, Leaf(data));
      case 13: {
        Expr condition = Condition(depth - 1, data);
        return Pick(2) ? MakeSelect(condition, a, other()) : IfThenElse(condition, a, other());
      }
      case 14: {
        DataType narrow = OneOf({DataType::Int(8), DataType::UInt(8)});
        BinaryOp op = OneOf({kAdd, kSub, kMul, kMin, kMax, kFloorDiv, kFloorMod, kDiv, kLess});
        return CastTo(kIndexType, MakeBinary(op, CastTo(narrow, a), CastTo(narrow, other())));
      }
      default:
        return CastTo(kIndexType, CastTo(OneOf({DataType::Int(8), DataType::Bool()}), a));
    }
  }

  Expr Condition(int depth, bool data) {
    using enum BinaryOp;
    Expr a = Integer(depth, data);
    BinaryOp op = OneOf({kLess, kLess, kLessEqual, kEqual, kNotEqual});
    Expr test = MakeBinary(op, a, Integer(Pick(depth + 1), data));
    if (Pick(4) > 0) return Pick(6) == 0 ? !test : test;
    Expr second = Condition(depth / 2, data);
    return MakeBinary(OneOf({kAnd, kOr}), test, second);
  }

  std::mt19937 random_;
  bool has_data_;
  Buffer memory_{"memory", kIndexType, {2}};
  std::vector<Expr> variables_;
  std::vector<Expr> data_;
  std::vector<Binding> bindings_;
};

struct Tally {
  int checked = 0;
  int shortened = 0;
  int bounded = 0;
};

void CheckExpression(Context& context, const std::vector<Point>& points, Tally& tally) {
  Expr expr = context.Any();
  Expr simple = context.analyzer.Simplify(expr);
  Bounds bounds = context.analyzer.BoundsOf(expr);
  for (const Point& point : points) {
    int64_t value = ValueOf(expr, point);
    ASSERT_EQ(ValueOf(simple, point), value) << expr << "\nbecame " << simple;
    ASSERT_TRUE(bounds.Contains({value, value}))
        << expr << " is " << value << ", not in " << bounds.min << ".." << bounds.max;
  }
  ++tally.checked;
  tally.shortened += CountNodes(simple) < CountNodes(expr);
  tally.bounded += bounds.IsFinite();
}

void CheckContexts(bool has_data) {
  Tally tally;
  const int first = GTEST_FLAG_GET(random_seed) * 600;
  for (int seed = first; seed < first + 600 && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Context context(seed, has_data);
    std::vector<Point> points;
    for (int attempt = 0; attempt < 24; ++attempt) {
      if (auto point = context.Sample()) points.push_back(*point);
    }
    if (points.empty()) continue;
    context.analyzer.Assuming(context.assumption, [&] {
      for (int i = 0; i < 12; ++i) CheckExpression(context, points, tally);
    });
  }
  EXPECT_GT(tally.checked, 4000);
  EXPECT_GT(tally.shortened, tally.checked / 2);
  EXPECT_GT(tally.bounded, tally.checked / 2);
}

TEST(RandomExpressionTest, IndicesKeepTheirValues) { CheckContexts(false); }
TEST(RandomExpressionTest, DataKeepsItsValuesWhenItWraps) { CheckContexts(true); }

}  // namespace
}  // namespace tvm::arith
