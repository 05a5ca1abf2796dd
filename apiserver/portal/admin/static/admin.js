// Shows the fields that go with a choice, and asks before unsaved work is left behind.

function showChosen() {
  for (const part of document.querySelectorAll("[data-when]")) {
    if (!(part instanceof HTMLElement)) continue;
    const choice = part.closest("form")?.elements.namedItem(part.dataset.when ?? "");
    if (!(choice instanceof HTMLSelectElement)) continue;
    part.hidden = !part.dataset.is?.split(" ").includes(choice.value) || choice.closest("[hidden]") !== null;
  }
}

showChosen();
document.addEventListener("change", showChosen);

document.addEventListener("input", ({ target }) => {
  if (target instanceof Element) target.closest("form[data-keep]")?.setAttribute("data-unsaved", "");
});
document.addEventListener("submit", ({ target }) => {
  if (target instanceof Element) target.removeAttribute("data-unsaved");
});
document.addEventListener("click", ({ target }) => {
  if (target instanceof Element) target.closest("[data-discard]")?.closest("form")?.removeAttribute("data-unsaved");
});
addEventListener("beforeunload", (event) => {
  if (document.querySelector("[data-unsaved]")) event.preventDefault();
});
