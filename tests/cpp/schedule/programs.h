#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "schedule/schedule.h"
#include "te/tensor.h"

// Programs to schedule, all on int32 so that the order of a reduction cannot show.

namespace tvm::schedule {

inline constexpr DataType kInt = DataType::Int(32);

/// C[i, j] = sum of A[i, k] * B[k, j]
tir::PrimFunc Matmul(const tir::Expr& rows, const tir::Expr& columns, const tir::Expr& depth);
/// B[i, j] = A[i, j] * 2, and C[i, j] = B[i, j] + B[i + reach, j]
tir::PrimFunc Stencil(const tir::Expr& rows, const tir::Expr& columns, int reach);

/// The value of each symbolic size, by its name.
using Sizes = std::map<std::string, int64_t>;
using Arrays = std::vector<std::vector<int32_t>>;

/// The parameters after a run in the checking interpreter. They start as a fixed pattern.
Arrays RunOnPattern(const tir::PrimFunc& func, const Sizes& sizes = {});

/// Whether `after` is well formed and leaves what `before` does, as it is and when lowered.
testing::AssertionResult SameResults(const tir::PrimFunc& before, const tir::PrimFunc& after,
                                     const Sizes& sizes = {});

/// Matches a callable that is refused with a message that has `text`.
inline auto IsRefused(const std::string& text) {
  return testing::ThrowsMessage<ScheduleError>(testing::HasSubstr(text));
}

}  // namespace tvm::schedule
