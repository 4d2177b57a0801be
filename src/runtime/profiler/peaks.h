#pragma once

// The most that the pool's threads can do together on this CPU. Each takes about a tenth of a
// second, gives the best of several trials, and throws if it cannot be measured.

namespace tvm::runtime {

/// Operations a second, in float32 multiply-adds on the widest vectors. One of those counts as two.
double MeasureArithmeticPeak();

/// Bytes a second, reading memory that no cache can hold.
double MeasureMemoryPeak();

}  // namespace tvm::runtime
