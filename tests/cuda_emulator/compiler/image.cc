#include "cuda_emulator/compiler/image.h"

#include <elf.h>

#include <charconv>
#include <cstring>
#include <string_view>

#include "cuda_emulator/failure.h"

namespace cuda_emulator {
namespace {

constexpr std::string_view kMarker = "\n// cuda_emulator ";

/// An image comes without its size, so the padding of a cubin's ELF header says where to look.
constexpr size_t kOffsetField = EI_NIDENT - sizeof(uint32_t);

/// In hexadecimal, or else a test that searches the PTX for an instruction could find it here.
std::string Comment(const Program& program) {
  std::string text = Join(kMarker, program.arch, ' ');
  for (unsigned char byte : program.source) {
    text += "0123456789abcdef"[byte / 16];
    text += "0123456789abcdef"[byte % 16];
  }
  return text + '\n';
}

Program ReadComment(std::string_view text) {
  const size_t start = text.rfind(kMarker);
  Require(start != text.npos, CUDA_ERROR_INVALID_IMAGE, "it was not made by NVRTC's stand-in");
  const char* end = text.data() + text.size();
  Program program;
  const char* next = std::from_chars(text.data() + start + kMarker.size(), end, program.arch).ptr;
  for (++next; end - next > 2; next += 2) {
    unsigned char byte = 0;
    std::from_chars(next, next + 2, byte, 16);
    program.source += static_cast<char>(byte);
  }
  return program;
}

}  // namespace

std::string CubinWith(const Program& program, std::string cubin) {
  if (cubin.empty()) cubin = ELFMAG + std::string(EI_NIDENT - SELFMAG, '\0');
  const auto offset = static_cast<uint32_t>(cubin.size());
  std::memcpy(&cubin[kOffsetField], &offset, sizeof(offset));
  return cubin + Comment(program) + '\0';
}

std::string PtxWith(const Program& program, const std::string& ptx) {
  return ptx.substr(0, ptx.find('\0')) + Comment(program) + '\0';
}

Program ReadImage(const char* image, int arch) {
  if (std::strncmp(image, ELFMAG, SELFMAG) != 0) {
    Program program = ReadComment(image);
    Require(program.arch <= arch, CUDA_ERROR_INVALID_PTX, "PTX for sm_", program.arch,
            " cannot run on sm_", arch);
    return program;
  }
  uint32_t offset = 0;
  std::memcpy(&offset, image + kOffsetField, sizeof(offset));
  Program program = ReadComment(image + offset);
  Require(program.arch <= arch && program.arch / 10 == arch / 10, CUDA_ERROR_NO_BINARY_FOR_GPU,
          "a cubin for sm_", program.arch, " cannot run on sm_", arch);
  return program;
}

}  // namespace cuda_emulator
