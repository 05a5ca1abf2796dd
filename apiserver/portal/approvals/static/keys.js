// Keyboard shortcuts. No single key decides a gate: it moves to the button, and Ctrl+Enter presses that.

// Whether a letter moved the focus to a deciding button. Text meant for another window also holds spaces and line ends.
let byLetter = false;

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
    byLetter ||= target.matches("[name=decision]");
    if (target.matches("textarea, [name=decision]")) target.focus();
    else target.click();
  } else if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (key === "x") document.activeElement?.closest(".gates > li")?.querySelector("input")?.click();
  else if (key === "u") location.assign("/approvals");
  else return false;
  return true;
}

/** @param {KeyboardEvent} event */
function guard(event) {
  const { target, key } = event;
  if (key === "Tab" && event.type === "keydown" && !event.altKey && !event.metaKey) byLetter = false;
  if (!byLetter || !(target instanceof HTMLButtonElement) || target.name !== "decision" || (key !== " " && key !== "Enter")) return;
  event.preventDefault();
  if (event.type === "keydown" && key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) target.click();
}

// Browsers differ in which of these presses a button.
document.addEventListener("keydown", guard);
document.addEventListener("keypress", guard);
document.addEventListener("keyup", guard);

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
