#include <tvm/runtime/params.h>

#include "runtime/fixtures.h"

namespace tvm::runtime {
namespace {

TEST(Params, RoundTripThroughAFile) {
  const TemporaryFolder folder;
  float data[] = {1, 2, 3};
  SaveParamsToFile({{"b", StridedView(data + 2, {3}, {-1})}, {"a", Floats({})}}, folder / "p");
  const Params params = LoadParamsFromFile(folder / "p");
  ASSERT_EQ(params.size(), 2U);
  EXPECT_EQ(params[0].first, "b");
  EXPECT_THAT(ValuesOf(params[0].second), ::testing::ElementsAre(3, 2, 1));
  EXPECT_EQ(params[1].second.Shape(), ShapeTuple{0});
}

TEST(Params, EveryTruncationIsAnError) {
  const std::string bytes = SaveParams({{"weight", Floats({1, 2})}});
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(LoadParams(bytes.substr(0, size)), Error) << size;
  }
}

// The format has no checksum, so some changes give another valid file.
TEST(Params, ChangedBytesNeverClaimMoreThanTheFileHolds) {
  const std::string bytes = SaveParams({{"weight", Floats({1, 2})}});
  for (size_t index = 0; index < bytes.size(); ++index) {
    for (char change : {'\x01', '\x7F', '\xFF'}) {
      std::string changed = bytes;
      changed[index] ^= change;
      try {
        EXPECT_EQ(LoadParams(changed).at(0).second.ByteSize(), 8U) << index;
      } catch (const Error& error) {
        EXPECT_NE(error.kind(), ErrorKind::kDevice) << index;
      }
    }
  }
}

}  // namespace
}  // namespace tvm::runtime
