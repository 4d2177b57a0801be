#include "ir/script.h"

#include <gmock/gmock.h>

namespace tvm::ir {
namespace {

TEST(NameSupply, GivesDistinctIdentifiers) {
  NameSupply names;
  EXPECT_EQ(names.Fresh("x"), "x");
  EXPECT_EQ(names.Fresh("x.1"), "x_1");
  const size_t mark = names.Mark();
  EXPECT_EQ(names.Fresh("x"), "x_2");
  EXPECT_EQ(names.Fresh("for"), "for_");
  EXPECT_EQ(names.Fresh("0"), "v0");
  EXPECT_EQ(names.Fresh(""), "v");
  names.Release(mark);
  EXPECT_EQ(names.Fresh("x"), "x_2");
}

TEST(Quoted, EscapesWhatWouldEndTheLiteral) { EXPECT_EQ(Quoted("a\"\\\n"), R"("a\"\\\x0a")"); }

}  // namespace
}  // namespace tvm::ir
