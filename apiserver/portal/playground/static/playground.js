// Streams the reply that is arriving, and has the page read again when anything else in its turn changes.

/** @typedef {{version: string, draft: string, more: string}} Progress */

const nothing = { id: "", close: () => {}, show: () => false };

/** The turn whose stream is open. A browser has few connections to a host, so only the latest turn gets one. */
let following = nothing;

function follow() {
  const latest = [...document.querySelectorAll("[data-events]")].at(-1);
  if ((latest?.id ?? "") === following.id) return;
  following.close();
  following = nothing;
  if (!latest) return;
  const stream = new EventSource(latest.getAttribute("data-events") ?? "");
  let [version, draft, text] = ["", "", ""];
  /** Shows the text so far, and says whether the page was ready for it. */
  const show = () => {
    const shown = document.getElementById(latest.id);
    if (shown?.dataset.version !== version) return false;
    shown.textContent = text;
    return true;
  };
  following = { id: latest.id, close: () => stream.close(), show };
  stream.onopen = () => ([version, draft, text] = ["", "", ""]);
  stream.onmessage = ({ data }) => {
    const progress = /** @type {Progress} */ (JSON.parse(data));
    [version, draft, text] = [progress.version, progress.draft, progress.draft === draft ? text + progress.more : progress.more];
    if (!show()) document.dispatchEvent(new Event("holdpoint:refresh"));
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
// A page that was read before the latest text came would otherwise show less than the stream has sent.
document.addEventListener("holdpoint:refreshed", () => following.show());
document.addEventListener("holdpoint:refreshed", reveal);
document.addEventListener("keydown", ({ target, key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey) && target instanceof HTMLTextAreaElement && "send" in target.dataset) target.form?.requestSubmit();
});
follow();
reveal();
