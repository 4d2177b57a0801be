#include <numeric>

#include "../fixtures.h"
#include "runtime/tensor_layout.h"
#include "testing/gpu_test.h"

namespace tvm::runtime {
namespace {

using Values = std::vector<float>;

class GpuTensor : public tvm::testing::GpuTest {
 protected:
  Device device() const { return {GetParam().type, 0}; }

  /// 0, 1, 2, ...
  NDArray Counting(size_t count) const {
    Values values(count);
    std::iota(values.begin(), values.end(), 0);
    return Floats(values).CopyTo(device());
  }

  /// A vector within `whole`, in elements.
  static NDArray Slice(const NDArray& whole, uint64_t first, int64_t count, int64_t step) {
    const DLTensor view{whole->data, whole->device,        1, whole->dtype, &count,
                        &step,       first * sizeof(float)};
    return NDArray::FromExternalDLTensor(view, std::make_shared<NDArray>(whole));
  }
};

TEST_P(GpuTensor, AStridedOneIsReadAndWrittenWithoutHarmToItsGaps) {
  const NDArray whole = Counting(8);
  EXPECT_EQ(ValuesOf(Slice(whole, 7, 3, -3)), (Values{7, 4, 1}));
  Slice(whole, 1, 3, 2).CopyFrom(Floats({-1, -2, -3}));
  EXPECT_EQ(ValuesOf(whole), (Values{0, -1, 2, -2, 4, -3, 6, 7}));
  Slice(whole, 7, 2, -1).CopyFrom(Slice(whole, 0, 2, 3));
  EXPECT_EQ(ValuesOf(whole), (Values{0, -1, 2, -2, 4, -3, -2, 0}));
}

TEST_P(GpuTensor, RangesThatOverlapAreCopiedAsIfAtOnce) {
  const NDArray whole = Counting(6);
  Slice(whole, 1, 5, 1).CopyFrom(Slice(whole, 0, 5, 1));
  EXPECT_EQ(ValuesOf(whole), (Values{0, 0, 1, 2, 3, 4}));
}

TEST_P(GpuTensor, AKernelGetsACopyOfOneThatIsStridedOrUnaligned) {
  const NDArray whole = Counting(8);
  const NDArray aligned = Slice(whole, 4, 2, 1);
  EXPECT_TRUE(KernelReady(aligned, device()).same_as(aligned));
  for (const NDArray& view : {Slice(whole, 1, 2, 1), Slice(whole, 4, 2, 2)}) {
    const NDArray ready = KernelReady(view, device());
    EXPECT_TRUE(ready.IsContiguous());
    EXPECT_EQ(reinterpret_cast<uintptr_t>(ready->data) % kGpuTensorAlignment, 0);
    EXPECT_EQ(ValuesOf(ready), ValuesOf(view));
  }
}

TEST_P(GpuTensor, AHandleThatIsNotOursNeverReachesADriverThatPacksItsAddresses) {
  if (gpu->streams() != nullptr) GTEST_SKIP() << "its addresses may be any library's";
  const NDArray whole = Counting(8);
  EXPECT_THAT([&] { ValuesOf(Slice(whole, 4, 5, 1)); }, FailsWith("not in memory that libtvm"));
}

INSTANTIATE_TEST_SUITE_P(, GpuTensor, tvm::testing::EveryGpuKind(),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace tvm::runtime
