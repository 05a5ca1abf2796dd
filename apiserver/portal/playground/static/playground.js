// Streams the reply that is arriving, and has the page read again when anything else in its turn changes.

/** @typedef {{version: string, draft: string, more: string}} Progress */

/** The turn whose stream is open. A browser has few connections to a host, so only the latest turn gets one. */
let following = { id: "", close: () => {} };

function follow() {
  const latest = [...document.querySelectorAll("[data-events]")].at(-1);
  if ((latest?.id ?? "") === following.id) return;
  following.close();
  following = { id: "", close: () => {} };
  if (!latest) return;
  const stream = new EventSource(latest.getAttribute("data-events") ?? "");
  following = { id: latest.id, close: () => stream.close() };
  let [draft, text] = ["", ""];
  stream.onopen = () => ([draft, text] = ["", ""]);
  stream.onmessage = ({ data }) => {
    const progress = /** @type {Progress} */ (JSON.parse(data));
    [draft, text] = [progress.draft, progress.draft === draft ? text + progress.more : progress.more];
    const shown = document.getElementById(latest.id);
    if (shown?.dataset.version === progress.version) shown.textContent = text;
    else document.dispatchEvent(new Event("holdpoint:refresh"));
  };
}

let shownVersion = "";

/** Brings the end of the thread into view when it has changed, unless the person is typing. */
function reveal() {
  const thread = document.getElementById("thread");
  if (!thread || thread.dataset.live === shownVersion) return;
  shownVersion = thread.dataset.live ?? "";
  if (!document.activeElement?.matches("input, textarea")) thread.lastElementChild?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("holdpoint:refreshed", follow);
document.addEventListener("holdpoint:refreshed", reveal);
document.addEventListener("keydown", ({ target, key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey) && target instanceof HTMLTextAreaElement && "send" in target.dataset) target.form?.requestSubmit();
});
follow();
reveal();
