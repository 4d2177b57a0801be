#include "cuda_emulator/device/block.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "cuda_emulator/device/shared_memory.h"
#include "cuda_emulator/settings.h"

namespace cuda_emulator {

extern "C" {
Index3 cuda_emulator_thread_index, cuda_emulator_block_index;
Index3 cuda_emulator_block_size, cuda_emulator_grid_size;
}

Block* running_block = nullptr;

namespace {

uint64_t Volume(Index3 size) { return uint64_t{size.x} * size.y * size.z; }

Index3 Unflatten(uint64_t number, Index3 size) {
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

}  // namespace

void RunKernel(const Launch& launch) {
  cuda_emulator_block_size = launch.threads;
  cuda_emulator_grid_size = launch.blocks;
  std::vector<uint64_t> order(Volume(launch.blocks));
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::minstd_rand(settings.seed + 1));
  Block block(launch);
  for (uint64_t number : order) block.Run(Unflatten(number, launch.blocks));
}

Block::Block(const Launch& launch)
    : launch_(launch),
      threads_(Volume(launch.threads)),
      warps_((threads_.size() + kWarpLanes - 1) / kWarpLanes),
      random_(settings.seed + 1) {
  for (const std::string& bytes : launch.arguments) {
    arguments_.push_back(const_cast<char*>(bytes.data()));
  }
  for (int number = 0; Thread & thread : threads_) {
    thread.number = number++;
    thread.index = Unflatten(thread.number, launch.threads);
  }
}

void Block::Run(Index3 index) {
  running_block = this;
  cuda_emulator_block_index = index;
  shared_memory.Reset(launch_.dynamic_shared_bytes, launch_.shared_limit);
  for (Thread& thread : threads_) {
    thread.fiber = Fiber(thread.number, Start);
    thread.copies.clear();
  }
  do {
    for (Thread& thread : threads_) ready_.push_back(&thread);
    std::shuffle(ready_.begin(), ready_.end(), random_);
    RunReadyThreads();
    for (Warp& warp : warps_) warp.traffic.Settle();
  } while (ReleaseBarrier());
}

void Block::Start() {
  running_block->launch_.entry->run(running_block->arguments_.data());
  running_block->Wait(Thread::State::kExited);
}

void Block::RunReadyThreads() {
  while (!ready_.empty()) {
    thread_ = ready_.back();
    ready_.pop_back();
    thread_->state = Thread::State::kReady;
    cuda_emulator_thread_index = thread_->index;
    scheduler_.SwitchTo(thread_->fiber);
    if (fault_) throw Failure{*fault_};
  }
}

bool Block::ReleaseBarrier() {
  for (const Thread& thread : threads_) {
    if (thread.state != Thread::State::kAtCollective) continue;
    throw Failure{CUDA_ERROR_LAUNCH_FAILED,
                  Describe(thread) + " is deadlocked at a collective that other lanes never reach"};
  }
  const auto waiter = std::find_if(threads_.begin(), threads_.end(), [](const Thread& thread) {
    return thread.state == Thread::State::kAtBarrier;
  });
  if (waiter == threads_.end()) return false;
  for (const Thread& other : threads_) {
    const bool exited = other.state == Thread::State::kExited;
    if (!exited && other.site == waiter->site) continue;
    throw Failure{CUDA_ERROR_LAUNCH_FAILED,
                  Join(Describe(*waiter), " waits at a divergent barrier: thread ", other.number,
                       exited ? " has exited" : " waits at another")};
  }
  shared_memory.PassBarrier();
  return true;
}

void Block::Wait(Thread::State state) {
  thread_->state = state;
  thread_->fiber.SwitchTo(scheduler_);
}

uint32_t Block::lanes() const {
  const size_t count = threads_.size() - (thread_->number - thread_->lane());
  return count >= kWarpLanes ? ~0u : (1u << count) - 1;
}

bool Block::IsInModule(const void* address) const {
  return address >= launch_.entry->module_begin && address < launch_.entry->module_end;
}

[[gnu::noinline]] uint64_t Block::Site() const {
  struct Frame {
    const Frame* caller;
    const void* return_address;
  };
  constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
  uint64_t site = 0;
  for (auto* frame = static_cast<const Frame*>(__builtin_frame_address(0)); frame != nullptr;
       frame = frame->caller) {
    if (!IsInModule(frame->return_address)) continue;
    site = (site + reinterpret_cast<uintptr_t>(frame->return_address)) * kMixer;
  }
  return site;
}

void Block::Barrier() {
  thread_->site = Site();
  Wait(Thread::State::kAtBarrier);
}

std::span<Thread> Block::Gather(uint32_t lanes, Registers& registers) {
  Warp& warp = warps_[thread_->number / kWarpLanes];
  thread_->site = Site();
  thread_->registers = &registers;
  warp.waiting_lanes |= 1u << thread_->lane();
  if ((warp.waiting_lanes & lanes) != lanes) {
    Wait(Thread::State::kAtCollective);
    return {};
  }
  warp.waiting_lanes &= ~lanes;
  if (lanes == this->lanes()) warp.traffic.Settle();

  const std::span<Thread> threads(thread_ - thread_->lane(), std::popcount(this->lanes()));
  for (Thread& other : threads) {
    if (&other == thread_ || !(lanes >> other.lane() & 1)) continue;
    if (other.site != thread_->site) {
      Fault(CUDA_ERROR_LAUNCH_FAILED, "waits at a divergent collective: thread ", other.number,
            " waits at another");
    }
    ready_.push_back(&other);
  }
  return threads;
}

void Block::Abort(CUresult code, const std::string& what) {
  fault_ = {code, Describe(*thread_) + ' ' + what};
  Wait(Thread::State::kExited);
  __builtin_unreachable();
}

std::string Block::Describe(const Thread& thread) const {
  const Index3 block = cuda_emulator_block_index;
  return Join("in ", launch_.name, ", thread ", thread.number, " of block (", block.x, ", ",
              block.y, ", ", block.z, ')');
}

extern "C" void cuda_emulator_barrier() { running_block->Barrier(); }

}  // namespace cuda_emulator
