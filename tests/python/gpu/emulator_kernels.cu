// Hand-written kernels for test_emulator_kernels.py. Most take a number that picks a pattern of
// accesses, or a mistake to make.

struct __align__(8) Bytes8 { unsigned words[2]; };
struct __align__(16) Bytes16 { unsigned words[4]; };

__device__ unsigned Shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Threads.

extern "C" __global__ void arrivals(int* order, int* count) {
  order[atomicExch(count, *count + 1)] = blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void warp_sums(double* values, long long first_lane) {
  if (threadIdx.x % 32 < first_lane) return;
  double sum = values[threadIdx.x];
  for (int mask = 16; mask > 0; mask /= 2) sum += __shfl_xor_sync(~0u, sum, mask);
  values[threadIdx.x] = sum;
}

__device__ int Swap(int value) { return __shfl_xor_sync(~0u, value, 1); }

extern "C" __global__ void diverge(int* values, long long how) {
  const bool odd = threadIdx.x % 2;
  if (how == 0 && odd) __syncthreads();
  if (how == 1 && odd) __syncthreads();
  if (how == 1 && !odd) __syncthreads();
  if (how == 2) values[threadIdx.x] = odd ? Swap(1) : Swap(2);
}

// Memory.

extern "C" __global__ void reverse_twice(int* values, long long missing_barrier, long long shift) {
  __shared__ int staged[64];
  int value = values[threadIdx.x];
  for (int round = 0; round < 2; ++round) {
    staged[threadIdx.x] = value + 1;
    if (missing_barrier != 1 + 2 * round) __syncthreads();
    value = staged[blockDim.x - 1 - threadIdx.x + shift];
    if (missing_barrier != 2) __syncthreads();
  }
  values[threadIdx.x] = value;
}

extern "C" __global__ void write_one_word(int* values) {
  __shared__ int word[1];
  word[0] = values[threadIdx.x];
}

extern "C" __global__ void gather(float* out, const float* in, long long stride, long long offset) {
  out[threadIdx.x] = fmaf(in[threadIdx.x * stride + offset], 2, 1);
}

extern "C" __global__ void copy_vectors(Bytes16* out, const char* in, long long offset) {
  out[threadIdx.x] = ((const Bytes16*)(in + offset))[threadIdx.x];
}

template <typename T>
__device__ void StoreStrided(long long stride) {
  extern __shared__ __align__(16) char bytes[];
  const T zero{};
  ((T*)bytes)[threadIdx.x * stride] = zero;
}

extern "C" __global__ void store_strided(int*, long long width, long long stride) {
  if (width == 2) StoreStrided<short>(stride);
  if (width == 4) StoreStrided<int>(stride);
  if (width == 8) StoreStrided<Bytes8>(stride);
  if (width == 16) StoreStrided<Bytes16>(stride);
}

// Asynchronous copies.

__device__ void StartCopy(Bytes16* to, const Bytes16* from, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :: "r"(Shared(to)), "l"(from), "r"(bytes) : "memory");
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// Two groups start, and the wait covers only the first.
extern "C" __global__ void copy_async(Bytes16* values, long long bytes, long long group,
                                      long long barrier) {
  __shared__ Bytes16 staged[2][32];
  StartCopy(&staged[0][threadIdx.x], &values[threadIdx.x], bytes);
  StartCopy(&staged[1][threadIdx.x], &values[threadIdx.x], bytes);
  __syncthreads();
  asm volatile("cp.async.wait_group %0;" :: "n"(1) : "memory");
  if (barrier) __syncthreads();
  values[threadIdx.x] = staged[group][31 - threadIdx.x];
}

// Tensor cores. Registers come from and go to memory as they are, lane after lane.

extern "C" __global__ void load_matrices(unsigned* out, const Bytes16* rows, long long pitch,
                                         long long transposed) {
  extern __shared__ Bytes16 staged[];
  staged[threadIdx.x * pitch] = rows[threadIdx.x];
  __syncthreads();
  unsigned* d = out + 4 * threadIdx.x;
  const unsigned row = Shared(&staged[threadIdx.x * pitch]);
  if (transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(d[0]), "=r"(d[1]), "=r"(d[2]), "=r"(d[3]) : "r"(row) : "memory");
  } else {
    // The text, and not the list of operands, decides the order.
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%3, %2, %1, %0}, [%4];"
                 : "=r"(d[3]), "=r"(d[2]), "=r"(d[1]), "=r"(d[0]) : "r"(row) : "memory");
  }
}

extern "C" __global__ void multiply(float* d, const unsigned* a, const unsigned* b, long long type) {
  d += 4 * threadIdx.x, a += 4 * threadIdx.x, b += 2 * threadIdx.x;
  if (type == 0) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  } else if (type == 1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  } else {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  }
}

extern "C" __global__ void widen(float* out, const unsigned short* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(out[i]) : "h"(in[i]));
}

extern "C" __global__ void narrow(unsigned short* out, const float* in, long long type) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (type == 0) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(out[i]) : "f"(in[i]));
  if (type == 1) asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(out[i]) : "f"(in[i]));
}

extern "C" __global__ void round_to_tf32(unsigned* out, const float* in) {
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(out[threadIdx.x]) : "f"(in[threadIdx.x]));
}
