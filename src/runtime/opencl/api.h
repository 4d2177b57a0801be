#pragma once

#include <CL/cl.h>

#include <string_view>

namespace tvm::runtime::opencl {

/// The functions of OpenCL 1.2 that libtvm calls.
struct Api {
  decltype(&clGetPlatformIDs) GetPlatformIDs;
  decltype(&clGetDeviceIDs) GetDeviceIDs;
  decltype(&clGetDeviceInfo) GetDeviceInfo;
  decltype(&clCreateContext) CreateContext;
  decltype(&clReleaseContext) ReleaseContext;
  decltype(&clCreateCommandQueue) CreateCommandQueue;
  decltype(&clReleaseCommandQueue) ReleaseCommandQueue;
  decltype(&clFlush) Flush;
  decltype(&clFinish) Finish;
  decltype(&clCreateBuffer) CreateBuffer;
  decltype(&clReleaseMemObject) ReleaseMemObject;
  decltype(&clEnqueueMigrateMemObjects) EnqueueMigrateMemObjects;
  decltype(&clEnqueueWriteBuffer) EnqueueWriteBuffer;
  decltype(&clEnqueueReadBuffer) EnqueueReadBuffer;
  decltype(&clEnqueueCopyBuffer) EnqueueCopyBuffer;
  decltype(&clCreateProgramWithSource) CreateProgramWithSource;
  decltype(&clBuildProgram) BuildProgram;
  decltype(&clGetProgramBuildInfo) GetProgramBuildInfo;
  decltype(&clReleaseProgram) ReleaseProgram;
  decltype(&clCreateKernel) CreateKernel;
  decltype(&clGetKernelWorkGroupInfo) GetKernelWorkGroupInfo;
  decltype(&clSetKernelArg) SetKernelArg;
  decltype(&clEnqueueNDRangeKernel) EnqueueNDRangeKernel;
  decltype(&clReleaseKernel) ReleaseKernel;
  decltype(&clWaitForEvents) WaitForEvents;
  decltype(&clGetEventInfo) GetEventInfo;
  decltype(&clGetEventProfilingInfo) GetEventProfilingInfo;
  decltype(&clReleaseEvent) ReleaseEvent;
};

/// Opens the loader on first use. Throws if there is none.
const Api& Cl();

/// Throws a DeviceError unless `status` is success. `action` follows the words "could not".
void Check(cl_int status, std::string_view action);

}  // namespace tvm::runtime::opencl
