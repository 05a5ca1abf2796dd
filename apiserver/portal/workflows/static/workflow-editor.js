// Redraws the graph, and lists what is wrong, as a definition is typed. Text that cannot be read keeps the last graph.

const editor = document.querySelector("form[data-preview]");
let pause = 0;
let latest = new AbortController();

/** @param {HTMLFormElement} form */
async function redraw(form) {
  latest.abort();
  latest = new AbortController();
  const body = new URLSearchParams();
  for (const [name, value] of new FormData(form)) body.append(name, String(value));
  try {
    const reply = await fetch(form.dataset.preview ?? "", { method: "POST", body, signal: latest.signal, headers: { "Holdpoint-Refresh": "1" } });
    const parts = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const id of ["findings", "drawing"]) {
      const fresh = parts.getElementById(id);
      if (fresh) document.getElementById(id)?.replaceWith(fresh);
    }
  } catch {
    // A newer request took its place, or the server is away. Publishing checks everything again.
  }
}

if (editor instanceof HTMLFormElement) {
  editor.querySelector("textarea")?.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(() => redraw(editor), 300);
  });
}
