#include "codegen/llvm/ffi_errors.h"

#include <tvm/runtime/error.h>

namespace tvm::codegen {
namespace {

static_assert(static_cast<int>(ErrorKind::kInvalidInput) == 0);

// In %pair, 0x7D7B is "{}" and 0x7B7B is "{{". 0x5B and 0x5D are the square brackets.
constexpr auto kText = R"(
declare extern_weak void @TVMFFIErrorSetRaisedFromCStr(ptr, ptr)
declare extern_weak i32 @sprintf(ptr, ptr, ...)
declare extern_weak ptr @strstr(ptr, ptr)

@value_error = private constant [11 x i8] c"ValueError\00"
@runtime_error = private constant [13 x i8] c"RuntimeError\00"
@dtype = private constant [8 x i8] c"{dtype}\00"
@shape = private constant [8 x i8] c"{shape}\00"
@later_number = private constant [7 x i8] c", %lld\00"
@lanes = private constant [4 x i8] c"x%d\00"
@types = private constant [8 x [16 x i8]] [
  [16 x i8] c"int%d\00\00\00\00\00\00\00\00\00\00\00",
  [16 x i8] c"uint%d\00\00\00\00\00\00\00\00\00\00",
  [16 x i8] c"float%d\00\00\00\00\00\00\00\00\00",
  [16 x i8] c"handle\00\00\00\00\00\00\00\00\00\00",
  [16 x i8] c"bfloat%d\00\00\00\00\00\00\00\00",
  [16 x i8] c"complex%d\00\00\00\00\00\00\00",
  [16 x i8] c"bool\00\00\00\00\00\00\00\00\00\00\00\00",
  [16 x i8] c"%d-bit code %d\00\00"]

define hidden void @tvm_format_for_ffi(i32 %kind, ptr %message, ptr %values, i32 %count) nounwind {
start:
  ; No step writes more than the 64 bytes beyond the limit.
  %text = alloca [1088 x i8]
  %limit = getelementptr i8, ptr %text, i32 1024
  %no_value = getelementptr i64, ptr %values, i32 %count
  %number = getelementptr i8, ptr @later_number, i32 2
  %has_ffi = icmp ne ptr @TVMFFIErrorSetRaisedFromCStr, null
  br i1 %has_ffi, label %step, label %exit
step:
  %in = phi ptr [%message, %start], [%in_next, %copy], [%in_after, %shown]
  %out = phi ptr [%text, %start], [%out_next, %copy], [%out_after, %shown]
  %value = phi ptr [%values, %start], [%value, %copy], [%value_next, %shown]
  %letter = load i8, ptr %in
  %has_letter = icmp ne i8 %letter, 0
  %has_room = icmp ult ptr %out, %limit
  %goes_on = and i1 %has_letter, %has_room
  br i1 %goes_on, label %read, label %tell
read:
  %in_1 = getelementptr i8, ptr %in, i32 1
  %in_2 = getelementptr i8, ptr %in, i32 2
  %in_7 = getelementptr i8, ptr %in, i32 7
  %out_next = getelementptr i8, ptr %out, i32 1
  %pair = load i16, ptr %in, align 1
  %has_value = icmp ne ptr %value, %no_value
  br i1 %has_value, label %match, label %copy
match:
  %integer = load i64, ptr %value
  %is_number = icmp eq i16 %pair, u0x7D7B
  br i1 %is_number, label %show_number, label %match_dtype
match_dtype:
  %next_dtype = call ptr @strstr(ptr %in, ptr @dtype)
  %is_dtype = icmp eq ptr %next_dtype, %in
  br i1 %is_dtype, label %show_dtype, label %match_shape
match_shape:
  %next_shape = call ptr @strstr(ptr %in, ptr @shape)
  %is_shape = icmp eq ptr %next_shape, %in
  br i1 %is_shape, label %show_shape, label %copy
copy:
  store i8 %letter, ptr %out
  %is_escape = icmp eq i16 %pair, u0x7B7B
  %in_next = select i1 %is_escape, ptr %in_2, ptr %in_1
  br label %step
show_number:
  %digits = call i32 (ptr, ptr, ...) @sprintf(ptr %out, ptr %number, i64 %integer)
  %number_end = getelementptr i8, ptr %out, i32 %digits
  br label %shown
show_dtype:
  %dtype = trunc i64 %integer to i32
  %code = and i32 %dtype, 255
  %above_code = lshr i32 %dtype, 8
  %bits = and i32 %above_code, 255
  %lanes = lshr i32 %dtype, 16
  %is_named = icmp ult i32 %code, 7
  %row = select i1 %is_named, i32 %code, i32 7
  %type = getelementptr [16 x i8], ptr @types, i32 %row
  %letters = call i32 (ptr, ptr, ...) @sprintf(ptr %out, ptr %type, i32 %bits, i32 %code)
  %scalar_end = getelementptr i8, ptr %out, i32 %letters
  %suffix = call i32 (ptr, ptr, ...) @sprintf(ptr %scalar_end, ptr @lanes, i32 %lanes)
  %vector_end = getelementptr i8, ptr %scalar_end, i32 %suffix
  %is_scalar = icmp eq i32 %lanes, 1
  %dtype_end = select i1 %is_scalar, ptr %scalar_end, ptr %vector_end
  br label %shown
show_shape:
  %tensor = inttoptr i64 %integer to ptr
  %rank_field = getelementptr {ptr, i32, i32, i32, i32, ptr}, ptr %tensor, i32 0, i32 3
  %shape_field = getelementptr {ptr, i32, i32, i32, i32, ptr}, ptr %tensor, i32 0, i32 5
  %rank = load i32, ptr %rank_field
  %shape = load ptr, ptr %shape_field
  store i8 u0x5B, ptr %out
  br label %next_axis
next_axis:
  %axis = phi i32 [0, %show_shape], [%axis_next, %show_axis]
  %format = phi ptr [%number, %show_shape], [@later_number, %show_axis]
  %list_end = phi ptr [%out_next, %show_shape], [%axis_end, %show_axis]
  %has_axis = icmp slt i32 %axis, %rank
  %axis_fits = icmp ult ptr %list_end, %limit
  %shows_axis = and i1 %has_axis, %axis_fits
  br i1 %shows_axis, label %show_axis, label %close_shape
show_axis:
  %extent_field = getelementptr i64, ptr %shape, i32 %axis
  %extent = load i64, ptr %extent_field
  %length = call i32 (ptr, ptr, ...) @sprintf(ptr %list_end, ptr %format, i64 %extent)
  %axis_end = getelementptr i8, ptr %list_end, i32 %length
  %axis_next = add i32 %axis, 1
  br label %next_axis
close_shape:
  store i8 u0x5D, ptr %list_end
  %shape_end = getelementptr i8, ptr %list_end, i32 1
  br label %shown
shown:
  %in_after = phi ptr [%in_2, %show_number], [%in_7, %show_dtype], [%in_7, %close_shape]
  %out_after = phi ptr [%number_end, %show_number], [%dtype_end, %show_dtype],
                       [%shape_end, %close_shape]
  %value_next = getelementptr i64, ptr %value, i32 1
  br label %step
tell:
  store i8 0, ptr %out
  %is_invalid_input = icmp eq i32 %kind, 0
  %class = select i1 %is_invalid_input, ptr @value_error, ptr @runtime_error
  call void @TVMFFIErrorSetRaisedFromCStr(ptr %class, ptr %text)
  br label %exit
exit:
  ret void
}
)";

}  // namespace

std::string FfiErrorsModule() { return kText; }

}  // namespace tvm::codegen
