"""Takes samples in turn, and prints figures."""

import statistics
import time
from typing import Callable

# A jail is taken down after its command has returned. That must not be charged to the next sample.
PAUSE_SECONDS = 0.02


def print_figure(label: str, figure: str) -> None:
    print(f"  {label:44}{figure}", flush=True)


def print_size(label: str, size: int) -> None:
    print_figure(label, f"{size / 1e6:8.2f} MB")


def print_ratio(label: str, ratio: float) -> None:
    print_figure(label, f"{ratio:8.2f}")


def medians_in_turn(rounds: int, rivals: dict[str, Callable[[], float]]) -> list[float]:
    """Prints and returns each rival's median time. A round to warm up comes first, uncounted."""
    samples: dict[str, list[float]] = {label: [] for label in rivals}
    for _ in range(1 + rounds):
        for label, measure in rivals.items():
            time.sleep(PAUSE_SECONDS)
            samples[label].append(measure())

    medians = []
    for label, seconds in samples.items():
        low, median, high = statistics.quantiles(seconds[1:], n=4, method="inclusive")
        print_figure(label, f"{median * 1e3:8.2f} ms  (quartiles {low * 1e3:.2f} to "
                            f"{high * 1e3:.2f}, {rounds} runs)")
        medians.append(median)
    return medians
