"""Launches many of PyTorch's kernels that spill on sm_90, once each, at sizes that models use."""

import itertools

import torch
import torch.nn.functional as functional
from torch.nn.attention import SDPBackend, sdpa_kernel


def random(*shape, dtype):
    return torch.randn(*shape, device="cuda", dtype=dtype, requires_grad=True)


def both_ways(result):
    result.backward(result.detach())


def attention():
    for size, causal, dropout, length in itertools.product((32, 64, 96, 128, 192, 256), (0, 1), (0, 0.1), (1024, 1000)):
        for backend, dtype in (
            (SDPBackend.FLASH_ATTENTION, torch.bfloat16),
            (SDPBackend.EFFICIENT_ATTENTION, torch.bfloat16),
            (SDPBackend.EFFICIENT_ATTENTION, torch.float32),
        ):
            query = random(4, 16, length, size, dtype=dtype)
            with sdpa_kernel(backend):
                both_ways(functional.scaled_dot_product_attention(query, query, query, None, dropout, bool(causal)))


def others():
    for dtype in (torch.float64, torch.float32, torch.bfloat16):
        image = random(8, 16, 64, 64, dtype=dtype)
        both_ways(functional.interpolate(image, scale_factor=2, mode="bicubic"))
        both_ways(functional.interpolate(image, scale_factor=0.5, mode="bicubic", antialias=True))
        both_ways(functional.interpolate(image[None], scale_factor=2))
        both_ways(functional.max_pool2d(image, 3, 2))
        both_ways(functional.conv2d(image, random(16, 1, 3, 3, dtype=dtype), groups=16))
        both_ways(functional.grid_sample(image, random(8, 64, 64, 2, dtype=dtype), "bicubic", align_corners=True))
        for cell in (torch.nn.LSTMCell, torch.nn.GRUCell):
            state = cell(512, 512, device="cuda", dtype=dtype)(random(256, 512, dtype=dtype))
            both_ways(state[0] if isinstance(state, tuple) else state)
    for dtype in (
        torch.complex128,
        torch.complex64,
        torch.float64,
        torch.float32,
        torch.bfloat16,
        torch.int64,
        torch.int8,
    ):
        values = (torch.rand(1024, 1024, device="cuda") * 100).to(dtype)
        operations = [
            *(lambda x, f=f, d=d: f(x, dim=d) for f in (torch.sum, torch.prod, torch.var, torch.amax) for d in (0, 1)),
            *(lambda x, p=p, d=d: x.norm(p, d) for p in (1, 2, 3) for d in (0, 1)),
            *(torch.acosh, torch.asin, torch.atan, torch.mode, torch.unique, torch.nonzero, torch.unique_consecutive),
            *(lambda x: x.topk(10), lambda x: x.t().topk(10), lambda x: x.flatten().sort(), lambda x: x == x.float()),
            *(lambda x: x.flatten().cumsum(0), lambda x: x.flatten().cumprod(0), lambda x: x.flatten().logcumsumexp(0)),
        ]
        for operation in operations:
            try:
                operation(values)
            except (RuntimeError, TypeError):
                continue  # Not each operation takes each type.


attention()
others()
torch.cuda.synchronize()
