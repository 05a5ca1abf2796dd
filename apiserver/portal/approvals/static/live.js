// Keeps a page current, and tells the person of new calls. All of a browser's tabs share one event stream,
// because a browser opens only six connections to a host.

/** @typedef {{path: string, tool: string, agent: string}} WaitingCall */

const streamName = "holdpoint-events";
const tabs = new BroadcastChannel(streamName);
const title = document.title;

/** The calls that have been announced, or undefined until the first event. @type {Set<string> | undefined} */
let known;
let reading = false;
let stale = false;
let timer = 0;

/** The last form that was submitted. @type {Event | undefined} */
let submitted;

/** Reads the page again and swaps in the parts that changed. A hidden tab waits until it is shown. */
async function refresh() {
  stale = true;
  if (reading || document.hidden) return;
  reading = true;
  while (stale) {
    stale = false;
    try {
      const reply = await fetch(location.href, { headers: { "Holdpoint-Refresh": "1" } });
      if (reply.redirected) follow(reply.url);
      else if (reply.ok) swap(new DOMParser().parseFromString(await reply.text(), "text/html"));
    } catch {
      // The server is away. The stream's first event after it returns asks again.
    }
  }
  reading = false;
  schedule();
}

/**
 * Goes where the server now sends this page, unless a form is on its way, such as the one that signs out:
 * its own answer would be lost.
 * @param {string} url
 */
function follow(url) {
  if (!submitted || submitted.defaultPrevented) location.assign(url);
}

function schedule() {
  clearTimeout(timer);
  const seconds = Number(document.querySelector("[data-live-every]")?.getAttribute("data-live-every"));
  if (seconds > 0) timer = setTimeout(refresh, seconds * 1000);
}

/** @param {Document} page */
function swap(page) {
  for (const old of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(old.id);
    if (!fresh || !old.isConnected || fresh.dataset.live === old.getAttribute("data-live")) continue;
    const focused = old.contains(document.activeElement) ? document.activeElement?.id : "";
    old.replaceWith(fresh);
    keepTyping(old);
    pauseIfRevised(old, fresh);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("holdpoint:refreshed"));
}

/** Carries what the person entered over to the controls that took the old ones' place. @param {Element} old */
function keepTyping(old) {
  for (const from of old.querySelectorAll("input[id], textarea[id], select[id]")) {
    const to = document.getElementById(from.id);
    if (from instanceof HTMLInputElement && to instanceof HTMLInputElement) to.checked = from.checked;
    if (to && "value" in to && "value" in from && from.hasAttribute("data-keep")) {
      to.value = from.value;
      to.toggleAttribute("data-keep", true);
    }
  }
}

/**
 * A tap that was meant for the old arguments must not land on the new ones, so the buttons rest for a moment.
 * @param {Element} old
 * @param {Element} fresh
 */
function pauseIfRevised(old, fresh) {
  /** @param {Element} part */
  const revisions = (part) => [...part.querySelectorAll("[data-revision]")].map((e) => e.getAttribute("data-revision")).join();
  if (revisions(old) === revisions(fresh) && !old.querySelector("[name=decision]:disabled")) return;
  fresh.querySelectorAll(".buttons").forEach(rest);
}

/** @param {Element} bar */
function rest(bar) {
  const buttons = bar.querySelectorAll("[name=decision]");
  const why = Object.assign(document.createElement("p"), {
    className: "resting",
    role: "status",
    textContent: "This is new or has just changed. The buttons rest for three seconds, so that a stray tap decides nothing.",
  });
  bar.append(why);
  for (const button of buttons) button.toggleAttribute("disabled", true);
  setTimeout(() => {
    why.remove();
    for (const button of buttons) button.removeAttribute("disabled");
  }, 3000);
}

/** @param {WaitingCall[]} waiting */
function hear(waiting) {
  known = new Set(waiting.map((call) => call.path));
  document.title = waiting.length ? `(${waiting.length}) ${title}` : title;
  void refresh();
}

/** @param {WaitingCall[]} waiting */
function announce(waiting) {
  if (!("Notification" in window) || Notification.permission !== "granted" || document.hasFocus()) return;
  for (const call of waiting.filter((call) => known && !known.has(call.path)).slice(0, 3)) {
    const note = new Notification(`${call.tool} waits for you`, { body: `Asked by the agent ${call.agent}`, tag: call.path });
    note.onclick = () => window.open(call.path);
  }
}

/** Listens until the returned function is called. */
function listen() {
  /** @type {EventSource} */
  let stream;
  let retry = 0;
  const connect = () => {
    stream = new EventSource("/approvals/events");
    stream.onmessage = ({ data }) => {
      const waiting = /** @type {WaitingCall[]} */ (JSON.parse(data));
      tabs.postMessage(waiting);
      try {
        announce(waiting);
      } finally {
        hear(waiting);
      }
    };
    // A browser gives up for good on an error page, such as a proxy's during a restart.
    stream.onerror = () => {
      stream.close();
      retry = setTimeout(connect, 3000);
    };
  };
  connect();
  return () => {
    clearTimeout(retry);
    stream.close();
  };
}

/** Gives up this tab's turn at the stream, or its place in the queue. */
let resign = () => {};

/** The tab in view takes the stream, since a phone may suspend any other; the rest queue for it. */
function takeTurn(steal = !document.hidden) {
  resign();
  if (!navigator.locks) return listenIfShown();
  const queued = new AbortController();
  let stop = () => {};
  resign = () => {
    queued.abort();
    stop();
  };
  const hold = () =>
    new Promise((release) => {
      if (queued.signal.aborted) return release(undefined);
      const close = listen();
      stop = () => release(close());
    });
  navigator.locks.request(streamName, steal ? { steal } : { signal: queued.signal }, hold).catch((error) => {
    if (queued.signal.aborted) return;
    // Only a stolen turn is queued for again. A page that has been left is refused at once, every time,
    // and asking in a loop would freeze the next page too, which shares its thread.
    if (error.name === "AbortError") takeTurn(false);
    else listenIfShown();
  });
}

/** Without locks, as over plain http, tabs cannot agree, so only those in view listen. */
function listenIfShown() {
  resign = document.hidden ? () => {} : listen();
}

function offerNotifications() {
  const button = document.querySelector("[data-notify]");
  if (!(button instanceof HTMLElement) || !("Notification" in window)) return;
  button.hidden = Notification.permission !== "default";
  button.onclick = () => Notification.requestPermission().then(offerNotifications);
}

tabs.onmessage = ({ data }) => hear(data);
document.addEventListener("visibilitychange", () => takeTurn());
document.addEventListener("input", ({ target }) => target instanceof Element && target.toggleAttribute("data-keep", true));
document.addEventListener("holdpoint:refresh", refresh);
document.addEventListener("submit", (event) => (submitted = event));
window.addEventListener("pageshow", ({ persisted }) => persisted && (submitted = undefined));
takeTurn();
schedule();
offerNotifications();
