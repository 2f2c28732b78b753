// @ts-check
// Keeps a page up to date, and adds a few keys. Every page works without it.

const interval = 2000;
const live = document.getElementById("live");

/**
 * Reports whether the person is in the middle of something there.
 * @param {Element} region
 */
function inUse(region) {
  const selection = getSelection();
  return region.querySelector(":focus-visible, :active") !== null || (selection?.isCollapsed === false && region.contains(selection.anchorNode));
}

/** Fetches the page again, and swaps in the regions that have changed. */
async function update() {
  const response = await fetch(location.href, { redirect: "manual" });
  if (response.type === "opaqueredirect" || response.status === 403) {
    location.reload(); // The session is over, so what is on the screen must go too.
    return;
  }
  if (!response.ok) {
    throw new Error(response.statusText);
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (fresh && !fresh.isEqualNode(region) && !inUse(region)) {
      region.replaceChildren(...fresh.childNodes);
    }
  }
}

/** @param {HTMLElement} toggle */
async function stayLive(toggle) {
  toggle.hidden = false;
  toggle.addEventListener("click", () => {
    toggle.ariaPressed = String(toggle.ariaPressed !== "true");
    toggle.textContent = toggle.ariaPressed === "true" ? "Live" : "Paused";
  });
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, interval));
    if (toggle.ariaPressed === "true" && !document.hidden) {
      const reached = await update().then(
        () => true,
        () => false,
      );
      toggle.classList.toggle("lost", !reached);
      toggle.textContent = toggle.ariaPressed !== "true" ? "Paused" : reached ? "Live" : "Reconnecting";
    }
  }
}

/** @param {number} step */
function moveBy(step) {
  const rows = [...document.querySelectorAll("a.row")].filter((row) => row instanceof HTMLElement);
  rows[Math.max(0, rows.findIndex((row) => row === document.activeElement) + step)]?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    document.querySelector("details[open]")?.removeAttribute("open");
  }
  const typing = event.target instanceof Element && event.target.matches("input, select, textarea");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) {
    return;
  }
  const filter = document.querySelector("[role=search] input");
  if (event.key === "/" && filter instanceof HTMLElement) {
    event.preventDefault();
    filter.focus();
  } else if (event.key === "j" || event.key === "k") {
    moveBy(event.key === "j" ? 1 : -1);
  }
});

if (live) {
  void stayLive(live);
}
