// The bounds that docs/semantics.md gives for lower::ExpandMath, against the C library's doubles.

#include <bit>
#include <cmath>

#include "codegen/backend_test.h"

namespace tvm::codegen {
namespace {

using namespace tir;

struct Bound {
  Intrinsic op;
  const char* name;
  double (*exact)(double);
  double units_in_last_place;
  double absolute = INFINITY;
  double zero_below = 0;  ///< A smaller result may be 0.
};

const std::vector<Bound> kBounds = {
    {Intrinsic::kExp, "exp", std::exp, 3, INFINITY, 1.7e-38},
    {Intrinsic::kLog, "log", std::log, 2},
    {Intrinsic::kTanh, "tanh", std::tanh, 4},
    {Intrinsic::kErf, "erf", std::erf, 7, 4.1e-7},
};

double UnitInLastPlace(double value) {
  constexpr uint64_t kExponent = uint64_t{0x7FF} << 52;
  const auto power = std::bit_cast<double>(std::bit_cast<uint64_t>(value) & kExponent);
  return std::max(power, 0x1p-126) * 0x1p-23;
}

bool IsWithin(const Bound& bound, float y, double exact) {
  if (y == static_cast<float>(exact) || (std::isnan(exact) && std::isnan(y))) return true;
  if (y == 0 && exact < bound.zero_below && bound.zero_below > 0) return true;
  const double limit = std::min(bound.units_in_last_place * UnitInLastPlace(exact), bound.absolute);
  return std::isfinite(static_cast<float>(exact)) && std::abs(y - exact) <= limit;
}

PrimFunc Function(Intrinsic op) {
  Var count = Var::Size("count");
  Buffer x("x", kFloat32, {count});
  Buffer y("y", kFloat32, {count});
  Builder code;
  InVectors(code, count, 8, [&](const Expr& i) { code.Store(y, {i}, MakeCall(op, {x({i})})); });
  return PrimFuncNode{{x, y}, code.Finish()};
}

/// Checks the floats whose bits are the multiples of `step`. The exact values take most of the
/// time, so all back ends share them.
void CheckBound(const Bound& bound, uint64_t step) {
  std::vector<testing::Compiled> compiled;
  for (const char* name : kBackends) {
    compiled.emplace_back(std::vector{Function(bound.op)}, target::Parse(name));
  }
  std::vector<float> x(1 << 14), y(x.size());
  std::vector<double> exact(x.size());
  for (uint64_t bits = 0; bits <= UINT32_MAX;) {
    for (size_t i = 0; i < x.size(); ++i) {
      x[i] = std::bit_cast<float>(static_cast<uint32_t>(bits += step));
      exact[i] = bound.exact(x[i]);
    }
    for (size_t backend = 0; backend < compiled.size(); ++backend) {
      compiled[backend].Run(0, {Array(x), Array(y)});
      for (size_t i = 0; i < x.size(); ++i) {
        if (IsWithin(bound, y[i], exact[i])) continue;
        FAIL() << "on " << kBackends.at(backend) << ", " << bound.name << "(" << std::hexfloat
               << x[i] << ") is " << y[i] << ", not " << exact[i];
      }
    }
  }
}

TEST(VectorMathBounds, HoldOnASample) {
  for (const Bound& bound : kBounds) CheckBound(bound, 2003);
}

// It takes minutes, so only `make test-full` runs it.
TEST(VectorMathBounds, DISABLED_HoldOnEveryFloat) {
  for (const Bound& bound : kBounds) CheckBound(bound, 1);
}

class VectorMath : public BackendTest {
 protected:
  static void ExpectExactly(Intrinsic op, std::vector<float> x,
                            const std::vector<float>& expected) {
    std::vector<float> y(x.size());
    testing::CompileAndRun(Function(op), {Array(x), Array(y)}, Target());
    for (size_t i = 0; i < x.size(); ++i) {
      EXPECT_TRUE(std::isnan(expected[i])
                      ? std::isnan(y[i])
                      : y[i] == expected[i] && std::signbit(y[i]) == std::signbit(expected[i]))
          << x[i] << " gives " << y[i] << ", not " << expected[i];
    }
  }
};

TEST_P(VectorMath, IsExactAtSpecialValues) {
  constexpr float kInf = INFINITY;
  ExpectExactly(Intrinsic::kExp, {NAN, kInf, -kInf, 0, -0.0, 88.73, -104, -3e38},
                {NAN, kInf, 0, 1, 1, kInf, 0, 0});
  ExpectExactly(Intrinsic::kLog, {NAN, kInf, -kInf, 0, -0.0, 1, -1, -1e-45},
                {NAN, kInf, NAN, -kInf, -kInf, 0, NAN, NAN});
  ExpectExactly(Intrinsic::kTanh, {NAN, kInf, -kInf, 0, -0.0, 9.1, -9.1, 3e38},
                {NAN, 1, -1, 0, -0.0, 1, -1, 1});
  ExpectExactly(Intrinsic::kErf, {NAN, kInf, -kInf, 0, -0.0, 3.92, -3.92, 3e38},
                {NAN, 1, -1, 0, -0.0, 1, -1, 1});
}

INSTANTIATE_TEST_SUITE_P(, VectorMath, Backends());

}  // namespace
}  // namespace tvm::codegen
