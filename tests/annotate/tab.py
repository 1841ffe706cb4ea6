"""A browser's tab, worked as a user would, on the 120 x 160 image."""

import imagecodecs
import numpy as np
from playwright.sync_api import expect


class Tab:
    def __init__(self, context, url):
        self.page, self.problems = context.new_page(), []
        self.page.on("pageerror", lambda error: self.problems.append(error))
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.goto(url)
        self.wait_for_pictures()

    def wait_for_pictures(self):
        expect(self.page.locator("canvas")).to_have_attribute("aria-busy", "false")

    def on_screen(self, *points):
        """Where each (row, column) is while the whole image is shown."""
        box = self.page.locator("canvas").bounding_box()
        scale = 0.98 * min(box["width"] / 160, box["height"] / 120)
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return ((np.array(points)[:, ::-1] - (79.5, 59.5)) * scale + middle).tolist()

    def click(self, *points):
        for place in self.on_screen(*points):
            self.page.mouse.click(*place)

    def drag(self, *points, release=True):
        first, *rest = self.on_screen(*points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for place in rest:
            self.page.mouse.move(*place)
        if release:
            self.page.mouse.up()

    def draw_row(self, row):
        self.press("d")
        self.drag((row, 20), (row, 99))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def says(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def wait_until_saved(self):
        self.says("#saved", "All saved")

    def share_in_green(self, points):
        x, y = np.array(self.on_screen(*points), int).T
        _, green, blue = imagecodecs.png_decode(self.page.screenshot())[y, x, :3].astype(int).T
        return (green > blue + 30).mean()
