#include "ir/module.h"

#include <gmock/gmock.h>

#include "ir/script.h"
#include "support/error.h"

namespace tvm::ir {
namespace {

std::string PrintNumber(const int& number, std::string_view name) {
  return Text("def ", name, "():\n    return ", number);
}

TEST(IRModule, HoldsFunctionsOfAnyKindInOrderOfName) {
  const IRModule mod{{{"b", {2, PrintNumber}}, {"a.1", {1, PrintNumber}}}};
  EXPECT_EQ(*mod.Lookup("b").As<int>(), 2);
  EXPECT_EQ(mod.Lookup("b").As<double>(), nullptr);
  EXPECT_EQ(mod.Script(), R"(@I.ir_module
class Module:
    def a_1():
        return 1

    def b():
        return 2)");
  EXPECT_THAT([&] { mod.Lookup("c"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(R"(It has ["a.1", "b"])")));
}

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
