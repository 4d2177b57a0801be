#include "lower/gpu/thread_reduction.h"

#include <algorithm>
#include <cmath>

#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// Up to this many values, one more barrier costs more than each thread reading them all.
constexpr int64_t kMostReadByAll = 16;

/// Values travel in whole registers, which hold the narrower types exactly.
DataType CarrierOf(DataType dtype) {
  if (dtype.bits() >= 32) return dtype;
  return dtype.is_floating() ? DataType::Float(32) : DataType::Int(32);
}

class ReductionWriter {
 public:
  ReductionWriter(Builder& code, const Reducer& reducer, const ThreadGroups& groups, DataType dtype)
      : code_(code), reducer_(reducer), groups_(groups), dtype_(dtype) {
    // Taking out a digit then leaves the strides of those to come as they are.
    std::ranges::sort(groups_.digits, std::greater(), &ThreadDigit::stride);
  }

  std::vector<Expr> Write(const std::vector<Expr>& values, int64_t subgroup_size) {
    for (const Expr& value : values) {
      values_.push_back(code_.Bind("partial", CastTo(CarrierOf(dtype_), value)));
    }
    Expr group = groups_.thread;
    int64_t group_count = groups_.threads;
    for (const auto& [stride, extent] : groups_.digits) {
      const int64_t shuffled = ShuffledPart({stride, extent}, subgroup_size);
      for (int64_t bit = shuffled / 2; bit >= 1; bit /= 2) Shuffle(bit * stride);
      const Expr digit = groups_.thread / stride % extent;
      is_leader_ = is_leader_ && Equal(digit % shuffled, 0);
      member_ = member_ * (extent / shuffled) + digit / shuffled;
      members_ *= extent / shuffled;
      group = group / (stride * extent) * stride + group % stride;
      group_count /= extent;
    }
    if (members_ > kMostReadByAll) {
      Exchange(group, group_count, static_cast<int64_t>(std::sqrt(members_)));
    }
    if (members_ > 1) Exchange(group, group_count, 1);
    for (Expr& value : values_) value = CastTo(dtype_, value);
    return values_;
  }

 private:
  /// How many neighbouring values of the digit are in one subgroup, and differ by an exclusive or.
  int64_t ShuffledPart(const ThreadDigit& digit, int64_t subgroup_size) const {
    if (groups_.threads % subgroup_size != 0 || subgroup_size % digit.stride != 0) return 1;
    return std::min(digit.extent & -digit.extent, subgroup_size / digit.stride);
  }

  Expr Combine(const Expr& a, const Expr& b) const {
    return CastTo(CarrierOf(dtype_), reducer_(CastTo(dtype_, a), CastTo(dtype_, b)));
  }

  void Shuffle(int64_t mask) {
    for (Expr& value : values_) {
      const Buffer other = code_.Allocate("other", value.dtype(), {1});
      code_.Instruction(InstructionOp::kShuffleXor, {AddressOf(other({0})), value, mask});
      value = code_.Bind("partial", Combine(value, other({0})));
    }
  }

  /// Leaves each group with `remaining` members, each of which has combined its share of the old.
  void Exchange(const Expr& group, int64_t group_count, int64_t remaining) {
    const auto count = static_cast<int64_t>(values_.size());
    const DataType carrier = CarrierOf(dtype_);
    const Buffer partials =
        code_.Allocate("partials", carrier, {count, members_, group_count}, Scope::kShared);
    code_.If(is_leader_, [&] {
      for (int64_t i = 0; i < count; ++i) code_.Store(partials, {i, member_, group}, values_[i]);
    });
    const Expr first = member_ % remaining;
    for (int64_t i = 0; i < count; ++i) {
      const Buffer total = code_.Allocate("total", carrier, {1});
      code_.Store(total, {0}, partials({i, first, group}));
      code_.Unrolled("step", (members_ - 1) / remaining, [&](const Expr& step) {
        const Expr next = first + (step + 1) * remaining;
        code_.If(next < members_, [&] {
          code_.Store(total, {0}, Combine(total({0}), partials({i, next, group})));
        });
      });
      values_[i] = code_.Bind("total", total({0}));
    }
    is_leader_ = is_leader_ && member_ < remaining;
    members_ = remaining;
  }

  Builder& code_;
  const Reducer& reducer_;
  ThreadGroups groups_;
  DataType dtype_;
  std::vector<Expr> values_;
  // The values of a group that are still to be combined, and the one thread that stands for each.
  int64_t members_ = 1;
  Expr member_ = 0;
  Expr is_leader_ = BoolConst(true);
};

}  // namespace

std::vector<Expr> ReduceOverThreads(Builder& code, const std::vector<Expr>& values,
                                    const Reducer& reducer, const ThreadGroups& groups,
                                    const target::GpuFacts& gpu) {
  if (values.empty()) return {};
  return ReductionWriter(code, reducer, groups, values[0].dtype()).Write(values, gpu.subgroup_size);
}

}  // namespace tvm::lower
