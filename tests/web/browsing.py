"""A browser tab that notes console errors, requests to other hosts, and markup that became an element."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

PATIENCE = 300_000  # milliseconds, since a first run compiles
_WATCH = """new MutationObserver(() => {
  if (document.querySelector('img[src="x"]')) console.error("Markup became an element.");
}).observe(document, { subtree: true, childList: true });"""
_SETTLED = "() => document.querySelector('main > *') && !document.querySelector('[aria-busy], .waiting, progress')"
_CARRY = """([name, text]) => {
  const carried = new DataTransfer();
  carried.items.add(new File([text], name));
  return carried;
}"""
_OUR_WORDS = """() => {
  const body = document.body.cloneNode(true);
  body.querySelectorAll(".text, .name, .byline, .chip, script, noscript").forEach((element) => element.remove());
  return body.textContent.replace(/`.*?`/g, "");
}"""
expect.set_options(timeout=PATIENCE)


class Tab:
    def __init__(self, browser, address, locale="en-US", width=1200):
        self.faults, self._host = [], urlsplit(address).netloc
        self.page = browser.new_page(locale=locale, viewport={"width": width, "height": 900})
        self.page.set_default_timeout(PATIENCE)
        self.page.add_init_script(_WATCH)
        self.page.on("console", lambda said: said.type == "error" and self.faults.append(said.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self._check)
        self.page.goto(address)
        self.settle()

    def _check(self, request):
        if urlsplit(request.url.removeprefix("blob:")).netloc not in (self._host, ""):
            self.faults.append(f"Requested {request.url}")

    def settle(self):
        self.page.wait_for_function(_SETTLED, polling=100)

    def go(self, where):
        self.page.locator("main").evaluate("(main, where) => { main.remove(); location.hash = where; }", where)
        self.settle()

    def drop(self, name, text):
        carried = self.page.evaluate_handle(_CARRY, [name, text])
        self.page.locator(".drop").dispatch_event("drop", {"dataTransfer": carried})

    def card(self, title):
        return self.page.locator(".card").filter(has=self.page.get_by_role("heading", name=title, exact=True)).first

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def tooltip(self, card):
        """The tooltip at the middle of a card's chart."""
        card.locator("canvas").first.hover()
        return card.locator(".tip")

    def tree_tooltip(self):
        """That of the first node met on a sweep of the first tree."""
        canvas, popup = self.page.locator(".tree canvas").first, self.page.locator(".tree .popup").first
        canvas.evaluate("""(canvas) => {
          const box = canvas.getBoundingClientRect();
          for (let y = 0; y < box.height; y += 10) for (let x = 0; x < box.width; x += 10) {
            canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: box.left + x, clientY: box.top + y }));
            if (!canvas.parentElement.querySelector(".popup").hidden) return;
          }
        }""")
        return popup

    def untranslated(self):
        """Runs of three English words, outside of what users wrote."""
        return re.findall(r"[A-Za-z]+(?: [a-z]+){2,}", self.page.evaluate(_OUR_WORDS))

    @property
    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")

    def close(self):
        self.page.close()
        return self.faults
