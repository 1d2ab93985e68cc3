"""Somebody at the board, who acts only through the mouse and the keys."""

import asyncio
from dataclasses import dataclass

from textual.pilot import Pilot

from smithgit.board.app import Board
from smithgit.board.widgets import Panel


@dataclass
class Person:
    pilot: Pilot

    @property
    def board(self):
        return self.pilot.app

    async def settle(self):
        await self.pilot.pause()
        while any(not worker.is_finished for worker in self.board.workers):
            await asyncio.sleep(0.01)
        await self.pilot.pause()

    async def click(self, selector, **where):
        assert await self.pilot.click(selector, **where)
        await self.settle()

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def refresh(self):
        await self.board.catch_up()
        await self.settle()

    async def open(self, id):
        await self.refresh()
        panel, row = next(
            (panel, row)
            for panel in self.board.query(Panel)
            for row, item in enumerate(panel.items)
            if item.id == id
        )
        await self.click(panel, offset=(3, 1 + row - panel.scroll_offset.y))

    def sees(self, selector):
        """The text that a widget draws."""
        widget = self.board.screen.query_one(selector)
        return "\n".join(strip.text for strip in widget.render_lines(widget.region.reset_offset))

    def is_told(self):
        return str(self.board.query_one("#status").content)


def at_the_board(repo, session, size=(140, 40)):
    async def run():
        async with Board(repo.checkout).run_test(size=size) as pilot:
            person = Person(pilot)
            await person.settle()
            return await session(person)

    return asyncio.run(run())
