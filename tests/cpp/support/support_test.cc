#include <gtest/gtest.h>

#include <limits>
#include <thread>
#include <vector>

#include "support/checked.h"
#include "support/hash.h"
#include "support/interrupt.h"

namespace tvm {
namespace {

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

TEST(Checked, OverflowIsNoticed) {
  EXPECT_EQ(TryAdd(kMax - 1, 1), kMax);
  EXPECT_EQ(TryAdd(kMax, 1), std::nullopt);
  EXPECT_EQ(TrySubtract(-2, kMax), std::nullopt);
  EXPECT_EQ(TryMultiply(-kMax - 1, -1), std::nullopt);
  EXPECT_EQ(CheckedProduct(std::vector<int64_t>{2, 3, 7}), 42);
  EXPECT_THROW(CheckedProduct(std::vector<int64_t>{kMax, 2}), Error);
  EXPECT_THROW(CheckedAdd(kMax, kMax), Error);
}

TEST(Hash, IsXxh3HoweverTheBytesArrive) {
  EXPECT_EQ(HashBytes(""), 0x2D06800538D394C2U);  // xxHash's own test vector.
  const std::string text(1000, 'x');
  StreamingHash hash;
  hash.Add(text.substr(0, 300));
  hash.Add(text.substr(300));
  EXPECT_EQ(hash.value(), HashBytes(text));
}

TEST(Hash, CombiningDependsOnOrder) {
  EXPECT_NE(HashCombine(HashCombine(0, 1), 2), HashCombine(HashCombine(0, 2), 1));
  EXPECT_NE(HashCombine(0, 0), HashCombine(HashCombine(0, 0), 0));
}

TEST(Interrupt, ReachesOnlyItsOwnThreadAndScope) {
  {
    const InterruptScope scope([] { return true; });
    EXPECT_THROW(CheckInterrupt(), Interrupted);
    std::thread([] { EXPECT_NO_THROW(CheckInterrupt()); }).join();
  }
  EXPECT_NO_THROW(CheckInterrupt());
}

}  // namespace
}  // namespace tvm
