#include <csignal>
#include <cstdlib>
#include <future>

#include "codegen/backend_test.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using ::testing::HasSubstr;

/// Adds 1 to y, `count` times over, in a parallel loop.
PrimFunc Increments(int count) {
  Buffer y("y", kIndexType, {2, count});
  Builder code;
  code.Parallel("i", 2, [&](const Expr& i) {
    code.Unrolled("j", count, [&](const Expr& j) { code.Store(y, {i, j}, y({i, j}) + 1); });
  });
  return PrimFuncNode{{y}, code.Finish()};
}

Image Build(const target::Target& target, const std::vector<std::string>& formats = {}) {
  return BuildImage({{"f", Increments(4), Convention::kPacked}}, target, formats);
}

/// Sets an environment variable while it lives.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value, 1);
  }
  ~Setting() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

class Images : public BackendTest {};

TEST_P(Images, OfManyObjectsShareTheServices) {
  constexpr int kCount = 100;
  testing::Compiled compiled(std::vector(14, Increments(kCount)), Target());
  std::vector<int64_t> y(2 * kCount);
  for (size_t position = 0; position < 14; ++position) {
    compiled.Run(position, {ArrayArgument{y.data(), {2, kCount}}});
    EXPECT_THAT(ErrorOf([&] { compiled.Run(position, {}); }),
                HasSubstr(Text("f", position, " takes 1 argument")));
  }
  EXPECT_THAT(y, ::testing::Each(14));
}

TEST_P(Images, AreTheSameFromAnyThreadWithOrWithoutListings) {
  auto other = std::async(std::launch::async, [] {
    return Build(Target(), {"tir", "ll", "asm", "c"});
  });
  std::string elf = Build(Target()).elf;
  Image listed = other.get();
  EXPECT_TRUE(elf == listed.elf);
  ASSERT_GE(listed.listings.size(), 2);
  EXPECT_EQ(listed.listings[0].format, "tir");
  EXPECT_THAT(listed.listings[1].text, HasSubstr("__tvm_ffi_f"));
}

TEST_P(Images, MayBeEmpty) {
  EXPECT_NO_THROW(testing::Load(BuildImage({}, Target()), Target())->Load());
}

TEST_P(Images, NameTheMathLibraryThatTheyCall) {
  Buffer y("y", DataType::Float(64), {1});
  PrimFunc sine = PrimFuncNode{{y}, Store{{}, y, {0}, MakeCall(Intrinsic::kSin, {y({0})})}};
  EXPECT_NE(BuildImage({{"f", sine, Convention::kPacked}}, Target()).elf.find("libm.so.6"),
            std::string::npos);
}

TEST_P(Images, LeaveSignalHandlersAlone) {
  struct sigaction before {
  }, after{};
  sigaction(SIGINT, nullptr, &before);
  Build(Target());
  sigaction(SIGINT, nullptr, &after);
  EXPECT_EQ(before.sa_handler, after.sa_handler);
}

TEST_P(Images, StopAtAnInterrupt) {
  InterruptScope scope([] { return true; });
  EXPECT_THROW(Build(Target()), Interrupted);
}

INSTANTIATE_TEST_SUITE_P(, Images, Backends());

TEST(BuildImage, RefusesNamesThatAreNoSymbols) {
  Entry entry{"f", Increments(1), Convention::kPacked};
  EXPECT_THAT(ErrorOf([&] {
                BuildImage({entry, entry}, target::Host());
              }),
              HasSubstr("two functions are named \"f\""));
  entry.name = "f(); g";
  EXPECT_THAT(ErrorOf([&] { BuildImage({entry}, target::Host()); }),
              HasSubstr("cannot name a function"));
}

TEST(BuildImage, ExplainsAMissingOrFailingCompiler) {
  auto error_with = [](const char* compiler) {
    Setting setting("CC", compiler);
    return ErrorOf([] { Build(target::Parse("c")); });
  };
  EXPECT_THAT(error_with("no-such-compiler"),
              HasSubstr("cannot run the C compiler \"no-such-compiler\""));
  EXPECT_THAT(error_with("cc --no-such-option"), HasSubstr("no-such-option"));
}

TEST(BuildImage, AnInterruptEndsACompilerThatNeverFinishes) {
  Setting setting("CC", "tail -f /dev/null --");
  InterruptScope scope([polls = 0]() mutable { return ++polls > 8; });
  EXPECT_THROW(Build(target::Parse("c")), Interrupted);
}

TEST(BuildImage, ExplainsAMissingTemporaryFolder) {
  Setting setting("TMPDIR", "/no/such/folder");
  EXPECT_THAT(ErrorOf([] { Build(target::Host()); }), HasSubstr("Set TMPDIR"));
}

}  // namespace
}  // namespace tvm::codegen
