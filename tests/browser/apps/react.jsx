import { lazy, Suspense, useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import { kind, load, PARTS } from "./shared.js";

function Part({ number, delay = 0, children }) {
  const [text, setText] = useState();
  useEffect(() => void load(number, delay).then(setText), []);
  return text ? <><p>{text}</p>{children}</> : null;
}

const Late = () => PARTS.map((number) => <Part key={number} number={number} delay={0.8} />);

const Chunk = lazy(() => import("./chunk.jsx"));
const Chain = () => (
  <Part number={0} delay={0.2}>
    <Part number={1} delay={0.2}>
      <Suspense><Chunk Part={Part} /></Suspense>
    </Part>
  </Part>
);

function LazyList() {
  const [texts, setTexts] = useState([]);
  const end = useRef();
  useEffect(() => {
    if (texts.length === PARTS.length) return;
    const observer = new IntersectionObserver(async (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      setTexts([...texts, await load(texts.length, 0.1)]);
    });
    observer.observe(end.current);
    return () => observer.disconnect();
  }, [texts]);
  return <>{texts.map((text) => <p key={text} style={{ height: 1400 }}>{text}</p>)}<hr ref={end} /></>;
}

function Clock() {
  const [ticks, setTicks] = useState(1000);
  useEffect(() => {
    const id = setInterval(() => fetch("/api/ping").then(() => setTicks((n) => n + 1)), 300);
    return () => clearInterval(id);
  }, []);
  return <><time>{ticks}</time>{PARTS.map((number) => <Part key={number} number={number} />)}</>;
}

const Page = { late: Late, chain: Chain, list: LazyList, clock: Clock }[kind];
createRoot(document.querySelector("#app")).render(<article><h1>Field notes</h1><Page /></article>);
