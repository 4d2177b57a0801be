#include "runtime/artifact.h"

#include "runtime/fixtures.h"
#include "support/interrupt.h"

namespace tvm::runtime {
namespace {

constexpr std::string_view kImage = "\177ELF, but never loaded";

std::shared_ptr<const Artifact> SmallArtifact() {
  ArtifactWriter writer(kImage, {{"a-triple", {"avx2"}}, {{"f", "symbol", {{"x"}, {"y", true}}}}});
  writer.BeginSection("empty");
  writer.BeginSection("weights");
  EXPECT_EQ(writer.Append("abc"), 0U);
  EXPECT_EQ(writer.Append("de", 8), 8U);
  return writer.Finish();
}

size_t FileCount(const TemporaryFolder& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

TEST(Artifact, ReadsBackWhatWasWritten) {
  const TemporaryFolder folder;
  SmallArtifact()->Save(folder / "a.so");
  const auto artifact = Artifact::Open(folder / "a.so");
  EXPECT_EQ(artifact->image(), kImage);
  EXPECT_EQ(artifact->Section("empty"), "");
  EXPECT_EQ(artifact->Section("weights"), std::string_view("abc\0\0\0\0\0de", 10));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(artifact->Section("weights").data()) % 4096, 0U);
  EXPECT_FALSE(artifact->FindSection("other"));
  const Manifest& manifest = artifact->manifest();
  EXPECT_EQ(manifest.cpu.triple, "a-triple");
  EXPECT_THAT(manifest.cpu.features, ::testing::ElementsAre("avx2"));
  EXPECT_EQ(manifest.functions.at(0).symbol, "symbol");
  EXPECT_FALSE(manifest.functions.at(0).parameters.at(0).written);
  EXPECT_TRUE(manifest.functions.at(0).parameters.at(1).written);
}

void Verify(std::string_view bytes) {
  OutputFile file;
  file.Append(bytes);
  const Artifact artifact(MappedFile(file.descriptor(), "model.so"), "model.so");
}

TEST(Artifact, EveryChangedByteIsNoticed) {
  std::string bytes(SmallArtifact()->bytes());
  Verify(bytes);
  for (size_t index = 0; index < bytes.size(); ++index) {
    bytes[index] ^= 0x10;
    ASSERT_THAT([&] { Verify(bytes); }, FailsWith("model.so")) << index;
    bytes[index] ^= 0x10;
  }
}

TEST(Artifact, EveryTruncationIsNoticed) {
  const auto artifact = SmallArtifact();
  for (size_t size = 0; size < artifact->bytes().size(); ++size) {
    ASSERT_THAT([&] { Verify(artifact->bytes().substr(0, size)); }, FailsWith("model.so")) << size;
  }
  EXPECT_THAT([] { Verify(kImage); }, FailsWith("stripped"));
}

TEST(Artifact, LaterVersionIsNamed) {
  std::string bytes(SmallArtifact()->bytes());
  bytes[bytes.size() - 16] = 2;
  EXPECT_THAT([&] { Verify(bytes); }, FailsWith("format version 2"));
}

TEST(Artifact, UnfinishedExportLeavesThePreviousFile) {
  const TemporaryFolder folder;
  const std::string path = folder.Write("a.so", "previous");
  ArtifactWriter(kImage, {}, path).Append("never finished");
  const auto artifact = SmallArtifact();
  const InterruptScope interrupt([] { return true; });
  EXPECT_THROW(artifact->Save(path), Interrupted);
  EXPECT_EQ(ReadFile(path), "previous");
  EXPECT_EQ(FileCount(folder), 1U);
}

TEST(Artifact, ExportKeepsLinksAndPermissions) {
  const TemporaryFolder folder;
  const std::string path = folder.Write("a.so", "previous");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  std::filesystem::create_symlink(path, folder / "link.so");
  ArtifactWriter(kImage, {}, folder / "link.so").Finish();
  EXPECT_EQ(Artifact::Open(path)->image(), kImage);
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms::owner_all);
}

TEST(Artifact, BadPathsAreNamed) {
  const TemporaryFolder folder;
  EXPECT_THAT([&] { Artifact::Open(folder / "absent.so"); }, FailsWith("absent.so: No such file"));
  EXPECT_THAT([&] { Artifact::Open(folder.path()); }, FailsWith("not a file"));
  EXPECT_THAT([&] { SmallArtifact()->Save(folder.path()); }, FailsWith("not a file"));
  EXPECT_THAT([&] { SmallArtifact()->Save(""); }, FailsWith("not a file"));
  EXPECT_THAT([&] { SmallArtifact()->Save(folder / "no/a.so"); }, FailsWith("no/a.so: No such"));
  EXPECT_EQ(FileCount(folder), 0U);
}

}  // namespace
}  // namespace tvm::runtime
