#pragma once

#include <cstdint>

// How a test steers the emulator and reads what it saw. README.md lists the names.

extern "C" {

/// Returns false if there is no such setting.
bool cuda_emulator_set(const char* setting, int64_t value);
/// Each returns -1 if there is no such name.
int64_t cuda_emulator_get(const char* setting);
int64_t cuda_emulator_count(const char* counter);

/// Runs all queued work, without counting as a synchronization or reporting a fault.
void cuda_emulator_drain();
}
