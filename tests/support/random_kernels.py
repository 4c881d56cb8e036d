"""Writes CUDA sources whose functions call, recurse, branch, keep arrays on the stack and run out of registers."""

import random


def source(seed, count=12):
    chance = random.Random(seed)
    lines = ["#include <cstdio>"]
    calls = []
    for number in range(count):
        kind = chance.choice(("float", "double", "int", "long long"))
        held, extra = chance.choice((2, 6, 14, 24, 40)), chance.choice((0, 0, 3, 20))
        calls.append(f"f{number}(({kind}*)data, rounds - 1{f', {kind.split()[0]}(rounds)' * extra})")
        parameters = "".join(f", {kind} a{at}" for at in range(extra))
        steps = chance.sample(
            [
                "if (rounds == 3) return data[1];",
                f"if (data[2] > 1) v[0] += {chance.choice(calls)};",
                f"v[1] += {chance.choice(calls[:-1] or ['1'])};",
                f"{{ {kind} t[12]; for (int i = 0; i < 12; ++i) t[i] = data[i]; t[rounds & 7] = 1; v[0] += t[int(data[3]) & 7]; }}",
                "{ volatile int keep[3] = {rounds, rounds + 1, 2}; v[1] += keep[0] + keep[2]; }",
                'if (rounds == 9) printf("%d %f", rounds, double(v[0]));',
                "__syncthreads();",
                "v[0] /= v[1] + 3;",
                "while (data[threadIdx.x] > v[0]) { v[0] += 2; if (v[0] == 7) return v[1]; }",
            ],
            chance.randrange(5),
        )
        lines += [
            f"__device__ __noinline__ {kind} f{number}({kind}* data, int rounds{parameters}) {{",
            f"{kind} v[{held}];",
            *(f"v[{at}] = data[{at * 32}];" for at in range(held)),
            *steps,
            "for (int r = 0; r < rounds; ++r) {",
            *(f"v[{at}] = v[{at}] * v[{(at + 5) % held}] + 1;" for at in range(held)),
            "}",
            f"return {' + '.join([f'v[{at}]' for at in range(held)] + [f'a{at}' for at in range(extra)])};",
            "}",
        ]
    lines.append("__global__ void run(float* data, int rounds) {")
    return "\n".join([*lines, *(f"data[{at}] += {call};" for at, call in enumerate(calls)), "}", ""])
