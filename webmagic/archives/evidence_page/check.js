// Checks the zip's files against their hashes, and each part of the page against its digest.
"use strict";

async function sha256(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// The zip is our own, so each local header has its file's size, and nothing lies between files.
function objectsInZip() {
  const binary = atob(document.getElementById("zip").getAttribute("href").split(",")[1]);
  const zip = new Uint8Array(binary.length);
  for (let at = 0; at < zip.length; at++) zip[at] = binary.charCodeAt(at);
  const view = new DataView(zip.buffer);
  const objects = new Map();
  for (let at = 0; view.getUint32(at, true) === 0x04034b50; ) {
    const nameEnd = at + 30 + view.getUint16(at + 26, true);
    const start = nameEnd + view.getUint16(at + 28, true);
    const end = start + view.getUint32(at + 18, true);
    const [folder, ...digits] = binary.slice(at + 30, nameEnd).split("/");
    const isDeflated = view.getUint16(at + 8, true) === 8;
    if (folder === "objects") objects.set(digits.join(""), [zip.subarray(start, end), isDeflated]);
    at = end;
  }
  return objects;
}

function contentOf([bytes, isDeflated]) {
  const stream = new Response(bytes).body;
  const content = isDeflated ? stream.pipeThrough(new DecompressionStream("deflate-raw")) : stream;
  return new Response(content).arrayBuffer();
}

// `with_digest` in markup.py works out the same.
function digestOf(part) {
  const addresses = Array.from(
    part.querySelectorAll("[href], [src]"),
    (one) => one.getAttribute("href") ?? one.getAttribute("src"),
  );
  return sha256(new TextEncoder().encode([part.textContent, ...addresses].join("\n")));
}

function offerOriginal(button, object) {
  button.hidden = false;
  button.onclick = async () => {
    const file = new Blob([await contentOf(object)], { type: "application/octet-stream" });
    const link = { href: URL.createObjectURL(file), download: button.dataset.name };
    Object.assign(document.createElement("a"), link).click();
  };
}

async function check(status) {
  const objects = objectsInZip();
  const intact = new Set();
  for (const [hash, object] of objects) {
    if ((await contentOf(object).then(sha256, () => null)) === hash) intact.add(hash);
  }
  const parts = document.querySelectorAll("[data-digest]");
  const altered = [];
  for (const part of parts) {
    const needed = part.dataset.objects?.match(/\w{64}/g) ?? [];
    if (needed.every((one) => intact.has(one)) && (await digestOf(part)) === part.dataset.digest) {
      const button = part.querySelector("button");
      if (button) offerOriginal(button, objects.get(button.dataset.object));
    } else {
      part.classList.add("altered");
      altered.push(part.id.replace("-", " "));
    }
  }
  if (parts.length !== Number(status.dataset.parts)) altered.push("the number of its parts");
  if (intact.size !== Number(status.dataset.files)) altered.push("the zip");
  return altered;
}

addEventListener("DOMContentLoaded", async () => {
  const status = document.getElementById("check");
  const say = (className, textContent) => Object.assign(status, { className, textContent });
  if (!(crypto.subtle && window.DecompressionStream)) {
    return say("doubt", "The hashes were not checked. Save this file, and open it in a recent browser.");
  }
  say("", "Checking the hashes…");
  const altered = await check(status).catch(() => ["the zip"]);
  if (altered.length) {
    say("bad", `This page has been altered or damaged. Do not rely on it. See ${altered.join(", ")}.`);
  } else {
    say("good", "This page agrees with itself: its text and its stored sources match their hashes.");
  }
});
