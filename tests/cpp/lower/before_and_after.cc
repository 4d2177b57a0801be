#include "lower/before_and_after.h"

#include <cstring>
#include <random>

#include "support/error.h"
#include "tir/op.h"
#include "tir/scalar.h"
#include "tir/traverse.h"
#include "tir/verifier.h"

namespace tvm::lower {
namespace {

using namespace tir;

class Arguments {
 public:
  Arguments(const PrimFunc& func, int64_t size) {
    for (const Param& param : func->params) {
      const auto& buffer = std::get<Buffer>(param);
      std::vector<int64_t> shape;
      int64_t count = 1;
      for (const Expr& extent : buffer->shape) {
        shape.push_back(AsInt(extent).value_or(size));
        count *= shape.back();
      }
      int bytes = buffer->dtype.bytes();
      // One spare word keeps the address of an empty array valid.
      auto& words = memory.emplace_back(count * bytes / 8 + 1);
      for (int64_t i = 0; i < count; ++i) {
        uint64_t bits = RandomElement(buffer->dtype);
        std::memcpy(reinterpret_cast<char*>(words.data()) + i * bytes, &bits, bytes);
      }
      list.emplace_back(ArrayArgument{words.data(), shape});
    }
  }

  std::vector<std::vector<uint64_t>> memory;
  std::vector<Argument> list;

 private:
  uint64_t RandomElement(DataType dtype) {
    auto small = static_cast<int64_t>(random_() % 19) - 9;
    if (dtype.is_floating()) return ToBits(dtype, Scalar::Real(static_cast<double>(small)));
    uint64_t sign_bit = uint64_t{1} << (dtype.bits() - 1);
    uint64_t options[] = {random_(), sign_bit, sign_bit - 1, ~uint64_t{0}, 0, random_() % 70};
    return random_() % 2 ? options[random_() % std::size(options)] : small;
  }

  std::mt19937_64 random_;
};

}  // namespace

::testing::AssertionResult SameResults(const PrimFunc& before, const Runner& after, int64_t size) {
  Arguments expected(before, size);
  Interpret(before, expected.list);
  Arguments actual(before, size);
  try {
    after(actual.list);
  } catch (const Error& error) {
    return ::testing::AssertionFailure() << Text(error.what(), " at size ", size, " in\n", before);
  }
  if (actual.memory == expected.memory) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << Text("other results at size ", size, " for\n", before);
}

::testing::AssertionResult SameResults(const PrimFunc& before, const PrimFunc& after,
                                       int64_t size) {
  Verify(after);
  auto result = SameResults(
      before, [&](const auto& list) { Interpret(after, list); }, size);
  return result ? result : result << Text("\nwhich became\n", after);
}

Census::Census(const Stmt& stmt) {
  auto count_access = [&](const Expr& index, const Expr& mask) {
    const auto* ramp = index.As<Ramp>();
    scattered += !index.dtype().is_scalar() && !(ramp && IsInt(ramp->stride, 1));
    masked += mask.defined();
  };
  VisitStmts(stmt, [&](const Stmt& node) {
    branches += node.As<If>() != nullptr;
    if (const auto* loop = node.As<For>()) {
      ++loops;
      parallel_loops += loop->kind == ForKind::kParallel;
    } else if (const auto* store = node.As<Store>()) {
      ++(store->value.dtype().is_scalar() ? scalar_stores : vector_stores);
      count_access(store->indices.back(), store->mask);
    }
  });
  VisitExprs(stmt, [&](const Expr& node) {
    if (const auto* load = node.As<Load>()) count_access(load->indices.back(), load->mask);
    if (const auto* call = node.As<Call>()) branches += call->op == Intrinsic::kIfThenElse;
    if (const auto* binary = node.As<Binary>()) {
      divisions += binary->op >= BinaryOp::kDiv && binary->op <= BinaryOp::kFloorMod;
    }
  });
}

}  // namespace tvm::lower
