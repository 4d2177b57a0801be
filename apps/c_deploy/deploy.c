/* Runs the model that ../howto_deploy/export_model.py writes, on this program's own buffers. */

#include <stdio.h>
#include <stdlib.h>
#include <tvm/runtime/c_runtime_api.h>

enum { kPoints = 3, kFeatures = 2, kClasses = 3 };

static void Check(int status) {
  if (status == 0) return;
  fprintf(stderr, "deploy: %s\n", TVMGetLastError());
  exit(1);
}

static TVMValue Call(TVMModuleHandle module, const char* name, TVMValue* values, int* codes,
                     int count) {
  TVMFunctionHandle function;
  TVMValue result;
  int result_code;
  Check(TVMModGetFunction(module, name, 0, &function));
  if (function == NULL) {
    fprintf(stderr, "deploy: the module has no function \"%s\"\n", name);
    exit(1);
  }
  Check(TVMFuncCall(function, values, codes, count, &result, &result_code));
  Check(TVMFuncFree(function));
  return result;
}

/* The executor keeps `elements`, but not the DLTensor or its shape. */
static void Bind(TVMModuleHandle executor, const char* setter, const char* name, float* elements,
                 int64_t rows, int64_t columns) {
  int64_t shape[] = {rows, columns};
  DLTensor tensor = {.data = elements,
                     .device = {kDLCPU, 0},
                     .ndim = 2,
                     .dtype = {kDLFloat, 32, 1},
                     .shape = shape};
  TVMValue values[] = {{.v_str = name}, {.v_handle = &tensor}};
  int codes[] = {kTVMStr, kTVMDLTensorHandle};
  Call(executor, setter, values, codes, 2);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: deploy model.so\n");
    return 2;
  }
  TVMModuleHandle library;
  Check(TVMModLoadFromFile(argv[1], "", &library));
  TVMValue cpu = {.v_device = {kDLCPU, 0}};
  int device_code = kDLDevice;
  TVMModuleHandle executor = Call(library, "default", &cpu, &device_code, 1).v_handle;

  float points[kPoints * kFeatures] = {2, 0, 0, 1, -1, -1};
  float scores[kPoints * kClasses];
  Bind(executor, "set_input_zero_copy", "points", points, kPoints, kFeatures);
  Bind(executor, "set_output_zero_copy", "scores", scores, kPoints, kClasses);
  Call(executor, "run", NULL, NULL, 0);

  for (int row = 0; row < kPoints; ++row) {
    printf("point %d:", row);
    for (int column = 0; column < kClasses; ++column)
      printf(" %g", scores[row * kClasses + column]);
    printf("\n");
  }
  Check(TVMModFree(executor));
  Check(TVMModFree(library));
  return 0;
}
