#include "target/gpus.h"

namespace tvm::target {

const std::vector<GpuArchitecture>& CudaArchitectures() {
  static const std::vector<GpuArchitecture> table{
      {"sm_75", 64, 40, 32},    {"sm_70", 96, 80, 32},    {"sm_80", 163, 108, 32},
      {"sm_86", 99, 82, 32},    {"sm_87", 163, 16, 32},   {"sm_89", 99, 128, 32},
      {"sm_90", 227, 132, 32},  {"sm_90a", 227, 132, 32}, {"sm_100", 227, 148, 32},
      {"sm_103", 227, 148, 32}, {"sm_120", 99, 170, 32},  {"sm_121", 99, 48, 32},
  };
  return table;
}

const std::vector<GpuArchitecture>& RocmArchitectures() {
  static const std::vector<GpuArchitecture> table{
      {"gfx90a", 64, 104, 64}, {"gfx906", 64, 60, 64},  {"gfx908", 64, 120, 64},
      {"gfx942", 64, 304, 64}, {"gfx1030", 64, 80, 32}, {"gfx1100", 64, 96, 32},
      {"gfx1101", 64, 60, 32}, {"gfx1102", 64, 32, 32}, {"gfx1151", 64, 40, 32},
      {"gfx1200", 64, 32, 32}, {"gfx1201", 64, 64, 32},
  };
  return table;
}

const std::vector<std::pair<std::string, std::string>>& KnownTags() {
  static const std::vector<std::pair<std::string, std::string>> table{
      {"amd/mi210", "rocm -mcpu=gfx90a -multi_processor_count=104"},
      {"amd/mi300x", "rocm -mcpu=gfx942 -multi_processor_count=304"},
      {"amd/radeon-rx-7900-xtx", "rocm -mcpu=gfx1100 -multi_processor_count=96"},
      {"nvidia/geforce-rtx-2080-ti", "cuda -arch=sm_75 -multi_processor_count=68"},
      {"nvidia/geforce-rtx-3070", "cuda -arch=sm_86 -multi_processor_count=46"},
      {"nvidia/geforce-rtx-3080", "cuda -arch=sm_86 -multi_processor_count=68"},
      {"nvidia/geforce-rtx-3090", "cuda -arch=sm_86 -multi_processor_count=82"},
      {"nvidia/geforce-rtx-3090-ti", "cuda -arch=sm_86 -multi_processor_count=84"},
      {"nvidia/geforce-rtx-4090", "cuda -arch=sm_89 -multi_processor_count=128"},
      {"nvidia/geforce-rtx-5090", "cuda -arch=sm_120 -multi_processor_count=170"},
      {"nvidia/nvidia-a10", "cuda -arch=sm_86 -multi_processor_count=72"},
      {"nvidia/nvidia-a100", "cuda -arch=sm_80 -multi_processor_count=108"},
      {"nvidia/nvidia-b200", "cuda -arch=sm_100 -multi_processor_count=148"},
      {"nvidia/nvidia-h100", "cuda -arch=sm_90 -multi_processor_count=132"},
      {"nvidia/nvidia-h200", "cuda -arch=sm_90 -multi_processor_count=132"},
      {"nvidia/nvidia-l4", "cuda -arch=sm_89 -multi_processor_count=58"},
      {"nvidia/nvidia-l40s", "cuda -arch=sm_89 -multi_processor_count=142"},
      {"nvidia/nvidia-t4", "cuda -arch=sm_75 -multi_processor_count=40"},
      {"nvidia/nvidia-v100", "cuda -arch=sm_70 -multi_processor_count=80"},
  };
  return table;
}

}  // namespace tvm::target
