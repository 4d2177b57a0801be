#include <cstdlib>

#include "codegen/backend_test.h"
#include "runtime/services.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using ::testing::ElementsAre;
namespace abi = runtime::abi;

/// What the counting services have seen.
struct Counts {
  int allowed = 0;  ///< Allocations after this many fail.
  int allocated = 0;
  int freed = 0;
} counts;

const abi::Services kCountingServices = {
    .parallel_launch =
        [](abi::Task task, void* closure, int64_t count) {
          int status = 0;
          while (count > 0) status |= task(--count, closure);
          return status;
        },
    .allocate_workspace = [](int64_t bytes) -> void* {
      if (counts.allocated == counts.allowed) return nullptr;
      ++counts.allocated;
      return std::aligned_alloc(64, (bytes | 63) + 1);
    },
    .free_workspace =
        [](void* memory) {
          ++counts.freed;
          std::free(memory);
        },
    .raise_error = [](int32_t, const char*, const int64_t*, int32_t) { return -1; }};

/// Fills y with n + i through one large buffer, and a symbolic one in each task. Task `bad` fails.
PrimFunc Staged() {
  Var n = Var::Size("n", 1);
  Var bad("bad");
  Buffer y("y", kIndexType, {3});
  Builder code;
  Buffer large = code.Allocate("large", kIndexType, {1 << 22});
  code.Serial("j", n, [&](const Expr& j) { code.Store(large, {j}, j + 1); });
  code.Parallel("i", 3, [&](const Expr& i) {
    Buffer own = code.Allocate("own", kIndexType, {n});
    code.Serial("j", n, [&](const Expr& j) { code.Store(own, {j}, large({j}) + i); });
    code.Assert(NotEqual(i, bad), "bad task");
    code.Store(y, {i}, own({n - 1}));
  });
  return PrimFuncNode{{n, bad, y}, code.Finish()};
}

class Workspace : public BackendTest {
 protected:
  int Call(const abi::Services* services, int64_t bad) {
    *static_cast<const abi::Services**>(library_->Symbol(std::string(abi::kServicesSymbol))) =
        services;
    int64_t slots[] = {100, bad, reinterpret_cast<int64_t>(result_.data())};
    return reinterpret_cast<int (*)(const int64_t*)>(library_->Symbol("staged"))(slots);
  }

  std::unique_ptr<runtime::Library> library_ =
      testing::Load(BuildImage({{"staged", Staged(), Convention::kSlots}}, Target()), Target());
  std::vector<int64_t> result_ = {0, 0, 0};
};

TEST_P(Workspace, IsFreedOnEveryPath) {
  counts = {.allowed = 100};
  EXPECT_EQ(Call(&kCountingServices, -1), 0);
  EXPECT_THAT(result_, ElementsAre(100, 101, 102));
  EXPECT_EQ(Call(&kCountingServices, 1), -1);
  EXPECT_GE(counts.allocated, 4);
  EXPECT_EQ(counts.freed, counts.allocated);
  for (int allowed : {0, 1}) {
    counts = {.allowed = allowed};
    EXPECT_EQ(Call(&kCountingServices, -1), -1);
    EXPECT_EQ(counts.freed, allowed);
  }
}

TEST_P(Workspace, ComesFromMallocWithoutTheRuntime) {
  EXPECT_EQ(Call(nullptr, -1), 0);
  EXPECT_THAT(result_, ElementsAre(100, 101, 102));
  EXPECT_EQ(Call(nullptr, 2), -1);
}

TEST_P(Workspace, RefusesASizeThatOverflows) {
  Var n = Var::Size("n", 1);
  Buffer y("y", kFloat32, {1});
  Builder code;
  Buffer square = code.Allocate("square", kFloat32, {n, n});
  code.Store(square, {0, n - 1}, y({0}));
  code.Store(y, {0}, square({0, n - 1}));
  testing::Compiled compiled({PrimFuncNode{{n, y}, code.Finish()}}, Target());
  std::vector<float> value(1);
  EXPECT_THROW(compiled.Run(0, {int64_t{1} << 32, Array(value)}), Error);
}

INSTANTIATE_TEST_SUITE_P(, Workspace, Backends());

}  // namespace
}  // namespace tvm::codegen
