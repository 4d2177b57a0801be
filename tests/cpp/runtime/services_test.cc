#include "runtime/services.h"

#include <atomic>
#include <bit>

#include "runtime/fixtures.h"

namespace tvm::runtime {
namespace {

const abi::Services& kServices = RuntimeServices();

/// Runs a body as if it were generated code.
template <typename Body>
void Generated(Body body) {
  CallGenerated([](void* handle, const abi::Any*, int32_t,
                   abi::Any*) { return (*static_cast<Body*>(handle))(); },
                {}, &body);
}

template <typename Body>
int Launch(int64_t count, Body body) {
  return kServices.parallel_launch(
      [](int64_t index, void* closure) { return (*static_cast<Body*>(closure))(index); }, &body,
      count);
}

int Raise(const char* message, std::vector<int64_t> values = {}) {
  return kServices.raise_error(static_cast<int32_t>(ErrorKind::kInvalidInput), message,
                               values.data(), static_cast<int32_t>(values.size()));
}

TEST(Services, MessagesTakeValues) {
  const NDArray tensor = NDArray::Empty({2, 3}, DataType::Int(8));
  const std::string message = abi::EscapeMessage("node {} {shape}") + ": {} {dtype} {shape} {}";
  const std::vector<int64_t> values{-5, std::bit_cast<uint32_t>(tensor->dtype),
                                    reinterpret_cast<int64_t>(tensor.operator->())};
  EXPECT_THAT([&] { Generated([&] { return Raise(message.c_str(), values); }); },
              FailsWith("node {} {shape}: -5 int8 [2, 3] {}"));
}

TEST(Services, LowestTasksErrorReachesTheCaller) {
  const auto task = [](int64_t index) { return index < 37 ? 0 : Raise("task {}.", {index}); };
  for (int run = 0; run < 200; ++run) {
    ASSERT_THAT([&] { Generated([&] { return Launch(80, task); }); }, FailsWith("task 37."));
  }
}

TEST(Services, CodeMayCarryOnAfterAnError) {
  std::atomic<int> finished = 0;
  const auto body = [&] {
    Raise("first");
    return Launch(10, [&](int64_t /*index*/) {
      Raise("second");
      ++finished;
      return 0;
    });
  };
  EXPECT_THAT([&] { Generated(body); }, FailsWith("first"));
  EXPECT_EQ(finished, 10);
  EXPECT_NO_THROW(Generated([] { return Launch(10, [](int64_t /*index*/) { return 0; }); }));
}

TEST(Services, WorkspacesAreAlignedSeparateAndReused) {
  void* first = kServices.allocate_workspace(100);
  void* second = kServices.allocate_workspace(0);
  EXPECT_NE(first, second);
  EXPECT_EQ((reinterpret_cast<uintptr_t>(first) | reinterpret_cast<uintptr_t>(second)) % 64, 0U);
  kServices.free_workspace(first);
  EXPECT_EQ(kServices.allocate_workspace(50), first);
  kServices.free_workspace(first);
  kServices.free_workspace(second);
}

TEST(Services, FailingCodeGivesBackItsWorkspace) {
  void* held = nullptr;
  const auto body = [&] {
    held = kServices.allocate_workspace(100);
    return kServices.allocate_workspace(int64_t{1} << 60) == nullptr ? -1 : 0;
  };
  EXPECT_THAT([&] { Generated(body); }, FailsWith("out of memory"));
  EXPECT_EQ(kServices.allocate_workspace(100), held);
  kServices.free_workspace(held);
}

}  // namespace
}  // namespace tvm::runtime
