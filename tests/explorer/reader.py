"""Using an explorer page as a person does."""

import base64
import json
import re

import numpy as np


def content_of(page):
    """The data inside a page."""
    return json.loads(re.search(r'<script id="content"[^>]*>(.*?)</script>', page.html, re.DOTALL)[1])


class Reader:
    def __init__(self, browser, path, width=1400, **options):
        self.address, self.messages, self.requests = path.as_uri(), [], []
        size = {"width": width, "height": 1000}
        self.tab = tab = browser.new_page(viewport=size, reduced_motion="reduce", **options)
        tab.on("console", lambda message: self.messages.append(message.text))
        tab.on("pageerror", lambda error: self.messages.append(error.stack))
        tab.on("request", lambda request: self.requests.append(request.url))
        tab.goto(self.address)
        assert self.messages == []

    def text(self, selector):
        return self.tab.locator(selector).inner_text()

    def count(self, selector):
        return self.tab.locator(selector).count()

    def numbers(self, selector, attribute="data-value"):
        script = "(all, name) => all.map((each) => Number(each.getAttribute(name)))"
        return np.array(self.tab.locator(selector).evaluate_all(script, attribute))

    def pixels(self, selector):
        """A canvas as (height, width, RGBA)."""
        script = """({ width, height }, selector) => {
            const copy = new OffscreenCanvas(width, height).getContext("2d");
            copy.drawImage(document.querySelector(selector), 0, 0);
            return [height, copy.getImageData(0, 0, width, height).data.join()];
        }"""
        height, values = self.tab.locator(selector).first.evaluate(script, selector)
        return np.array(values.split(","), int).reshape(height, -1, 4)

    @property
    def verdict(self):
        return self.text("#verdict")

    @property
    def outputs(self):
        return self.numbers("#outputs li")

    def outputs_of(self, examples):
        rows = []
        for example in examples:
            self.field("Example").fill(str(example + 1))
            rows.append(self.outputs)
        return np.array(rows)

    def field(self, label):
        return self.tab.get_by_label(label, exact=True).and_(self.tab.locator(":not(.neuron)"))

    def press(self, name):
        self.tab.locator("button", has_text=re.compile(f"^{name}")).click()

    def neuron(self, layer, unit):
        return self.tab.locator(f'.layer[aria-label="{layer}"] [data-unit="{unit}"]')

    def settle(self):
        """Wait for the curves and surfaces."""
        self.tab.locator("[aria-busy=true]").first.wait_for(state="detached")

    def draw(self, *points):
        """One stroke through points given as shares of the pad."""
        box, mouse = self.tab.locator("#pad").bounding_box(), self.tab.mouse
        first, *rest = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]
        mouse.move(*first)
        mouse.down()
        for point in rest:
            mouse.move(*point, steps=2)
        mouse.up()

    def drop(self, content, name="picture.png"):
        script = """([text, name]) => new Promise((done) => {
            new MutationObserver(done).observe(document.body, { childList: true, subtree: true });
            const dataTransfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
            dataTransfer.items.add(new File([bytes], name));
            pad.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }).then(() => null)"""
        self.tab.evaluate(script, [base64.b64encode(content).decode(), name])
