// Every operation on every type, on all pairs of awkward values, against the interpreter.

#include <cmath>
#include <cstring>
#include <map>

#include "codegen/backend_test.h"
#include "tir/operand.h"
#include "tir/scalar.h"

namespace tvm::codegen {
namespace {

using namespace tir;

constexpr int kValues = 24;
constexpr int kPairs = kValues * kValues;

const std::vector<DataType> kTypes = {
    DataType::Bool(),   DataType::Int(8),    DataType::Int(16),    DataType::Int(32),
    DataType::Int(64),  DataType::UInt(8),   DataType::UInt(16),   DataType::UInt(32),
    DataType::UInt(64), DataType::Float(16), DataType::BFloat(16), DataType::Float(32),
    DataType::Float(64)};

Scalar AwkwardValue(DataType dtype, int position) {
  constexpr double kReals[kValues] = {
      0,    -0.0, 1,     -1,     0.5,     -0.75,  1.5,  2.5,    -3.5,  0.1,      7,         127.9,
      -129, 256,  65519, 0x1p31, -0x1p63, 0x1p64, 1e-7, -1e-40, 1e300, INFINITY, -INFINITY, NAN};
  constexpr int64_t kIntegers[kValues] = {
      0,  1,  -1,  2,    -2,  3,     7,      -7,       8,         15,        31,        32,
      63, 64, 127, -128, 255, 32767, -32768, 16777217, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN};
  if (dtype.is_floating()) return Scalar::Real(RoundTo(dtype, kReals[position]));
  return Scalar::Integer(dtype.is_bool() ? position % 2 : WrapTo(dtype, kIntegers[position]));
}

enum class Match { kExact, kAnyZero, kClose };

struct Case {
  Expr value;
  Match match = Match::kExact;
};

std::vector<Case> CasesOn(const Expr& a, const Expr& b) {
  DataType dtype = a.dtype();
  std::vector<Case> cases = {{MakeSelect(Equal(a, b), Const(dtype, 1), b)},
                             {IfThenElse(NotEqual(b, Const(dtype, 0)), a, b)}};
  for (int code = 0; code <= static_cast<int>(BinaryOp::kShiftRight); ++code) {
    auto op = static_cast<BinaryOp>(code);
    if (!Accepts(op, dtype)) continue;
    Match match = op == BinaryOp::kMin || op == BinaryOp::kMax ? Match::kAnyZero : Match::kExact;
    cases.push_back({MakeBinary(op, a, b), match});
    cases.push_back({MakeBinary(op, a, Const(dtype, dtype.is_bool() ? 1 : 3)), match});
  }
  for (DataType other : kTypes) {
    cases.push_back({CastTo(other, a)});
    if (other.bits() == dtype.bits() && !other.is_bool()) cases.push_back({Reinterpret(other, a)});
  }
  if (dtype.is_int()) cases.push_back({MakeCall(Intrinsic::kAbs, {a})});
  if (dtype == DataType::Int(32)) {
    for (Intrinsic dot : {Intrinsic::kDotHalves, Intrinsic::kDotBytes, Intrinsic::kDotMixedBytes})
      cases.push_back({MakeCall(dot, {a, b, a})});
  }
  if (!dtype.is_floating()) return cases;
  cases.push_back({-a});
  cases.push_back({Max(a, Const(dtype, NAN))});
  cases.push_back({MulAdd(a, Const(dtype, 0.5), b), Match::kClose});
  for (int code = 0; code < static_cast<int>(Intrinsic::kMulAdd); ++code) {
    auto op = static_cast<Intrinsic>(code);
    cases.push_back({MakeCall(op, op == Intrinsic::kPow ? std::vector{a, b} : std::vector{a}),
                     op <= Intrinsic::kSqrt ? Match::kExact : Match::kClose});
  }
  return cases;
}

/// One function that computes all the cases of a type. The cases of each result type are the rows
/// of one output.
class Table {
 public:
  Table(DataType dtype, int lanes) {
    Buffer a("a", dtype, {kPairs});
    Buffer b("b", dtype, {kPairs});
    buffers_ = {a, b};
    Var any("i");
    cases_ = CasesOn(a({any}), b({any}));
    Builder code;
    for (DataType result : kTypes) {
      std::vector<size_t>& rows = rows_.emplace_back();
      for (size_t index = 0; index < cases_.size(); ++index) {
        if (cases_[index].value.dtype() == result) rows.push_back(index);
      }
      auto count = static_cast<int64_t>(rows.size());
      Buffer out = buffers_.emplace_back("out", result, std::vector<Expr>{count * kPairs});
      InVectors(code, kPairs, lanes, [&](const Expr& i) {
        std::vector<Case> cases = CasesOn(a({i}), b({i}));
        for (int64_t row = 0; row < count; ++row)
          code.Store(out, {row * kPairs + i}, cases[rows[row]].value);
      });
    }
    func_ =
        PrimFuncNode{{buffers_.begin(), buffers_.end()}, code.Finish(), {{kNoAlias, int64_t{1}}}};
  }

