// Values that docs/semantics.md and IEEE 754 fix, written out so that no code of ours is the
// oracle.

#include <bit>
#include <cmath>

#include "codegen/backend_test.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using ::testing::ElementsAre;
using ::testing::IsNan;

class Semantics : public BackendTest {
 protected:
  /// `operation` on each input, in vectors of four.
  template <typename Result, typename Input>
  static std::vector<Result> Map(DataType dtype, std::vector<Input> inputs,
                                 const std::function<Expr(Expr)>& operation) {
    auto count = static_cast<int64_t>(inputs.size());
    Buffer x("x", dtype, {count});
    Buffer y("y", operation(x({0})).dtype(), {count});
    Builder code;
    InVectors(code, count, 4, [&](const Expr& i) { code.Store(y, {i}, operation(x({i}))); });
    std::vector<Result> results(count);
    testing::CompileAndRun(PrimFuncNode{{x, y}, code.Finish()}, {Array(inputs), Array(results)},
                           Target());
    return results;
  }

  template <typename Result, typename Input>
  static std::vector<Result> Convert(DataType from, DataType to, std::vector<Input> inputs) {
    return Map<Result>(from, std::move(inputs), [&](const Expr& x) { return CastTo(to, x); });
  }

  /// Checks every finite value of a 16-bit type, and the ties between neighbours.
  static void CheckConversions(DataType half, int fraction_bits, int bias) {
    int infinity = 0x7fff >> fraction_bits << fraction_bits;
    auto decode = [&](int bits) {
      int exponent = bits >> fraction_bits;
      int significand = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
      return std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
    };
    std::vector<uint16_t> codes, tie_codes, near_codes;
    std::vector<float> values, ties;
    std::vector<double> near_ties;
    for (int bits = 0; bits < infinity; ++bits) {
      for (int sign : {0, 0x8000}) {
        double value = sign ? -decode(bits) : decode(bits);
        double tie = std::copysign((decode(bits) + decode(bits + 1)) / 2, value);
        codes.push_back(sign + bits);
        values.push_back(static_cast<float>(value));
        ties.push_back(static_cast<float>(tie));
        tie_codes.push_back(sign + bits + bits % 2);
        // Rounding through float32 would take these for ties.
        near_ties.insert(near_ties.end(), {tie * (1 - 0x1p-40), tie * (1 + 0x1p-40)});
        near_codes.insert(near_codes.end(),
                          {codes.back(), static_cast<uint16_t>(codes.back() + 1)});
      }
    }
    EXPECT_TRUE(Convert<float>(half, kFloat32, codes) == values);
    EXPECT_TRUE(Convert<uint16_t>(kFloat32, half, values) == codes);
    EXPECT_TRUE(Convert<uint16_t>(kFloat32, half, ties) == tie_codes);
    EXPECT_TRUE(Convert<uint16_t>(DataType::Float(64), half, near_ties) == near_codes);
  }
};

TEST_P(Semantics, FloatsSaturateToIntegers) {
  std::vector<float> inputs = {NAN, INFINITY, -INFINITY, 3e9, -3e9, -1.9, 255.9, 2147483520.0};
  EXPECT_THAT(Convert<int32_t>(kFloat32, DataType::Int(32), inputs),
              ElementsAre(0, INT32_MAX, INT32_MIN, INT32_MAX, INT32_MIN, -1, 255, 2147483520));
  EXPECT_THAT(Convert<uint8_t>(kFloat32, DataType::UInt(8), inputs),
              ElementsAre(0, 255, 0, 255, 0, 0, 255, 255));
}

TEST_P(Semantics, IntegersWrapAndNeverTrap) {
  std::vector<int64_t> inputs = {0, -1, INT64_MAX, 3};
  EXPECT_THAT(Map<int64_t>(kIndexType, inputs, [](const Expr& x) { return Expr(INT64_MIN) / x; }),
              ElementsAre(0, INT64_MIN, -2, -3074457345618258603));
  EXPECT_THAT(Map<uint8_t>(kIndexType, inputs, [](const Expr& x) { return x < x + 1; }),
              ElementsAre(1, 1, 0, 1));
}

TEST_P(Semantics, ReluCarriesNanAndInfinity) {
  auto relu = [](const Expr& x) { return Max(x, Const(kFloat32, 0)); };
  EXPECT_THAT(Map<float>(kFloat32, std::vector<float>{NAN, INFINITY, -INFINITY, 2}, relu),
              ElementsAre(IsNan(), INFINITY, 0, 2));
}

TEST_P(Semantics, RoundingTiesGoToEven) {
  auto round = [](const Expr& x) { return MakeCall(Intrinsic::kRound, {x}); };
  EXPECT_THAT(Map<float>(kFloat32, std::vector<float>{0.5, 1.5, 2.5, -3.5}, round),
              ElementsAre(0, 2, 2, -4));
}

TEST_P(Semantics, Float16RoundsOnce) { CheckConversions(DataType::Float(16), 10, 15); }
TEST_P(Semantics, BFloat16RoundsOnce) { CheckConversions(DataType::BFloat(16), 7, 127); }

TEST_P(Semantics, HalvesKeepNanWithAnyPayload) {
  std::vector<float> inputs;
  for (uint32_t bits : {0x7f800001U, 0x7fffffffU, 0xffffffffU, 0xff800000U}) {
    inputs.push_back(std::bit_cast<float>(bits));
  }
  for (DataType half : {DataType::Float(16), DataType::BFloat(16)}) {
    EXPECT_THAT(Convert<float>(half, kFloat32, Convert<uint16_t>(kFloat32, half, inputs)),
                ElementsAre(IsNan(), IsNan(), IsNan(), -INFINITY));
  }
}

INSTANTIATE_TEST_SUITE_P(, Semantics, Backends());

}  // namespace
}  // namespace tvm::codegen
