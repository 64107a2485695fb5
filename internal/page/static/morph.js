// morph makes a node equal to a freshly rendered one by changing only what
// differs, so that focus, selection and scroll positions survive a refresh.
export function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }

  const spare = [...node.childNodes];
  const children = [...fresh.childNodes].map((child) => {
    const index = spare.findIndex((old) => old.nodeName === child.nodeName && old.id === child.id);
    if (index < 0) return child;
    const [old] = spare.splice(index, 1);
    morph(old, child);
    return old;
  });
  for (const old of spare) old.remove();
  children.forEach((child, index) => {
    if (node.childNodes[index] !== child) node.insertBefore(child, node.childNodes[index] ?? null);
  });
}

// Blank text between elements would pair up wrongly, and make the elements move.
export function dropBlanks(root) {
  for (const parent of root.querySelectorAll("#live, main, .feed, .rows, .card, footer")) {
    for (const child of [...parent.childNodes]) {
      if (child.nodeType === Node.TEXT_NODE && !child.nodeValue.trim()) child.remove();
    }
  }
}
