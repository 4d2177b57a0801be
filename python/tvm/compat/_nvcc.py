"""What programs ask `nvcc` of a GPU's compute capability. libtvm itself compiles with NVRTC."""

from tvm.error import InvalidInputError


def parse_compute_version(compute_version: str) -> tuple[int, int]:
    major, _, minor = compute_version.partition(".")
    if not (major.isdecimal() and minor.isdecimal()):
        raise InvalidInputError(f'a compute version is like "8.6", not {compute_version!r}')
    return int(major), int(minor)


def have_fp16(compute_version: str) -> bool:
    return parse_compute_version(compute_version) >= (5, 3)


def have_int8(compute_version: str) -> bool:
    return parse_compute_version(compute_version) >= (6, 1)


def have_tensorcore(compute_version: str) -> bool:
    return parse_compute_version(compute_version) >= (7, 0)


def have_bf16(compute_version: str) -> bool:
    return parse_compute_version(compute_version) >= (8, 0)
