"""Times PyTorch and CuPy on the cases of `pasobench gpu`.

The argument is a JSON list of cases. The output is a JSON object: "seconds" has
each library's median for each case, and "notes" their versions, or why one is left out.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

Call = Callable[[], object]
Case = dict[str, Any]
Timing = tuple[str, int, float]  # the column, the index of the case, and the seconds

BATCHES, CALLS = 9, 10  # as in gpu.go
SLOW = 0.02  # seconds; a hundred such calls would take too long


def batch(call: Call, flush: Call, calls: int) -> float:
    flush()
    began = time.perf_counter()
    for _ in range(calls):
        call()
    flush()
    return (time.perf_counter() - began) / calls


def median_seconds(call: Call, flush: Call) -> float:
    call()  # which may compile
    if (once := batch(call, flush, 1)) > SLOW:
        return once
    return statistics.median([batch(call, flush, CALLS) for _ in range(1 + BATCHES)][1:])


def reduction(x: Any, case: Case) -> Call:
    """Like paso's, it ends with the result on the host."""
    box = x[tuple(slice(case["Margin"], n - case["Margin"]) for n in x.shape)]
    return lambda: getattr(box, case["Kind"])().item()


def pytorch(cases: list[Case], notes: list[str]) -> Iterator[Timing]:
    import torch

    if not torch.cuda.is_available():
        raise ImportError("it finds no GPU")
    notes.append(f"PyTorch {torch.__version__}")
    for i, case in enumerate(cases):
        x = torch.rand(case["Shape"], device="cuda")
        if case["Kind"] != "permute":
            yield "PyTorch", i, median_seconds(reduction(x, case), torch.cuda.synchronize)
            continue
        order = tuple(case["Order"])

        def permute(x: torch.Tensor, order: tuple[int, ...] = order) -> torch.Tensor:
            return x.permute(order).clone(memory_format=torch.contiguous_format)

        torch.compiler.reset()  # or it runs eagerly after a few shapes
        compiled = torch.compile(permute, dynamic=False, fullgraph=True)
        result = compiled(x)
        assert result.is_contiguous() and result.data_ptr() != x.data_ptr() and torch.equal(result, x.permute(order))
        yield "torch.compile", i, median_seconds(partial(compiled, x), torch.cuda.synchronize)
        yield "PyTorch", i, median_seconds(partial(permute, x), torch.cuda.synchronize)


def transposed(x: Any, order: list[int]) -> Any:
    return x.transpose(order).copy(order="C")


def cupy(cases: list[Case], notes: list[str]) -> Iterator[Timing]:
    import cupy

    if not cupy.cuda.is_available():
        raise ImportError("it finds no GPU")
    notes.append(f"CuPy {cupy.__version__}")
    for i, case in enumerate(cases):
        x = cupy.random.random(case["Shape"], dtype="float32")
        call = partial(transposed, x, case["Order"]) if case["Kind"] == "permute" else reduction(x, case)
        yield "CuPy", i, median_seconds(call, cupy.cuda.runtime.deviceSynchronize)


def main() -> None:
    cases = json.loads(sys.argv[1])
    notes: list[str] = []
    seconds: list[dict[str, float]] = [{} for _ in cases]
    for name, library in (("PyTorch", pytorch), ("CuPy", cupy)):
        began = time.perf_counter()
        try:
            for column, i, median in library(cases, notes):
                seconds[i][column] = median
            notes[-1] += f" took {time.perf_counter() - began:.0f} s in all."
        except ImportError as error:
            notes.append(f"{name} is left out: {error}.")
    json.dump({"seconds": seconds, "notes": notes}, sys.stdout)


main()
