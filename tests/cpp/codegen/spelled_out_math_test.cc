// The bounds that docs/semantics.md gives for lower::ExpandAllMath, against the C library's long
// doubles. The CPU stands in for a GPU, with and without fused multiply-add.

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "codegen/backend_test.h"
#include "lower/expand_math.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using Exact = long double;

struct Bound {
  Intrinsic op;
  const char* name;
  Exact (*exact)(Exact);
  double units_in_last_place;
};

/// vector_math_test.cc has these on float32.
const std::vector<Bound> kActivations = {{Intrinsic::kExp, "exp", std::exp, 1},
                                         {Intrinsic::kLog, "log", std::log, 1},
                                         {Intrinsic::kTanh, "tanh", std::tanh, 3},
                                         {Intrinsic::kErf, "erf", std::erf, 3}};
const std::vector<Bound> kOthers = {
    {Intrinsic::kSin, "sin", std::sin, 2},       {Intrinsic::kCos, "cos", std::cos, 2},
    {Intrinsic::kTan, "tan", std::tan, 4},       {Intrinsic::kAsin, "asin", std::asin, 3},
    {Intrinsic::kAcos, "acos", std::acos, 2},    {Intrinsic::kAtan, "atan", std::atan, 3},
    {Intrinsic::kSinh, "sinh", std::sinh, 3},    {Intrinsic::kCosh, "cosh", std::cosh, 2},
    {Intrinsic::kAsinh, "asinh", std::asinh, 3}, {Intrinsic::kAcosh, "acosh", std::acosh, 3},
    {Intrinsic::kAtanh, "atanh", std::atanh, 3}};

constexpr int kLanes = 4;
constexpr int kSamples = 20'000;

template <typename T>
class Checker {
 public:
  using Limits = std::numeric_limits<T>;
  using Formula = std::function<Expr(const Expr&, const Expr&)>;

  explicit Checker(target::Target target) : target_(std::move(target)) {}

  void CheckUnary(const std::vector<Bound>& bounds) {
    for (T value : Specials()) Add(value);
    for (int sample = 0; sample < kSamples; ++sample) {
      Add(AnyBits());
      Add(Uniform(2));
      Add(Uniform(1) * std::exp2(Uniform(10)));
      Add(1 + Uniform(1) * std::exp2(-std::abs(Uniform(Limits::digits))));
      Add(static_cast<T>(sample * std::numbers::pi_v<Exact> / 2));
    }
    // Of all floats and doubles, these are the nearest to multiples of pi / 2.
    Add(sizeof(T) == 4 ? std::ldexp(T{16367173}, 72) : std::ldexp(T(6381956970095103.0), 797));
    for (const Bound& bound : bounds) {
      Check(
          bound.name, [&](const Expr& x, const Expr&) { return MakeCall(bound.op, {x}); },
          [&](Exact x, Exact) { return bound.exact(x); }, bound.units_in_last_place);
    }
  }

  void CheckPow(double units_in_last_place) {
    AddPairs();
    for (int sample = 0; sample < 4 * kSamples; ++sample) {
      // Results over the whole range, where the logarithm's error is magnified most.
      const T base = sample % 2 == 0 ? std::abs(AnyBits()) : 1 + Uniform(0.5);
      Add(base, Uniform(Limits::max_exponent + Limits::digits) / std::log2(base));
    }
    Check("pow", Pow, ExactPow, units_in_last_place);
  }

  void CheckExactPowers() {
    for (int base = -40; base <= 40; ++base) {
      for (int power = -Limits::max_exponent; power <= Limits::max_exponent; ++power) {
        const auto odd = static_cast<unsigned>(std::abs(base));
        const Exact digits = std::pow(Exact(odd >> (odd ? std::countr_zero(odd) : 0)), power);
        if (digits >= 1 && digits < std::ldexp(Exact{1}, Limits::digits)) Add(base, power);
      }
      Add(base * base, 0.5);
    }
    Check("pow", Pow, ExactPow, 0);
  }

  void CheckRemainder() {
    AddPairs();
    Check(
        "fmod", [](const Expr& x, const Expr& y) { return MakeBinary(BinaryOp::kMod, x, y); },
        [](Exact x, Exact y) { return std::fmod(x, y); }, 0);
  }

