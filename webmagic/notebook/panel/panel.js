// Draws the views that the kernel sends, and sends back what the user asks for.
//
// Nothing here touches the widget's synced state, which a notebook may save. A control shows only
// what the kernel last said, so a kernel that is busy or gone cannot make it lie.

const PATIENCE_MS = 1000; // before the panel says that the kernel has not answered
const QUIET_MS = 2500; // longer than the kernel leaves between signs of life while a cell runs
const UNANSWERED =
  "The kernel has not answered, so what is shown may be out of date. If it is busy, your changes " +
  "will show when it is free. If it was stopped, they were not saved: run this cell again, or " +
  'save a key with `import webmagic; webmagic.set_key("tavily")`.';

// Strings among the children stay text.
function make(tag, classes = "", properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.className = classes.replace(/\S+/g, "wm-$&");
  made.append(...children.filter(Boolean));
  return made;
}

function button(verb, subject, action, classes = "") {
  // The second click of a double click would land on whichever button took the first one's place.
  const onclick = (event) => event.detail > 1 || action();
  return make("button", classes, { type: "button", ariaLabel: `${verb} ${subject}`, onclick }, verb);
}

// Unchanged text is left alone, so that it stays selected and is not read aloud again.
function say(element, text, tone) {
  if (element.textContent !== (text || "")) element.textContent = text || "";
  if (tone) element.dataset.tone = tone;
}

const note = () => make("div", "note", { role: "status" });

// Each of these makes one part, and returns its element and a function that brings it up to date.

function heading({ title, hint }) {
  const name = make("span", "", { role: "heading", ariaLevel: 3 }, title);
  return { element: make("div", "heading", {}, name, make("span", "hint", {}, hint)), show() {} };
}

function control(part, panel) {
  const isSwitch = typeof part.value === "boolean";
  const isText = !isSwitch && !part.choices.length;
  const input = part.choices.length
    ? make("select", "", {}, ...part.choices.map((choice) => new Option(choice)))
    : make("input", "", { type: isSwitch ? "checkbox" : "text", placeholder: part.example });
  const property = isSwitch ? "checked" : "value";
  const refusal = note();
  let shown = part; // what the text in the field is an edit of
  input.ariaLabel = part.title;
  input.spellcheck = false;

  function reset() {
    shown = part;
    input[property] = part.value;
    input.ariaInvalid = null;
    say(refusal, "");
  }

  async function submit() {
    const value = input[property];
    const request = { action: "set", name: part.name, value, shown: shown.list };
    reset();
    if (value === part.value) return;
    const reply = await panel.ask(request, `Saved: ${part.title}`);
    if (!reply.refusal) return;
    say(refusal, `Not saved: ${reply.refusal}`, "bad");
    if (isText) Object.assign(input, { value, ariaInvalid: true }); // it stays, to be corrected
  }

  input.onchange = submit;
  reset();
  return {
    input,
    refusal,
    isSwitch,
    isEdited: () => input[property] !== shown.value,
    show(latest, afresh) {
      const hasChanged = latest.value !== part.value;
      const isBeingTyped = isText && input.matches(":focus") && input.value !== shown.value;
      part = latest;
      if (afresh || (hasChanged && !isBeingTyped)) reset();
    },
  };
}

function field(part, panel) {
  const made = control(part, panel);
  const caption = make("span", "caption", {}, part.title);
  const label = made.isSwitch
    ? make("label", "switch", {}, made.input, part.title)
    : make("label", "captioned", {}, caption, made.input);
  const hint = part.hint && make("span", "hint", {}, part.hint);
  return { ...made, element: make("div", "line", {}, label, hint, made.refusal) };
}

