// Keyboard shortcuts. No single key decides a gate: it moves to the button, and Enter presses that.

/** @param {number} step */
function move(step) {
  const rows = [...document.querySelectorAll(".gates > li")];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  rows[Math.max(at + step, 0)]?.querySelector("a")?.focus();
}

/** @param {string} key */
function press(key) {
  const target = document.querySelector(`[data-key="${key}"]`);
  if (target instanceof HTMLElement) {
    if (target.matches("textarea, [name=decision]")) target.focus();
    else target.click();
  } else if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (key === "x") document.activeElement?.closest(".gates > li")?.querySelector("input")?.click();
  else if (key === "u") location.assign("/approvals");
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.matches("textarea, select, input:not([type=checkbox])");
  if (typing && event.key === "Escape" && event.target instanceof HTMLElement) event.target.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !/^[a-z]$/.test(event.key)) return;
  if (press(event.key)) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement) || !target.matches("[data-select-all]")) return;
  const boxes = [...(target.form?.querySelectorAll("input") ?? [])];
  const all = boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = !all;
});
