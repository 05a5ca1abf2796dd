// What every page gets from JavaScript: times that stay current, and copy buttons.

// A countdown follows the server's clock, which sets the deadline, and not this device's.
const skew = Date.parse(document.documentElement.dataset.now ?? "") - Date.now();
const relativeFormat = new Intl.RelativeTimeFormat("en");
const exactFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @type {Record<string, (at: number, seconds: number) => string>} */
const formats = {
  exact: (at) => exactFormat.format(at),
  relative(_, seconds) {
    const size = Math.abs(seconds);
    if (size < 60) return seconds > 1 ? relativeFormat.format(seconds, "second") : "just now";
    if (size < 3600) return relativeFormat.format(Math.trunc(seconds / 60), "minute");
    if (size < 172800) return relativeFormat.format(Math.trunc(seconds / 3600), "hour");
    return relativeFormat.format(Math.trunc(seconds / 86400), "day");
  },
  left(_, seconds) {
    const minutes = Math.trunc(seconds / 60);
    if (seconds <= 0) return "Time is up";
    if (seconds < 3600) return `${minutes}:${String(seconds % 60).padStart(2, "0")} left`;
    if (seconds < 10800) return `${Math.trunc(minutes / 60)} h ${minutes % 60} min left`;
    if (seconds < 172800) return `${Math.trunc(minutes / 60)} h left`;
    return `${Math.trunc(seconds / 86400)} days left`;
  },
};

function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const at = Date.parse(time.dateTime);
    const seconds = Math.round((at - Date.now() - skew) / 1000);
    const text = formats[time.dataset.time ?? ""]?.(at, seconds);
    if (text && text !== time.textContent) time.textContent = text;
    if (time.dataset.time === "left") time.toggleAttribute("data-soon", seconds < 120);
  }
}

/** @param {Element} button */
async function copy(button) {
  const text = button.closest(".code")?.querySelector("pre");
  if (!text) return;
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Over plain http there is no clipboard to write to.
    getSelection()?.selectAllChildren(text);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

showTimes();
setInterval(showTimes, 1000);
document.addEventListener("holdpoint:refreshed", showTimes);
document.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.matches("[data-copy]")) void copy(target);
});
