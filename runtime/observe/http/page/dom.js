// Updates the document in place, so that focus and selected text survive. Data only ever becomes text.

/** A new copy of the `<template>` with this id. */
export const instantiate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

/** The first element in `root` that is marked `data-text="name"`. */
export const slot = (root, name) => root.querySelector(`[data-text="${name}"]`);

/** Writes `text` only if it differs, since writing ends a selection. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Writes each of `texts` into the slot of its name. A slot with no text is hidden. */
export function fill(root, texts) {
  for (const [name, text] of Object.entries(texts)) {
    const element = slot(root, name);
    setText(element, text);
    element.toggleAttribute("hidden", text === "");
  }
}

/** Colours `element` as "good", "warn", "bad", "busy" or "plain". */
export function setTone(element, tone) {
  if (element.dataset.tone !== tone) element.dataset.tone = tone;
}

/** The children of `parent` that hold the focus or selected text. */
function inUse(parent) {
  const selection = getSelection();
  const range = selection.isCollapsed ? null : selection.getRangeAt(0);
  const holds = (child) => child.contains(document.activeElement) || range?.intersectsNode(child);
  return new Set([...parent.children].filter(holds));
}

/**
 * Gives `parent` one copy of `template` for each of the first `limit` items, in order, and calls `update(child, item)`.
 * A child stays with its `key(item)`. One that is in use stays beyond the limit too, and the others move around it.
 */
export function showList(parent, items, { template, key, update, limit = Infinity }) {
  const pinned = inUse(parent);
  const spare = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const wanted = [];
  const seen = new Map();
  for (const item of items) {
    const name = key(item);
    seen.set(name, (seen.get(name) ?? 0) + 1);
    const id = `${seen.get(name)} ${name}`;
    let child = spare.get(id);
    if (wanted.length >= limit && !pinned.has(child)) continue;
    if (!spare.delete(id)) {
      child = instantiate(template);
      child.dataset.key = id;
    }
    update(child, item);
    wanted.push(child);
  }
  for (const child of spare.values()) child.remove();

  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next || pinned.has(child)) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
