#include "runtime/fixtures.h"
#include "runtime/tensor_layout.h"

namespace tvm::runtime {
namespace {

using ::testing::ElementsAre;
constexpr DataType kFloat = DataType::Float(32);

TEST(NDArray, EmptyIsAlignedAndRowMajor) {
  const NDArray tensor = NDArray::Empty({2, 3}, DataType::Int(16));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor->data) % 64, 0U);
  EXPECT_EQ(tensor->strides, nullptr);
  EXPECT_EQ(tensor.ByteSize(), 12U);
  EXPECT_EQ(NDArray::Empty({}, kFloat).ByteSize(), 4U);
  EXPECT_EQ(NDArray::Empty({5, 0}, kFloat).ByteSize(), 0U);
}

TEST(NDArray, ImpossibleTensorsAreRefused) {
  constexpr int64_t kHuge = int64_t{1} << 58;
  EXPECT_THAT([] { NDArray::Empty({2, -1}, kFloat); }, FailsWith("[2, -1] has a negative size"));
  EXPECT_THAT([] { NDArray::Empty({kHuge, kHuge}, kFloat); }, FailsWith("too large"));
  EXPECT_THAT([] { NDArray::Empty({kHuge}, kFloat); }, FailsWith("out of memory"));
  EXPECT_THAT([] { NDArray::Empty({1}, DataType::Int(3)); }, FailsWith("int3"));
  EXPECT_THAT([] { NDArray::Empty({1}, kFloat, {kDLMetal, 0}); }, FailsWith("no metal back end"));
  EXPECT_THAT([] { NDArray::Empty({1}, kFloat, {kDLCPU, 3}); }, FailsWith("no device cpu:3"));
  EXPECT_THAT([] { NDArray().Shape(); }, FailsWith("null"));
}

TEST(NDArray, CopiesFollowStrides) {
  float data[] = {0, 1, 2, 3, 4, 5};
  EXPECT_THAT(ValuesOf(StridedView(data, {3, 2}, {1, 3})), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(ValuesOf(StridedView(data + 3, {2, 2}, {-3, 1})), ElementsAre(3, 4, 0, 1));
  EXPECT_THAT(ValuesOf(StridedView(data, {2, 2}, {0, 1})), ElementsAre(0, 1, 0, 1));
  StridedView(data, {3}, {2}).CopyFrom(Floats({7, 8, 9}));
  EXPECT_THAT(data, ElementsAre(7, 1, 8, 3, 9, 5));
}

TEST(NDArray, OverlappingCopyReadsBeforeItWrites) {
  float data[] = {0, 1, 2, 3};
  StridedView(data, {4}, {1}).CopyFrom(StridedView(data + 3, {4}, {-1}));
  EXPECT_THAT(data, ElementsAre(3, 2, 1, 0));
}

TEST(NDArray, OverlapEndsWithTheLastElement) {
  float data[6] = {};
  EXPECT_FALSE(MayOverlap(StridedView(data, {3}, {1}), StridedView(data + 5, {3}, {-1})));
  EXPECT_TRUE(MayOverlap(StridedView(data, {3}, {1}), StridedView(data + 5, {4}, {-1})));
  EXPECT_FALSE(MayOverlap(StridedView(data, {3}, {1}), StridedView(data + 1, {0}, {1})));
}

TEST(NDArray, MismatchedCopiesAreRefused) {
  float data[2] = {};
  EXPECT_THAT([] { Floats({1}).CopyFrom(Floats({1, 2})); }, FailsWith("shape [2]"));
  EXPECT_THAT([&] { Floats({1}).CopyToBytes(data, 8); }, FailsWith("has 4 bytes, not 8"));
  EXPECT_THAT([&] { StridedView(data, {1}, {1}, true).CopyFrom(Floats({1})); },
              FailsWith("read-only"));
}

TEST(NDArray, ViewOutlivesItsTensor) {
  const NDArray view = Floats({1, 2, 3, 4, 5}).CreateView({2, 2}, kFloat, 4);
  EXPECT_THAT(ValuesOf(view), ElementsAre(2, 3, 4, 5));
  EXPECT_THAT([&] { view.CreateView({4}, kFloat, 4); }, FailsWith("does not fit"));
}

TEST(NDArray, DLPackSharesMemoryAndFreesItOnce) {
  float data[] = {1, 2, 3};
  int64_t extent = 2;
  int deletions = 0;
  DLManagedTensor foreign{{data, {kDLCPU, 0}, 1, kFloat, &extent, nullptr, sizeof(float)},
                          &deletions,
                          [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
  DLManagedTensor* exported = NDArray::FromDLPack(&foreign).ToDLPack();
  EXPECT_EQ(exported->dl_tensor.data, data + 1);
  EXPECT_EQ(deletions, 0);
  exported->deleter(exported);
  EXPECT_EQ(deletions, 1);
}

}  // namespace
}  // namespace tvm::runtime
