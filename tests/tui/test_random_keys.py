"""Seeded key presses over all screens. REGSEL_KEYS=10000 makes it a long run."""

import os
import random
import string

from model_helpers import noise

from regsel.tui.frame import CRITERIA, MODEL

KEYS = [
    *(key for key in string.ascii_lowercase if key != "q"), *"RSUG?:1234567" * 2, *"~.^ -0",
    *["enter", "escape", "tab", "down", "space"] * 5, "up", "left", "right", "home", "end", "pagedown",
    "pageup", "shift+tab", "backspace",
]  # fmt: skip


async def test_random_keys_break_nothing(launch, tmp_path, monkeypatch):
    rng = random.Random(int(os.environ.get("REGSEL_KEY_SEED", 1)))
    # Whatever is typed as a file name, it is written here.
    monkeypatch.setenv("HOME", str(tmp_path))
    inner = tmp_path / "a" / "b"
    inner.mkdir(parents=True)
    monkeypatch.chdir(inner)
    frame = noise(90, 11).assign(g=["u", "v", "w"] * 30, k=[1, 2, 3, 4, 5] * 18)
    frame.assign(y=frame.y + frame.x0, total=frame.x1 + frame.x2).to_csv("t.csv", index=False)
    async with launch("t.csv", response="y") as user:
        for _ in range(int(os.environ.get("REGSEL_KEYS", 600)) // 5):
            await user.press(*rng.choices(KEYS, k=5), wait=False)
            assert not user.app.faults, user.app.faults[0]
            assert_nothing_stale_passes_for_current(user)
            if rng.random() < 0.02:
                await user.pilot.resize_terminal(rng.randint(20, 200), rng.randint(8, 60))
        await user.press(*["escape"] * 6, "1", wait=False)
        assert user.app.screen is user.app.frame and user.app.frame.number == 1


def assert_nothing_stale_passes_for_current(user):
    bench, frame = user.bench, user.app.frame
    assert bench.design is None or bench.is_current(bench.design)
    shown = {CRITERIA: bench.run and bench.run.chosen, MODEL: bench.work.chosen}.get(frame.number)
    if shown and bench.design and user.app.screen is frame and not bench.changing:
        assert bench.is_current(shown.design) or "earlier plan" in frame.title_bar.text.plain
