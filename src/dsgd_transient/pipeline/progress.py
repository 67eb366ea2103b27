"""A line now and then from a long job."""

import time

SECONDS = 10


class Progress:
    def __init__(self, name: str, expected_steps: float) -> None:
        self.name, self.expected = name, expected_steps
        self.began = time.monotonic()
        self.due = self.began + SECONDS

    def say(self, text: str) -> None:
        print(f"{self.name}: {text}", flush=True)

    def __call__(self, step: int) -> None:
        if (now := time.monotonic()) >= self.due:
            # Ever longer pauses keep the log of a week's run short.
            self.due = now + max(SECONDS, (now - self.began) / 20)
            share = f" ({step / self.expected:.0%} of the expected {self.expected:.2g})" if self.expected else ""
            self.say(f"step {step:,}{share} after {now - self.began:.0f} s")