  using Memory = std::vector<std::vector<uint8_t>>;

  const PrimFunc& func() const { return func_; }

  Memory Run(const std::function<void(const std::vector<Argument>&)>& run) const {
    Memory memory;
    std::vector<Argument> arguments;
    for (const Buffer& buffer : buffers_) {
      int64_t count = AsInt(buffer->shape[0]).value();
      arguments.emplace_back(
          ArrayArgument{memory.emplace_back(count * buffer->dtype.bytes(), 0x55).data(), {count}});
    }
    DataType dtype = buffers_[0]->dtype;
    for (size_t pair = 0; pair < kPairs; ++pair) {
      for (int side : {0, 1}) {
        uint64_t bits = ToBits(
            dtype, AwkwardValue(dtype, static_cast<int>(side ? pair % kValues : pair / kValues)));
        std::memcpy(&memory[side][pair * dtype.bytes()], &bits, dtype.bytes());
      }
    }
    run(arguments);
    return memory;
  }

  void ExpectSame(const Memory& actual, const Memory& expected) const {
    for (size_t type = 0; type < kTypes.size(); ++type) {
      for (size_t row = 0; row < rows_[type].size(); ++row) {
        const Case& tested = cases_[rows_[type][row]];
        for (size_t pair = 0; pair < kPairs; ++pair) {
          uint64_t got = Read(actual, type + 2, row * kPairs + pair);
          uint64_t want = Read(expected, type + 2, row * kPairs + pair);
          if (got == want || FloatsMatch(tested, got, want)) continue;
          ADD_FAILURE() << tested.value << std::hex << " on the bits " << Read(actual, 0, pair)
                        << " and " << Read(actual, 1, pair) << " gives " << got << ", not " << want;
          break;
        }
      }
    }
  }

 private:
  uint64_t Read(const Memory& memory, size_t buffer, size_t position) const {
    uint64_t bits = 0;
    size_t bytes = buffers_[buffer]->dtype.bytes();
    std::memcpy(&bits, &memory[buffer][position * bytes], bytes);
    return bits;
  }

  static bool FloatsMatch(const Case& tested, uint64_t got_bits, uint64_t want_bits) {
    DataType dtype = tested.value.dtype();
    if (!dtype.is_floating()) return false;
    double got = FromBits(dtype, got_bits).real();
    double want = FromBits(dtype, want_bits).real();
    if (std::isnan(got) || std::isnan(want)) return std::isnan(got) && std::isnan(want);
    if (tested.match == Match::kExact) return false;
    if (tested.match == Match::kAnyZero || std::isinf(got) || std::isinf(want)) return got == want;
    // Neighbouring floats of one sign have neighbouring bits.
    return std::max(got_bits, want_bits) - std::min(got_bits, want_bits) <=
           (dtype.bits() == 16 ? 1 : 6);
  }

  std::vector<Buffer> buffers_;
  std::vector<Case> cases_;
  std::vector<std::vector<size_t>> rows_;  ///< For each result type, its cases.
  PrimFunc func_;
};

const Table::Memory& Interpreted(DataType dtype) {
  static std::map<std::string, Table::Memory> results;
  Table::Memory& result = results[dtype.ToString()];
  if (result.empty()) {
    Table table(dtype, 1);
    result = table.Run([&](const auto& arguments) { Interpret(table.func(), arguments); });
  }
  return result;
}

class Operations : public BackendTest {
 protected:
  static void Check(const std::vector<DataType>& types, int lanes) {
    std::vector<Table> tables;
    std::vector<PrimFunc> funcs;
    for (DataType dtype : types) funcs.push_back(tables.emplace_back(dtype, lanes).func());
    testing::Compiled compiled(funcs, Target());
    for (size_t index = 0; index < types.size(); ++index) {
      SCOPED_TRACE(types[index].ToString());
      const Table& table = tables[index];
      table.ExpectSame(table.Run([&](const auto& arguments) { compiled.Run(index, arguments); }),
                       Interpreted(types[index]));
    }
  }
};

TEST_P(Operations, OnScalars) { Check(kTypes, 1); }
TEST_P(Operations, OnVectors) { Check(kTypes, 4); }
TEST_P(Operations, OnVectorsOfAnOddLength) {
  Check({DataType::Bool(), DataType::Int(32), kFloat32}, 3);
}
TEST_P(Operations, OnVectorsWiderThanARegister) { Check({kFloat32}, 16); }

INSTANTIATE_TEST_SUITE_P(, Operations, Backends());

}  // namespace
}  // namespace tvm::codegen
