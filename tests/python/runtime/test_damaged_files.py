"""Libraries and parameter files with seeded damage, loaded under a cap on memory."""

import contextlib
import ctypes
import ctypes.util
import random
import resource
import struct
from collections import Counter
from pathlib import Path

import fresh_process
import numpy as np
import pytest

from tvm import runtime
from tvm.error import InvalidInputError, UnsupportedError

COUNTS = [1000, pytest.param(10_000, marks=pytest.mark.large)]
#: Running out of memory is neither of these.
REFUSALS = (InvalidInputError, UnsupportedError)
TRAILER_BYTES = 32

PARAMS = {
    "weight": np.arange(24, dtype="float32").reshape(2, 3, 4),
    "step": np.array(7, "int64"),
    "mask": np.array([True, False]),
    "none": np.zeros((0, 5), "float16"),
    "größe": np.uint8([1, 2, 3]),
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
    with pytest.raises(MemoryError):
        bytearray(10**9)


def number_at(data, position):
    return struct.unpack_from("<Q", data, position)[0]


def truncate(data, rng):
    del data[rng.randrange(len(data)) :]


def flip_bits(data, rng, start=0):
    for bit in rng.sample(range(8 * start, 8 * len(data)), rng.choice([1, 1, 2, 8])):
        data[bit // 8] ^= 1 << bit % 8


def inflate(data, rng, position, least_power=0):
    larger = number_at(data, position) + 2 ** rng.randrange(least_power, 64)
    struct.pack_into("<Q", data, position, rng.choice([larger] * 7 + [-1]) % 2**64)


class Library:
    """Ways to damage an exported library, whose layout docs/runtime.md gives."""

    def __init__(self, path):
        self.data = data = path.read_bytes()
        self._hash = ctypes.CDLL(ctypes.util.find_library("xxhash")).XXH3_64bits
        self._hash.argtypes, self._hash.restype = (
            [ctypes.c_char_p, ctypes.c_size_t],
            ctypes.c_uint64,
        )
        self._directory = number_at(data, -TRAILER_BYTES)
        self._lengths = [self._directory, len(data) - TRAILER_BYTES]
        self._entries = {}
        position = self._directory + 8
        for _ in range(number_at(data, self._directory)):
            entry = position + 8 + number_at(data, position)
            self._entries[data[position + 8 : entry]] = entry
            self._lengths += [position, entry, entry + 8]
            position = entry + 24
        resealed = bytearray(data)
        self._reseal(resealed)
        assert resealed == data

    def ways(self):
        return [truncate, flip_bits, self._flip_directory, self._inflate, self._inflate_manifest]

    def _flip_directory(self, data, rng):
        flip_bits(data, rng, self._directory)

    def _inflate(self, data, rng):
        inflate(data, rng, rng.choice(self._lengths))
        self._reseal(data)

    def _inflate_manifest(self, data, rng):
        """The length of the triple, or the count of features or of kernels."""
        start = number_at(data, self._entries[b"manifest"])
        features = start + 8 + number_at(data, start)
        kernels = features + 8
        for _ in range(number_at(data, features)):
            kernels += 8 + number_at(data, kernels)
        inflate(data, rng, rng.choice([start, features, kernels]), least_power=12)
        self._reseal(data)

    def _reseal(self, data):
        """Corrects the checksums, which would otherwise be all that a wrong length ever meets."""
        entry = self._entries[b"manifest"]
        offset, size = struct.unpack_from("<QQ", self.data, entry)
        for position, start, end in [
            (entry + 16, offset, offset + size),
            (len(data) - TRAILER_BYTES + 8, self._directory, len(data) - TRAILER_BYTES),
        ]:
            struct.pack_into("<Q", data, position, self._hash(bytes(data[start:end]), end - start))


def write_anew(path, data):
    """Truncating a file would wait for the disk on ext4."""
    path.unlink(missing_ok=True)
    path.write_bytes(data)


def load_damaged_libraries(folder, path, count):
    originals = [Library(each) for each in sorted(Path(folder).iterdir())]
    cap_memory()
    for seed in range(count):
        rng = random.Random(seed)
        library = rng.choice(originals)
        damage, data = rng.choice(library.ways()), bytearray(library.data)
        damage(data, rng)
        write_anew(Path(path), data)
        try:
            runtime.load_module(path)
        except REFUSALS as error:
            assert path in str(error), seed
        else:
            raise AssertionError(f"seed {seed}: {damage.__name__} went unnoticed")
    for library in originals:
        write_anew(Path(path), library.data)
        runtime.load_module(path)


@pytest.mark.skipif(not ctypes.util.find_library("xxhash"), reason="libxxhash is not installed")
@pytest.mark.parametrize("count", COUNTS)
def test_each_damaged_library_is_refused(libraries, tmp_path, count):
    fresh_process.call(load_damaged_libraries, libraries, str(tmp_path / "damaged.so"), count)


def load_damaged_params(path, count):
    original = runtime.save_param_dict(PARAMS)
    # Every count, length, rank and extent is among these.
    small = [at for at in range(len(original) - 7) if 0 < number_at(original, at) % 2**32 < 256]

    def inflate_a_number(data, rng):
        inflate(data, rng, rng.choice(small))

    outcomes = Counter()
    cap_memory()
    for seed in range(count):
        rng = random.Random(seed)
        damage = rng.choice([truncate, flip_bits, inflate_a_number])
        data = bytearray(original)
        damage(data, rng)
        write_anew(Path(path), data)
        try:
            if seed % 2:
                loaded = runtime.load_param_dict(data)
            else:
                loaded = runtime.load_param_dict_from_file(path)
        except REFUSALS:
            outcomes["refused"] += 1
            continue
        outcomes["loaded"] += 1
        assert damage is not truncate, seed
        assert len(runtime.save_param_dict(loaded)) == len(data), seed
        for tensor in loaded.values():
            # Its type may have become one that NumPy lacks.
            with contextlib.suppress(*REFUSALS):
                assert tensor.numpy().tobytes() in data, seed
    assert min(outcomes["refused"], outcomes["loaded"]) > count / 10, outcomes


@pytest.mark.parametrize("count", COUNTS)
def test_damaged_parameters_are_refused_or_hold_only_the_files_bytes(tmp_path, count):
    fresh_process.call(load_damaged_params, str(tmp_path / "damaged.params"), count)
