import { createApp, defineCustomElement, h, ref } from "vue";
import { kind, load, name, PARTS } from "./shared.js";

const texts = ref([]);
const loadAll = async () => (texts.value = await Promise.all(PARTS.map((part) => load(part))));
const paragraphs = (style) => texts.value.map((text) => h("p", { style }, text));

const pages = {
  timer() {
    setTimeout(loadAll, 1200);
    return paragraphs;
  },

  table() {
    loadAll();
    const row = (...cells) => h("tr", cells.map((cell) => h("td", cell)));
    const head = h("thead", h("tr", [h("th", "Site"), h("th", "Count")]));
    const rows = () => texts.value.map((_, part) => row(`Plot ${"ABCD"[part]}`, `${part + 1},250`));
    return () => [...paragraphs(), h("table", [head, h("tbody", rows())])];
  },

  // A list that scrolls inside the page, as in most dashboards.
  pane() {
    let isLoading = false;
    const more = async () => {
      if (isLoading || texts.value.length === PARTS.length) return;
      isLoading = true;
      texts.value.push(await load(texts.value.length, 0.1));
      isLoading = false;
    };
    more();
    const onScroll = ({ target }) => {
      if (target.scrollTop + target.clientHeight > target.scrollHeight - 50) more();
    };
    return () => h("div", { style: "height:500px;overflow:auto", onScroll }, paragraphs("height:800px"));
  },

  shadow() {
    const render = ({ text, $slots }) => [h("p", text), h("slot")];
    customElements.define("open-note", defineCustomElement({ props: ["text"], render }));
    customElements.define("closed-note", class extends HTMLElement {
      connectedCallback() {
        this.attachShadow({ mode: "closed" }).innerHTML = `<p>${this.dataset.text}</p>`;
      }
    });
    loadAll();
    return () => {
      const [first, slotted, nested, closed] = texts.value;
      return first && [
        h("open-note", { text: first }, [h("p", slotted), h("open-note", { text: nested })]),
        h("closed-note", { "data-text": closed }, h("p", "No slot takes this, so it is never shown.")),
      ];
    };
  },

  frames() {
    load(0).then((text) => texts.value.push(text));
    const frame = (origin, part) => h("iframe", { src: `${origin}/framed/${kind}/${name}/${part}` });
    const { otherOrigin } = document.body.dataset;
    return () => [...paragraphs(), frame("", 1), frame(otherOrigin, 2), frame("", 3)];
  },
};

const content = pages[kind]();
createApp({ render: () => h("article", [h("h1", "Field notes"), content()]) }).mount("#app");