function secretEditor(part, panel) {
  const { name, title } = part;
  const input = make("input", "", { type: "password", ariaLabel: title, autocomplete: "off" });
  const place = make("span", "place");
  const [outcome, problem] = [note(), note()];
  let step = null; // "edit" or "delete", while one is under way
  let version = null; // of the settings that the outcome speaks of

  const save = button("Save", title, () => {
    const secret = new TextEncoder().encode(input.value);
    if (secret.length) finish("save_secret", "Not saved", `Saved: ${title}`, [secret.buffer]);
  });
  const edit = button("Edit", title, () => begin("edit"));
  const remove = button("Delete", title, () => begin("delete"));
  const erase = () => finish("delete_secret", "Not deleted", `Deleted: ${title}`);
  const confirm = button("Confirm", `deleting ${title}`, erase, "danger");
  const cancel = button("Cancel", `changing ${title}`, () => begin(null));
  const cell = make("div", "cell", {}, input, place, save, edit, remove, confirm, cancel);
  input.placeholder = part.example;
  input.onkeydown = (event) => event.key === "Enter" && save.click();

  function draw() {
    const isTyping = !part.place || step === "edit";
    input.hidden = save.hidden = !isTyping;
    place.hidden = isTyping;
    edit.hidden = remove.hidden = isTyping || step !== null;
    confirm.hidden = step !== "delete";
    cancel.hidden = step === null;
    remove.disabled = !part.is_deletable;
    place.title = part.place ?? "";
    if (step === "delete") say(place, "Delete for good?", "bad");
    else say(place, part.place, "dim");
    say(problem, part.problem, "bad");
  }

  function begin(next, takesFocus = true) {
    [step, input.value] = [next, ""];
    say(outcome, "");
    draw();
    // The button that had the keyboard's focus may have just been hidden.
    if (takesFocus) [input, cancel, edit].find((one) => !one.hidden).focus();
  }

  async function finish(action, failed, done, buffers) {
    input.value = "";
    const reply = await panel.ask({ action, name }, done, buffers);
    const hasFocus = cell.matches(":focus-within") || document.activeElement === document.body;
    if (!reply.refusal) begin(null, hasFocus);
    if (reply.refusal) say(outcome, `${failed}: ${reply.refusal}`, "bad");
    else say(outcome, reply.caveat, "warn");
    version = reply.view.version;
  }

  return {
    input: cell,
    refusal: make("div", "notes", {}, outcome, problem),
    isEdited: () => input.value !== "",
    show(latest, afresh) {
      part = latest;
      if (!part.place) step = null;
      else if (input.value) step = "edit"; // another kernel has saved one meanwhile
      if (afresh || version !== panel.version) say(outcome, "");
      draw();
    },
  };
}

function secret(part, panel) {
  const made = secretEditor(part, panel);
  const label = make("div", "captioned", {}, make("span", "caption", {}, part.caption), made.input);
  const hint = make("span", "hint", {}, part.hint);
  return { ...made, element: make("div", "line", {}, label, hint, made.refusal) };
}

function provider(part, panel) {
  const toggle = part.switch && control(part.switch, panel);
  const entry = part.entry && (part.entry.kind === "secret" ? secretEditor : control)(part.entry, panel);
  const [state, quota] = [make("span", "state"), make("span", "hint")];
  const [untested, ...findings] = [note(), note(), note()]; // the quota's and the test's
  const test = button("Test", part.title, () => {
    if (entry?.isEdited()) say(untested, `Not tested: save the ${part.entry.title} first.`, "warn");
    else panel.ask({ action: "test", name: part.name });
  });
  const element = make(
    "div",
    "row",
    {},
    toggle ? make("label", "switch", {}, toggle.input, part.title) : make("span", "name", {}, part.title),
    make("div", "status", {}, state, quota),
    make("div", "entry", {}, entry?.input),
    test,
    make("div", "notes", {}, toggle?.refusal, entry?.refusal, untested, ...findings),
  );
  return {
    element,
    show(latest, afresh) {
      toggle?.show(latest.switch, afresh);
      entry?.show(latest.entry, afresh);
      say(state, latest.status, latest.tone);
      say(quota, latest.quota && ` · ${latest.quota}`);
      findings.forEach((one, index) => say(one, ...(latest.notes[index] ?? [])));
      if (!entry?.isEdited()) say(untested, "");
      test.disabled = !latest.is_testable;
    },
  };
}

const KINDS = { heading, field, secret, provider };
const partsOf = (view) => [...view.choosers, ...view.pages.flatMap((page) => page.parts)];

