"""Compares what `kinspect savings` predicts with real rebuilds. Needs nvcc 12.8 or later, strip and objcopy.

Usage: python benchmarks/savings.py FOLDER     (builds are kept there, and used again)
"""

import hashlib
import subprocess
import sys
import zlib
from pathlib import Path

import inspector

SOURCES = {
    "filters": """
        template <class T, int N> __global__ void fir(T* data, const T* taps, int n) {
            T sum[N];
            #pragma unroll
            for (int i = 0; i < N; ++i) sum[i] = data[threadIdx.x + i];
            for (int round = 0; round < n; ++round) {
                #pragma unroll
                for (int i = 0; i < N; ++i) sum[i] = sum[i] / taps[i] + sum[(i + 3) % N];
            }
            #pragma unroll
            for (int i = 0; i < N; ++i) data[threadIdx.x + i] = sum[i];
        }
        #define ONE(T, N) template __global__ void fir<T, N>(T*, const T*, int);
        #define ALL(T) ONE(T, 4) ONE(T, 8) ONE(T, 12) ONE(T, 16) ONE(T, 24) ONE(T, 32)
        ALL(float) ALL(int)
        #ifndef LESS
        ALL(double)
        #endif""",
    "cub": """
        #include <cub/cub.cuh>
        template <class T> void run(T* in, T* out, int n, void* room, size_t size) {
            cub::DeviceScan::InclusiveSum(room, size, in, out, n);
            cub::DeviceReduce::Max(room, size, in, out, n);
            cub::DeviceRadixSort::SortKeys(room, size, in, out, n);
        }
        #define ALL(T) template void run(T*, T*, int, void*, size_t);
        ALL(float) ALL(int)
        #ifndef LESS
        ALL(double)
        #endif""",
}
HOPPER, AMPERE = "-gencode arch=compute_90,code=sm_90", "-gencode arch=compute_80,code=sm_80"
PTX, SIZE = "-gencode arch=compute_90,code=compute_90", "--compress-mode=size"
ALL = f"{AMPERE} {HOPPER} {PTX}"
# What to pick, the filter, and the options before and after.
CASES = [
    (["drop-arch:sm_80"], "", ALL, f"{HOPPER} {PTX}"),
    (["drop-arch:sm_80"], "", f"{ALL} {SIZE}", f"{HOPPER} {PTX} {SIZE}"),
    (["drop-ptx"], "", ALL, f"{AMPERE} {HOPPER}"),
    (["compress"], "", ALL, f"{ALL} {SIZE}"),
    ([], "double", ALL, f"{ALL} -DLESS"),
    ([], "double", f"{ALL} {SIZE}", f"{ALL} {SIZE} -DLESS"),
    (["device line information"], "", f"{ALL} -lineinfo", ALL),
    (["host symbol table"], "", ALL, f"{ALL} -Xlinker -s"),
    (["copies within a binary"], "", f"{ALL} TWICE", ALL),
    (["drop-arch:sm_80", "compress"], "double", ALL, f"{HOPPER} {PTX} {SIZE} -DLESS"),
]


def build(folder, name, options):
    path = folder / f"{name}-{hashlib.sha1(options.encode()).hexdigest()[:8]}.so"
    if not path.exists():
        (folder / f"{name}.cu").write_text(SOURCES[name])
        (folder / f"{name}2.cu").write_text(SOURCES[name])
        words = options.replace("TWICE", f"{name}2.cu").split()
        command = [
            "nvcc",
            "-shared",
            "-cudart",
            "shared",
            "-O2",
            "-Xcompiler",
            "-fPIC",
            f"{name}.cu",
            *words,
            "-o",
            path.name,
        ]
        subprocess.run(command, cwd=folder, check=True)
    return path


def sizes(path):
    return path.stat().st_size, len(zlib.compress(path.read_bytes()))


def main(folder):
    folder.mkdir(exist_ok=True)
    print("| source | cut | file: real, error | download: real, error |\n|---|---|--:|--:|")
    for name in SOURCES:
        for picks, filter, before, after in CASES:
            old, new = build(folder, name, before), build(folder, name, after)
            row = inspector.open(old).savings(filter, picks)[0]
            real = [was - now for was, now in zip(sizes(old), sizes(new), strict=True)]
            cells = [
                f"{own:,}, {row[key] / own - 1:+.0%}"
                for key, own in zip(("file_bytes", "download_bytes"), real, strict=True)
            ]
            cut = " + ".join([*picks, *filter.split()]) + (" (compressed)" if SIZE in before else "")
            print(f"| {name} | {cut} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
