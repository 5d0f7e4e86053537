import subprocess
import sys
import threading
from typing import NamedTuple

import numpy as np
import pytest

from streamer.compiled import kernel
from streamer.copies.warm_up import warm_up

PROGRAM = """
import pathlib, sys
from streamer import compiled
from streamer.compiled import machine_code
machine_code._folders = lambda: (pathlib.Path("/dev/null/read-only"), pathlib.Path("saved"))
from outer.kernels import total
if "compile" in sys.argv:
    compiled.use_machine_code()
print(total(5), "numba" in sys.modules, compiled._runner.interpreted_seconds > 0)
"""
KERNELS = """
from streamer.compiled import kernel
from outer.deep import steps

@kernel
def total(number: int) -> int:
    return steps.scaled(number) + 1
"""
STEPS = """
from streamer.compiled import step
FACTOR = {}

@step
def scaled(number):
    return number * FACTOR
"""


class Scales(NamedTuple):
    factor: float
    rows: np.ndarray


@kernel
def weigh(scales: Scales, offsets: np.ndarray, extra: int) -> float:
    total = 0.0
    for row in range(len(scales.rows)):
        scales.rows[row, 1] = scales.rows[row, 0] + offsets[row] + extra
        total += scales.factor * scales.rows[row, 1]
    return total


@kernel
def meet(flags: np.ndarray, own: int) -> bool:
    """Whether the other thread's flag comes up while this one runs."""
    flags[own] = 1
    for turn in range(1 << 34):
        flags[2 + turn % (len(flags) - 2)] += 1
        if flags[1 - own]:
            return True
    return False


def test_machine_code_is_saved_loads_without_numba_and_follows_a_step_in_another_folder(tmp_path):
    (tmp_path / "outer/deep").mkdir(parents=True)
    (tmp_path / "outer/kernels.py").write_text(KERNELS)

    def run(factor, *arguments):
        (tmp_path / "outer/deep/steps.py").write_text(STEPS.format(factor))
        command = [sys.executable, "-B", "-c", PROGRAM, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()

    assert run(2) == ["11", "False", "True"]
    assert run(2, "compile") == ["11", "True", "False"]
    assert run(2) == ["11", "False", "False"]
    assert run(3) == ["16", "False", "True"]


def test_every_kernel_of_matching_loads_without_numba():
    warm_up()
    program = "import sys; from streamer.copies.warm_up import warm_up; warm_up(); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_kernel_takes_arrays_of_any_type_numbers_and_named_tuples():
    rows = np.array([[1, 0], [2, 0]], np.int32)
    assert weigh(Scales(0.5, rows), np.array([10, 20], np.uint8), np.int64(100)) == 116.5
    assert rows.tolist() == [[1, 111], [2, 122]]
    with pytest.raises(TypeError, match="contiguous"):
        weigh(Scales(0.5, rows), rows[:, 0], 0)


def test_two_threads_run_a_kernel_at_once():
    flags, met = np.zeros(5, np.int64), []
    threads = [threading.Thread(target=lambda own=own: met.append(meet(flags, own))) for own in (0, 1)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert met == [True, True]
