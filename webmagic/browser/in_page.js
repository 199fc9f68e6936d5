// Runs in every frame before the page's own scripts. settle.py and visit.py call what it defines.
(() => {
  const SHORT_TIMER_MS = 2000;
  const STEPS_PER_SCROLL = 20;
  const SCREENS_BEFORE_JUMPING = 10;
  const LOADING = /^(loading|please wait)\b[\w ,]{0,20}(…|\.\.\.)$|^loading$/i;
  const NO_TEXT = new Set(["script", "style", "noscript", "template"]);
  const RAW_TEXT = new Set(["script", "style", "xmp", "noembed", "noframes"]);
  const VOID = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
  const LOOKS = "data-webmagic-looks";
  const SUGGEST_LOOKS = new Set(["style", "hidden", "data-a-strike"]);
  const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const { setTimeout: setTimer, clearTimeout: clearTimer, requestAnimationFrame } = window;

  // A short timer may yet bring text. One that a timer set is a clock or a carousel.
  const timers = new Set();
  let inTimer = false;
  window.setTimeout = (action, delay, ...rest) => {
    if (typeof action !== "function") return setTimer(action, delay, ...rest);
    const id = setTimer(() => {
      timers.delete(id);
      inTimer = true;
      try {
        action.apply(window, rest);
      } finally {
        inTimer = false;
      }
    }, delay);
    if (!inTimer && !(delay > SHORT_TIMER_MS)) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clearTimer(id);
  };

  // A closed shadow root can be had only as it is made.
  const roots = new WeakMap();
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    roots.set(this, root);
    return root;
  };

  // What an observer watches may load as it comes into view.
  const watched = new WeakSet();
  const { observe } = IntersectionObserver.prototype;
  IntersectionObserver.prototype.observe = function (element) {
    observe.call(this, element);
    watched.add(element);
  };

  // A form's controls hide its properties: <input name="attributes"> would be form.attributes.
  const getter = (type, name) => {
    const { get } = Object.getOwnPropertyDescriptor(type.prototype, name);
    return (node) => get.call(node);
  };
  const tagOf = getter(Element, "localName");
  const attributesOf = getter(Element, "attributes");
  const childNodesOf = getter(Node, "childNodes");
  const typeOf = getter(Node, "nodeType");
  const openRootOf = getter(Element, "shadowRoot");

  // The children that are shown: a shadow root's, or those that were put into a slot.
  const childrenOf = (element) => {
    const slotted = (tagOf(element) === "slot" && element.assignedNodes?.()) || [];
    return slotted.length ? slotted : childNodesOf(roots.get(element) || openRootOf(element) || element);
  };

  const survey = () => {
    const found = { texts: [], elements: [] };
    const visit = (element) => {
      found.elements.push(element);
      for (const node of childrenOf(element)) {
        if (typeOf(node) === Node.TEXT_NODE) {
          if (node.data.trim()) found.texts.push(node);
        } else if (typeOf(node) === Node.ELEMENT_NODE && !NO_TEXT.has(tagOf(node))) {
          visit(node);
        }
      }
    };
    if (document.body) visit(document.body);
    return found;
  };

  const look = () => {
    let letters = 0;
    let saysLoading = false;
    const { texts, elements } = survey();
    for (const node of texts) {
      letters += node.data.replace(/[\d\s]/g, "").length; // a ticking clock is no change
      saysLoading ||= LOADING.test(node.data.trim()) && !!node.parentElement?.checkVisibility();
    }
    const waiting = timers.size > 0 || document.readyState === "loading";
    const hasMore = window === top && scrollable(elements).length > 0;
    return { letters, waiting, saysLoading, hasMore, hasScripts: document.scripts.length > 0 };
  };

  // Observers and scroll listeners run when a frame is drawn.
  const drawn = () =>
    new Promise((done) => {
      requestAnimationFrame(() => setTimer(done));
      setTimer(done, 200);
    });

  const scrolled = new Set();
  const hasMoreBelow = (box) => box.scrollTop + box.clientHeight < box.scrollHeight - 2;
  const isPane = (box) =>
    box.clientHeight > innerHeight / 4 &&
    hasMoreBelow(box) &&
    /auto|scroll/.test(getComputedStyle(box).overflowY);
  const scrollable = (elements) =>
    [document.scrollingElement, ...elements.filter(isPane)].filter((box) => box && hasMoreBelow(box));
  const shownTexts = () => new Set(survey().texts.map((node) => node.data));

  // A screen at a time at first. Far down a long page, straight to whatever may load next.
  let screens = 0;
  const stride = (box, stops) => {
    const screen = Math.min(box.clientHeight, innerHeight);
    if (screens < SCREENS_BEFORE_JUMPING) return screen;
    const below = stops.map((stop) => stop.getBoundingClientRect().top).filter((y) => y > screen);
    return below.reduce((nearest, y) => Math.min(nearest, y), box.scrollHeight) - screen / 2;
  };

  const scrollDown = async () => {
    const { elements } = survey();
    const stops = elements.filter((one) => watched.has(one) || tagOf(one) === "iframe");
    const boxes = scrollable(elements);
    const before = shownTexts();
    let moved = false;
    for (let step = 0; step < STEPS_PER_SCROLL; step++, screens++) {
      const moving = boxes.filter((box) => {
        const from = box.scrollTop;
        box.scrollBy({ top: stride(box, stops), behavior: "instant" });
        return box.scrollTop > from;
      });
      if (!moving.length) break;
      moving.forEach((box) => scrolled.add(box));
      moved = true;
      await drawn();
    }
    const after = shownTexts();
    return { moved, lost: [...before].filter((text) => !after.has(text)).length };
  };

  const scrollBack = async () => {
    if (!scrolled.size) return;
    scrolled.forEach((box) => box.scrollTo({ top: 0, behavior: "instant" }));
    await drawn();
    await drawn();
  };

  const escaped = (text, special) => text.replace(special, (character) => ESCAPES[character]);

  // Visibility is inherited, and a descendant can take it back.
  const isVisible = (element) => getComputedStyle(element).visibility === "visible";
  const showsAnything = (node) =>
    typeOf(node) === Node.ELEMENT_NODE && (isVisible(node) || [...childrenOf(node)].some(showsAnything));

  // How the styles make an element look, for the reader: see LOOKS in documents/html/dom/boilerplate.py.
  const looksOf = (element, vanishes) => {
    const style = getComputedStyle(element);
    if (vanishes || style.display === "none") return "hidden";
    return style.textDecorationLine.includes("line-through") ? "struck" : "";
  };

  // `frames` pairs each frame's element with its HTML. A frame's own is only its body's content.
  const serialize = (frames, isTop) => {
    const contents = new Map(frames);
    const attributes = (element, vanishes) => {
      let html = "";
      // On the root it tells the reader that every look is marked, so that it guesses none.
      let mustSay = element === document.documentElement;
      for (const { name, value } of attributesOf(element)) {
        mustSay ||= SUGGEST_LOOKS.has(name);
        // Once it is inside the page, a frame's relative link would lead elsewhere.
        const isAddress = !isTop && (name === "href" || name === "src");
        const whole = isAddress && typeof element[name] === "string" ? element[name] : value;
        if (name !== "srcdoc" && name !== LOOKS) html += ` ${name}="${escaped(whole, /[&<>"]/g)}"`;
      }
      const tag = tagOf(element);
      const looks = VOID.has(tag) || NO_TEXT.has(tag) ? "" : looksOf(element, vanishes);
      return looks || mustSay ? `${html} ${LOOKS}="${looks}"` : html;
    };
    // What is invisible as a whole is marked once, and kept, since the reader may take it for a fold.
    // Where only a part is invisible, that part's text leaves the gap that it leaves on the screen.
    const inner = (element, isMarked) => {
      const hidesText = !isMarked && !isVisible(element);
      let html = "";
      for (const node of childrenOf(element)) {
        if (typeOf(node) === Node.TEXT_NODE) html += hidesText ? " " : escaped(node.data, /[&<>]/g);
        else if (typeOf(node) === Node.ELEMENT_NODE) html += outer(node, isMarked);
      }
      return html;
    };
    const outer = (node, isMarked) => {
      const tag = tagOf(node);
      if (tag === "noscript") return "";
      if (tag === "slot" || tag === "frameset") return inner(node, isMarked);
      const keepsItsColumn = tag === "td" || tag === "th";
      const vanishes = !isMarked && !keepsItsColumn && !showsAnything(node);
      if (contents.has(node)) return `<div data-frame${attributes(node, vanishes)}>${contents.get(node)}</div>`;
      const start = `<${tag}${attributes(node, vanishes)}>`;
      if (VOID.has(tag)) return start;
      if (!RAW_TEXT.has(tag) || node instanceof SVGElement) {
        return `${start}${inner(node, isMarked || vanishes)}</${tag}>`;
      }
      const text = node.textContent.replace(/<(?=\/?script|\/style)/gi, "<\\");
      return `${start}${text}</${tag}>`;
    };
    if (!isTop) return document.body ? inner(document.body) : "";
    const doctype = document.compatMode === "BackCompat" ? "" : "<!DOCTYPE html>\n";
    return doctype + (document.documentElement ? outer(document.documentElement) : "");
  };

  Object.defineProperty(window, "__webmagic", { value: { look, scrollDown, scrollBack, serialize } });
})();
