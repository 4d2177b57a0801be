#include "npz.h"

#include <zip.h>

#include <deque>
#include <filesystem>
#include <memory>

#include "npy.h"
#include "support/error.h"

namespace tvm::rtvm {
namespace {

using runtime::NDArray;
using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

constexpr std::string_view kSuffix = ".npy";

Error Failure(zip_t* archive) { return InvalidInput(zip_strerror(archive), "."); }

Archive Open(const std::string& path, int flags) {
  // An archive needs seeking, and is written by renaming over the path.
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  if (exists(status) && !is_regular_file(status)) throw InvalidInput("it is not a regular file.");
  int code = 0;
  Archive archive(zip_open(path.c_str(), flags, &code), zip_discard);
  if (archive != nullptr) return archive;
  if (code == ZIP_ER_NOZIP) throw InvalidInput("it is not an .npz file, or its end is missing.");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  throw InvalidInput(reason, ".");
}

NDArray ReadMember(zip_t* archive, const zip_stat_t& member, DataType wanted) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive, member.index, 0), zip_fclose);
  if (file == nullptr) throw Failure(archive);
  const auto read_some = [&](void* buffer, uint64_t size) {
    const zip_int64_t count = zip_fread(file.get(), buffer, size);
    if (count < 0) throw InvalidInput("it is damaged: ", zip_file_strerror(file.get()), ".");
    return static_cast<uint64_t>(count);
  };
  const auto read = [&](void* buffer, uint64_t size) {
    for (uint64_t done = 0; done < size;) {
      const uint64_t count = read_some(static_cast<char*>(buffer) + done, size - done);
      if (count == 0) throw InvalidInput("it is shorter than the archive says.");
      done += count;
    }
  };
  NDArray tensor = ReadNpy(read, member.size, wanted);
  // libzip compares the checksum only when it meets the end.
  char extra = 0;
  if (read_some(&extra, 1) != 0) throw InvalidInput("it is longer than the archive says.");
  return tensor;
}

void AddMember(zip_t* archive, const std::string& name, std::string& header,
               const NDArray& tensor) {
  const zip_buffer_fragment_t parts[] = {
      {reinterpret_cast<zip_uint8_t*>(header.data()), header.size()},
      {static_cast<zip_uint8_t*>(tensor->data), tensor.ByteSize()}};
  zip_source_t* source = zip_source_buffer_fragment(archive, parts, std::size(parts), 0);
  if (source == nullptr) throw Failure(archive);
  const zip_int64_t index =
      zip_file_add(archive, Text(name, kSuffix).c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) zip_source_free(source);
  if (index < 0 || zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) != 0) {
    throw InvalidInput("array \"", name, "\": ", zip_strerror(archive), ".");
  }
}

}  // namespace

runtime::Params ReadNpz(const std::string& path,
                        const std::function<DataType(const std::string&)>& type_of) {
  std::string subject = path;
  try {
    const Archive archive = Open(path, ZIP_RDONLY);
    runtime::Params arrays;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
      zip_stat_t member;
      if (zip_stat_index(archive.get(), index, 0, &member) != 0) throw Failure(archive.get());
      std::string name = member.name;
      if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
      subject = Text("the array \"", name, "\" of ", path);
      arrays.emplace_back(name, ReadMember(archive.get(), member, type_of(name)));
      subject = path;
    }
    return arrays;
  } catch (const Error& error) {
    throw Error(error.kind(), Text("cannot read ", subject, ": ", error.what()));
  }
}

void WriteNpz(const std::string& path, const runtime::Params& arrays) {
  try {
    if (arrays.empty()) throw InvalidInput("there is no array to put in it.");
    std::deque<std::string> headers;  // libzip reads them as it closes the archive.
    Archive archive = Open(path, ZIP_CREATE | ZIP_TRUNCATE);
    for (const auto& [name, tensor] : arrays) {
      AddMember(archive.get(), name, headers.emplace_back(NpyHeader(tensor)), tensor);
    }
    if (zip_close(archive.get()) != 0) throw Failure(archive.get());
    static_cast<void>(archive.release());
  } catch (const Error& error) {
    throw Error(error.kind(), Text("cannot write ", path, ": ", error.what()));
  }
}

}  // namespace tvm::rtvm
