#pragma once

namespace tvm::codegen {

/// What every module starts as: a function for each member of abi::Services, which does without the
/// runtime if the library's pointer to that table is null. Without it there is no GPU, and no
/// function outside the library.
inline constexpr auto kLlvmPrelude = R"(
%Services = type { ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr }

@__tvm_services = weak global ptr null
@llvm.used = appending global [1 x ptr] [ptr @__tvm_services], section "llvm.metadata"

declare ptr @aligned_alloc(i64, i64)
declare void @free(ptr)

define internal i32 @tvm_parallel_launch(ptr %task, ptr %closure, i64 %count) nounwind {
entry:
  %services = load ptr, ptr @__tvm_services
  %alone = icmp eq ptr %services, null
  %few = icmp slt i64 %count, 1
  %serial = or i1 %alone, %few
  br i1 %serial, label %test, label %hosted
hosted:
  %member = getelementptr %Services, ptr %services, i32 0, i32 0
  %service = load ptr, ptr %member
  %result = call i32 %service(ptr %task, ptr %closure, i64 %count)
  ret i32 %result
test:
  %index = phi i64 [0, %entry], [%next, %run]
  %more = icmp slt i64 %index, %count
  br i1 %more, label %run, label %exit
run:
  %status = call i32 %task(i64 %index, ptr %closure)
  %next = add i64 %index, 1
  %good = icmp eq i32 %status, 0
  br i1 %good, label %test, label %exit
exit:
  %outcome = phi i32 [0, %test], [-1, %run]
  ret i32 %outcome
}

define internal noalias align 64 ptr @tvm_allocate_workspace(i64 %bytes) nounwind {
  %services = load ptr, ptr @__tvm_services
  %alone = icmp eq ptr %services, null
  br i1 %alone, label %own, label %hosted
hosted:
  %member = getelementptr %Services, ptr %services, i32 0, i32 1
  %service = load ptr, ptr %member
  %memory = call ptr %service(i64 %bytes)
  ret ptr %memory
own:
  %last = or i64 %bytes, 63
  %rounded = add i64 %last, 1
  %block = call ptr @aligned_alloc(i64 64, i64 %rounded)
  ret ptr %block
}

define internal void @tvm_free_workspace(ptr %memory) nounwind {
  %services = load ptr, ptr @__tvm_services
  %alone = icmp eq ptr %services, null
  br i1 %alone, label %own, label %hosted
hosted:
  %member = getelementptr %Services, ptr %services, i32 0, i32 2
  %service = load ptr, ptr %member
  call void %service(ptr %memory)
  ret void
own:
  call void @free(ptr %memory)
  ret void
}

define internal i32 @tvm_launch_kernel(i64 %kernel, ptr %values) nounwind {
  %services = load ptr, ptr @__tvm_services
  %alone = icmp eq ptr %services, null
  br i1 %alone, label %failed, label %hosted
hosted:
  %member = getelementptr %Services, ptr %services, i32 0, i32 4
  %service = load ptr, ptr %member
  %status = call i32 %service(i64 %kernel, ptr %values)
  ret i32 %status
failed:
  ret i32 -1
}

define internal ptr @tvm_allocate_device_workspace(i64 %bytes) nounwind {
  %services = load ptr, ptr @__tvm_services
  %alone = icmp eq ptr %services, null
  br i1 %alone, label %failed, label %hosted
hosted:
  %member = getelementptr %Services, ptr %services, i32 0, i32 5
  %service = load ptr, ptr %member
  %memory = call ptr %service(i64 %bytes)
  ret ptr %memory
failed:
  ret ptr null
}

define internal void @tvm_free_device_workspace(ptr %memory) nounwind {
  %services = load ptr, ptr @__tvm_services
  %member = getelementptr %Services, ptr %services, i32 0, i32 6
  %service = load ptr, ptr %member
  call void %service(ptr %memory)
  ret void
}

define internal i32 @tvm_call_packed(ptr %name, ptr %arguments, i32 %count, ptr %result) nounwind {
  %services = load ptr, ptr @__tvm_services
  %alone = icmp eq ptr %services, null
  br i1 %alone, label %failed, label %hosted
hosted:
  %member = getelementptr %Services, ptr %services, i32 0, i32 7
  %service = load ptr, ptr %member
  %status = call i32 %service(ptr %name, ptr %arguments, i32 %count, ptr %result)
  ret i32 %status
failed:
  ret i32 -1
}

define internal ptr @tvm_find_function(ptr %name) nounwind {
  %services = load ptr, ptr @__tvm_services
  %alone = icmp eq ptr %services, null
  br i1 %alone, label %failed, label %hosted
hosted:
  %member = getelementptr %Services, ptr %services, i32 0, i32 8
  %service = load ptr, ptr %member
  %address = call ptr %service(ptr %name)
  ret ptr %address
failed:
  ret ptr null
}

define internal void @tvm_raise_error(i32 %kind, ptr %message, ptr %values, i32 %count) cold nounwind {
  %services = load ptr, ptr @__tvm_services
  %alone = icmp eq ptr %services, null
  br i1 %alone, label %exit, label %hosted
hosted:
  %member = getelementptr %Services, ptr %services, i32 0, i32 3
  %service = load ptr, ptr %member
  %status = call i32 %service(i32 %kind, ptr %message, ptr %values, i32 %count)
  br label %exit
exit:
  ret void
}
)";

}  // namespace tvm::codegen
