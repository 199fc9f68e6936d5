// What widgets cannot be told from Python. This runs as a style element's onload handler.
const panel = this.closest(".wm-panel");
if (!panel || panel.dataset.wmListening) return;
panel.dataset.wmListening = true;

// JupyterLab takes letters typed in a dropdown for commands, such as x for "cut this cell".
panel.addEventListener("focusin", ({ target }) => {
  if (target.matches("select")) target.dataset.lmSuppressShortcuts = true;
});

// A field reports Enter before its text, so the kernel could not tell whether it had the whole key.
panel.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("[type=password]")) return;
  event.preventDefault();
  const save = event.target.closest(".wm-cell").querySelector("button");
  save.focus(); // which sends the text
  save.click();
}, true);

// The second click of a double click would land on whichever button took the first one's place.
panel.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.matches("button")) event.stopPropagation();
}, true);

// Widgets are told of a restart, but not of a kernel that died or was shut down.
const toolbar = panel.closest(".jp-NotebookPanel")?.querySelector(".jp-NotebookPanel-toolbar");
const gone = ["unknown", "dead", "autorestarting"].map((status) => `[data-status=${status}]`).join();
const watcher = new MutationObserver(() => {
  if (!toolbar.querySelector(`.jp-Notebook-ExecutionIndicator:is(${gone})`)) return;
  panel.classList.add("wm-retired");
  watcher.disconnect();
});
if (toolbar) watcher.observe(toolbar, { subtree: true, childList: true, attributes: true });
