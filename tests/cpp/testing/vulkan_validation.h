#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

// A test program that includes this runs Vulkan under the validation layers, and a message from
// them fails the test that caused it. The layers only print, so they are told to print to a file.

namespace tvm::testing {

class VulkanValidation : public ::testing::EmptyTestEventListener {
 public:
  VulkanValidation() {
    const std::string settings = NewFile();
    std::ofstream(settings) << "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n"
                            << "khronos_validation.log_filename = " << log_ << "\n"
                            << "khronos_validation.report_flags = error,warn,perf\n"
                            << "khronos_validation.duplicate_message_limit = 0\n"
                            << "khronos_validation.enables = "
                               "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT\n";
    setenv("VK_LAYER_SETTINGS_PATH", settings.c_str(), 1);
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 1);
    ::testing::UnitTest::GetInstance()->listeners().Append(this);
  }

  /// Those since the last call.
  std::string TakeMessages() const {
    std::ifstream file(log_);
    std::string messages(std::istreambuf_iterator<char>(file), {});
    EXPECT_EQ(truncate(log_.c_str(), 0), 0);
    // The layers go on writing where they left off, which leaves a hole.
    std::erase(messages, '\0');
    return messages;
  }

  void OnTestEnd(const ::testing::TestInfo&) override {
    const std::string messages = TakeMessages();
    if (!messages.empty()) ADD_FAILURE() << "Vulkan's validation layers said:\n" << messages;
  }

 private:
  /// It vanishes with the process.
  static std::string NewFile() {
    return "/proc/self/fd/" + std::to_string(memfd_create("vulkan-validation", 0));
  }

  const std::string log_ = NewFile();
};

/// GoogleTest owns it.
inline VulkanValidation* const vulkan_validation = new VulkanValidation;

}  // namespace tvm::testing