 private:
  static Expr Pow(const Expr& x, const Expr& y) { return MakeCall(Intrinsic::kPow, {x, y}); }
  static Exact ExactPow(Exact x, Exact y) { return std::pow(x, y); }

  static std::vector<T> Specials() {
    std::vector<T> values;
    for (T value : {T{0}, Limits::denorm_min(), 3 * Limits::denorm_min(), Limits::min(), T{0.5},
                    T{1}, T{2}, T{3}, 1 / Limits::epsilon() + 1, std::log(Limits::max()) + T{0.5},
                    Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
      values.insert(values.end(), {value, -value});
    }
    return values;
  }

  T AnyBits() {
    return std::bit_cast<T>(
        static_cast<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>(random_()));
  }
  T Uniform(double limit) { return std::ldexp(static_cast<int64_t>(random_()), -63) * limit; }

  void Add(T x, T y = 0) {
    x_.push_back(x);
    y_.push_back(y);
  }

  void AddPairs() {
    for (T x : Specials()) {
      for (T y : Specials()) Add(x, y);
      for (int sample = 0; sample < 100; ++sample) Add(AnyBits(), x);
    }
    for (int sample = 0; sample < kSamples; ++sample) {
      Add(AnyBits(), AnyBits());
      Add(Uniform(100), Uniform(10));
      Add(std::round(Uniform(100)), std::round(Uniform(10)));
    }
  }

  static bool IsWithin(T actual, Exact exact, double units_in_last_place) {
    const auto rounded = static_cast<T>(exact);
    if (std::isnan(exact)) return std::isnan(actual);
    if (std::signbit(actual) != std::signbit(exact)) return false;
    if (actual == rounded || exact == 0 || std::isinf(rounded)) return actual == rounded;
    const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
    return std::abs(actual - exact) <=
           std::ldexp(Exact{units_in_last_place}, exponent - Limits::digits + 1);
  }

  void Check(const char* name, const Formula& formula,
             const std::function<Exact(Exact, Exact)>& exact, double units_in_last_place) {
    while (x_.size() % kLanes != 0) Add(0);
    const Var count = Var::Size("count");
    const DataType dtype = DataType::Float(8 * sizeof(T));
    const Buffer x("x", dtype, {count}), y("y", dtype, {count}), z("z", dtype, {count});
    Builder code;
    code.Serial("i", count / kLanes, [&](const Expr& i) {
      const Expr lanes = MakeRamp(i * kLanes, 1, kLanes);
      code.Store(z, {lanes}, formula(x({lanes}), y({lanes})));
    });
    std::vector<T> results(x_.size());
    testing::CompileAndRun(PrimFuncNode{{x, y, z}, lower::ExpandAllMath(code.Finish())},
                           {Array(x_), Array(y_), Array(results)}, target_);
    for (size_t i = 0; i < x_.size(); ++i) {
      const Exact expected = exact(x_[i], y_[i]);
      ASSERT_TRUE(IsWithin(results[i], expected, units_in_last_place))
          << name << std::hexfloat << "(" << x_[i] << ", " << y_[i] << ") is " << results[i]
          << ", not " << static_cast<double>(expected);
    }
  }

  target::Target target_;
  std::mt19937_64 random_{1};
  std::vector<T> x_;
  std::vector<T> y_;
};

class SpelledOutMath : public BackendTest {};

TEST_P(SpelledOutMath, FunctionsStayWithinTheirBounds) {
  Checker<float>(Target()).CheckUnary(kOthers);
  Checker<double>(Target()).CheckUnary(kOthers);
  Checker<double>(Target()).CheckUnary(kActivations);
}

TEST_P(SpelledOutMath, PowStaysWithinItsBounds) {
  Checker<float>(Target()).CheckPow(4);
  Checker<double>(Target()).CheckPow(32);
}

TEST_P(SpelledOutMath, APowerThatAFloatHoldsIsExact) {
  Checker<float>(Target()).CheckExactPowers();
  Checker<double>(Target()).CheckExactPowers();
}

TEST_P(SpelledOutMath, TheRemainderIsExact) {
  Checker<float>(Target()).CheckRemainder();
  Checker<double>(Target()).CheckRemainder();
}

INSTANTIATE_TEST_SUITE_P(, SpelledOutMath, Backends());

}  // namespace
}  // namespace tvm::codegen