// Makes everything under the title from the first view, and returns what shows any view in it.
function drawBody(body, first, panel) {
  const made = new Map(partsOf(first).map((part) => [part, KINDS[part.kind](part, panel)]));
  const elements = (parts) => parts.map((part) => made.get(part).element);
  const [warnings, usage] = [note(), make("div", "usage")];
  const pages = first.pages.map(({ parts }) => make("div", "page", { role: "tabpanel" }, ...elements(parts)));
  const tabs = first.pages.map(({ title }) => make("button", "tab", { role: "tab" }, title));
  pages.at(-1).append(usage);

  function open(chosen) {
    tabs.forEach((tab, index) => {
      tab.ariaSelected = tab === chosen;
      pages[index].hidden = tab !== chosen;
    });
    panel.isUsageOpen = chosen === tabs.at(-1);
    if (panel.isUsageOpen) panel.ask({ action: "look" });
  }

  for (const tab of tabs) tab.onclick = () => open(tab);
  open(tabs[0]);
  const choosers = make("div", "choosers", {}, ...elements(first.choosers));
  body.append(choosers, warnings, make("div", "tabs", { role: "tablist" }, ...tabs), ...pages);
  return (view, afresh) => {
    const parts = partsOf(view);
    [...made.values()].forEach((one, index) => one.show(parts[index], afresh));
    say(warnings, view.warnings.join("\n"), "warn");
    if (view.usage) usage.innerHTML = view.usage; // which the kernel has escaped
  };
}

function render({ model, el }) {
  const [saved, error, unanswered, body] = [note(), note(), note(), make("div", "body")];
  const awaited = new Map(); // what to do with each reply, by its request's id
  const panel = { ask, version: null, isUsageOpen: false };
  let showBody, lateTimer, lookTimer;
  let [asked, lastHeard] = [0, 0];

  function ask(request, done = "", buffers = []) {
    const id = Math.random().toString(36);
    if (!awaited.size) lateTimer = setTimeout(() => setLate(true), PATIENCE_MS);
    return new Promise((resolve) => {
      awaited.set(id, { request, done, resolve, order: asked++ });
      try {
        model.send({ ...request, id, usage: panel.isUsageOpen }, undefined, buffers);
      } catch {
        setLate(true); // the connection has been closed
      }
    });
  }

  function setLate(isLate) {
    clearTimeout(lateTimer);
    el.classList.toggle("wm-late", isLate);
    say(unanswered, isLate && UNANSWERED, "warn");
    if (isLate) say(saved, "");
  }

  function hear(message) {
    lastHeard = Date.now();
    const { view } = message;
    if (!view) return;
    const { request, done, resolve, order } = awaited.get(message.id) ?? {};
    // Any view answers a look. Replies come in order, so a request before this one was lost.
    for (const [id, one] of awaited) {
      if (one.request.action === "look" || (request && one.order <= order)) awaited.delete(id);
    }
    if (!awaited.size) setLate(false);
    // What was refused because the files were broken was no fault of the value.
    const afresh = request?.action === "reload" || (error.textContent !== "" && !view.error);
    if (afresh || message.refusal || view.version !== panel.version) say(saved, "");
    if (done && !message.refusal) say(saved, done, "dim");
    panel.version = view.version;
    say(error, view.error, "bad");
    if (view.pages) (showBody ??= drawBody(body, view, panel))(view, afresh);
    resolve?.(message);
  }

  // A kernel that has stopped cannot say so. Asking only after the user has done something leaves
  // an idle kernel idle, for a hub to shut down.
  function lookSoon() {
    clearTimeout(lookTimer);
    lookTimer = setTimeout(() => {
      const { top, bottom } = el.getBoundingClientRect();
      const isInSight = bottom > 0 && top < innerHeight;
      if (isInSight && !awaited.size && Date.now() - lastHeard >= QUIET_MS) ask({ action: "look" });
    }, QUIET_MS);
  }

  const title = make("span", "title", { role: "heading", ariaLevel: 2 }, "Web settings");
  const reload = button("Reload", "settings and quotas", () => ask({ action: "reload" }));
  el.classList.add("wm-panel", "mathjax_ignore", "tex2jax_ignore");
  // Or JupyterLab takes letters typed in a dropdown for commands, such as x for "cut this cell".
  el.addEventListener("focusin", ({ target }) => {
    if (target.matches("select, button, [type=checkbox]")) target.dataset.lmSuppressShortcuts = true;
  });
  el.append(make("div", "top", {}, title, saved, reload), unanswered, error, body);
  el.onpointerenter = lookSoon;
  document.addEventListener("focusin", lookSoon);
  model.on("msg:custom", hear);
  ask({ action: "look" });
  return () => {
    document.removeEventListener("focusin", lookSoon);
    model.off("msg:custom", hear);
    clearTimeout(lookTimer);
  };
}

export default { render };
