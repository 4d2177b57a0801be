#include <gtest/gtest.h>
#include <tvm/runtime/data_type.h>
#include <tvm/runtime/error.h>

namespace tvm::runtime {
namespace {

TEST(DataType, NamesRoundTrip) {
  for (const char* name :
       {"bool", "int8", "uint64", "float16", "bfloat16", "float32x8", "boolx4", "handle", "void"}) {
    EXPECT_EQ(DataType::Parse(name).ToString(), name);
  }
  EXPECT_EQ(DataType::Parse("int8x4"), DataType::Int(8, 4));
}

TEST(DataType, OtherTextIsRefused) {
  for (const char* name :
       {"", "float", "float33", "int8x", "int8x0", "int8x-1", "int8x70000", "int80", "float32 "}) {
    EXPECT_THROW(DataType::Parse(name), Error) << name;
  }
}

}  // namespace
}  // namespace tvm::runtime
