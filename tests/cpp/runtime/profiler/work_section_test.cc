#include <gmock/gmock.h>

#include "runtime/library.h"
#include "runtime/model/work_table.h"
#include "runtime/record_coding.h"

// tests/data/work_v1.so makes two launches on a float32[rows, 24], with one tensor between them.

namespace tvm::runtime {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class WorkSection : public ::testing::Test {
 protected:
  void SetUp() override {
#ifndef __x86_64__
    GTEST_SKIP() << "the stored library holds x86-64 code";
#endif
    RecordDecoder<WorkFields> decode{BinaryReader(stored_->Section(kWorkSection), "work")};
    decode(version_, functions_);
  }

  /// Profiles the stored model, with the section as it now is.
  Array Profile() const {
    RecordEncoder<WorkFields> encode;
    encode(version_, functions_);
    ArtifactWriter writer(stored_->image(), stored_->manifest());
    for (const std::string_view name : {kProgramSection, kConstantsSection, kWorkSection}) {
      writer.BeginSection(std::string(name));
      writer.Append(name == kWorkSection ? encode.writer.bytes() : stored_->Section(name));
    }
    const Module machine = LibraryModule(writer.Finish()).GetFunction("__vm")(Device{kDLCPU, 0});
    return machine.GetFunction("__profile")("main", NDArray::Empty({2, 24}, DataType::Float(32)));
  }

  void ExpectRefusal() const {
    EXPECT_THAT([&] { Profile(); }, ThrowsMessage<Error>(HasSubstr("does not fit its program")));
  }

  std::shared_ptr<const Artifact> stored_ = Artifact::Open("tests/data/work_v1.so");
  uint32_t version_ = 0;
  std::vector<FunctionWork> functions_;
};

TEST_F(WorkSection, OfALaterVersionIsPassedOver) {
  EXPECT_EQ(Profile()[2].As<Array>().size(), 1);
  ++version_;
  const Array profile = Profile();
  EXPECT_EQ(profile[1].As<Array>().size(), 2);
  EXPECT_TRUE(profile[2].Is<std::monostate>());
}

TEST_F(WorkSection, WithASlotOutOfRangeIsRefused) {
  FunctionWork& work = functions_[0];
  for (Slot* slot : {&work.launches[1].operations, &work.launches[1].bytes, &work.scratch[0].offset,
                     &work.scratch[0].bytes}) {
    const Slot right = std::exchange(*slot, 1000);
    ExpectRefusal();
    *slot = right;
  }
}

TEST_F(WorkSection, WithTooFewEntriesIsRefused) {
  functions_[0].launches.pop_back();
  ExpectRefusal();
  functions_.clear();
  ExpectRefusal();
}

}  // namespace
}  // namespace tvm::runtime
