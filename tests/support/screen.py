"""Drives the app with key presses, and reads the text on its screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from memento_tui.frontends.tui.app import MementoApp

TIMEOUT_SECONDS = 50


class Driver:
    def __init__(self, pilot):
        self.app = pilot.app
        self.pilot = pilot
        self.press = pilot.press

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def send_line(self, line):
        self.app.action_focus_prompt()  # Inserting the line is much faster than pressing its keys.
        self.app.prompt.insert(line)
        await self.press("enter")

    async def wait_for_text(self, text):
        await self.wait_until(lambda: text in self.text)

    async def click_text(self, text):
        await self.wait_for_text(text)
        row, line = next(
            (row, line) for row, line in enumerate(self.text.splitlines()) if text in line
        )
        await self.pilot.click(offset=(line.index(text) + len(text) // 2, row))

    async def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.03)


@asynccontextmanager
async def open_app(size=(140, 40), **flags):
    async with MementoApp(flags).run_test(size=size, notifications=True) as pilot:
        yield Driver(pilot)
