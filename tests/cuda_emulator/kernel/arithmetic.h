#pragma once

// CUDA's mathematical functions. The host's C library computes them, and the emulator counts `fma`.

extern "C" {
float fmaf(float, float, float) asm("cuda_emulator_fmaf");
double fma(double, double, double) asm("cuda_emulator_fma");

float ceilf(float), floorf(float), rintf(float), nearbyintf(float), roundf(float), truncf(float);
double ceil(double), floor(double), rint(double), nearbyint(double), round(double), trunc(double);
float fabsf(float), sqrtf(float), expf(float), exp2f(float), logf(float), log2f(float);
double fabs(double), sqrt(double), exp(double), exp2(double), log(double), log2(double);
float expm1f(float), log1pf(float), erff(float), sinf(float), cosf(float), tanf(float);
double expm1(double), log1p(double), erf(double), sin(double), cos(double), tan(double);
float asinf(float), acosf(float), atanf(float), sinhf(float), coshf(float), tanhf(float);
double asin(double), acos(double), atan(double), sinh(double), cosh(double), tanh(double);
float asinhf(float), acoshf(float), atanhf(float), powf(float, float), fmodf(float, float);
double asinh(double), acosh(double), atanh(double), pow(double, double), fmod(double, double);
float fminf(float, float), fmaxf(float, float), copysignf(float, float), atan2f(float, float);
double fmin(double, double), fmax(double, double), copysign(double, double), atan2(double, double);
}
