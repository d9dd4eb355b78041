"""Seeded key presses over all screens. REGSEL_KEYS=10000 makes it a long run."""

import os
import random
import string
from collections import Counter

from model_helpers import noise

from regsel.tui.frame import COMPARE, CRITERIA, MODEL, PAGES

# No slash, so that whatever is typed as a file name is written in the test's own folder.
KEYS = [
    *(key for key in string.ascii_lowercase if key != "q"), *"RSUG?:1234567" * 2, *"~.^ -0",
    *["enter", "escape", "tab", "down", "space"] * 5, "up", "left", "right", "home", "end", "pagedown",
    "pageup", "shift+tab", "backspace",
]  # fmt: skip
BURST = 5
ROUND = 200  # keys on one table, before the test opens the next


def write_tables():
    frame = noise(90, 11).assign(g=["u", "v", "w"] * 30, k=[1, 2, 3, 4, 5] * 18)
    frame.assign(y=frame.y + frame.x0, total=frame.x1 + frame.x2).to_csv("easy.csv", index=False)
    noise(130, 90).to_csv("endless.csv", index=False)


async def test_random_keys_break_nothing(launch, tmp_path, monkeypatch):
    rng = random.Random(int(os.environ.get("REGSEL_KEY_SEED", 1)))
    total = int(os.environ.get("REGSEL_KEYS", 400))
    monkeypatch.setenv("HOME", str(tmp_path))
    write_tables()
    pressed, during_a_search = Counter(), 0
    async with launch() as user:
        for start in range(0, total, ROUND):
            endless = start // ROUND % 2 == 1
            await back_to_the_screens(user)
            await user.press("o", *("endless.csv" if endless else "easy.csv"), "enter", wait=False)
            for burst in range(ROUND // BURST):
                if burst % 10 == 0:
                    await back_to_the_screens(user)
                    await user.press(*["3", "home", "enter"], rng.choice("1234567"), wait=False)
                pressed[user.app.frame.number] += BURST
                during_a_search += BURST * ("search" in user.bench.tasks.running)
                keys = rng.choices(KEYS, k=BURST)
                await user.press(
                    *(k for k in keys if k != "escape" or not endless or rng.random() < 0.3), wait=False
                )
                assert not user.app.faults, user.app.faults[0]
                assert_nothing_stale_passes_for_current(user)
                if user.app.screen is user.app.frame and rng.random() < 0.05:
                    await user.press("/", wait=False)
                if rng.random() < 0.02:
                    await user.pilot.resize_terminal(rng.randint(20, 200), rng.randint(8, 60))
        await back_to_the_screens(user)
        await user.press("1", wait=False)
        assert user.app.frame.number == 1
    print(f"{during_a_search} of {total} keys during a search; by screen {sorted(pressed.items())}")
    assert during_a_search >= total // 20
    assert len(pressed) == len(PAGES)


async def back_to_the_screens(user):
    for _ in range(20):
        if user.app.screen is user.app.frame and not user.bench.changing:
            return
        await user.press("escape", wait=False)
    raise AssertionError("Esc does not lead out of the dialogs.")


def assert_nothing_stale_passes_for_current(user):
    bench, frame = user.bench, user.app.frame
    assert bench.design is None or bench.is_current(bench.design.plan)
    shown = {
        CRITERIA: [bench.run.chosen] if bench.run else [],
        COMPARE: [pin.model for pin in bench.work.pinned],
        MODEL: [model for model in (bench.work.chosen, bench.run and bench.run.chosen) if model][:1],
    }.get(frame.number)
    if shown and bench.design and user.app.screen is frame and not bench.changing:
        assert (
            any(bench.is_current(m.design.plan) for m in shown) or "Shown for" in frame.title_bar.text.plain
        )
