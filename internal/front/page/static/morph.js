// morph makes a node equal to a freshly rendered one by changing only what
// differs, so that focus, selection and scroll positions survive a refresh.
export function morph(node, fresh) {
  if (isBeingRead(node)) node.classList.toggle("behind", node.textContent !== fresh.textContent);
  if (isBeingRead(node) || staysAsItIs(node) || node.isEqualNode(fresh)) return;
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

  // Output is replaced whole, since pairing thousands of rows would be slow.
  if (node.nodeName === "PRE") return node.replaceChildren(...fresh.childNodes);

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

// A refresh does not search again, and the links to other parts of a log must go with the part that is shown.
function staysAsItIs(node) {
  return node.hasAttribute?.("data-keep") || (node.id === "pager" && isBeingRead(document.getElementById("log")));
}

// isBeingRead reports whether a job's output has been scrolled back from its end, or holds a selection.
export function isBeingRead(node) {
  const selection = getSelection();
  return Boolean(node.classList?.contains("follows")) &&
    (node.scrollTop < -1 || (!selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node)));
}

// keepingPlace puts back the scroll positions and the selection, which a card loses when it moves to another section.
export function keepingPlace(change) {
  const scrolled = [...document.querySelectorAll(".output")].map((box) => [box, box.scrollTop]);
  const selection = getSelection();
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  const selected = !selection.isCollapsed && anchorNode.parentElement?.closest(".follows") && focusNode.parentElement?.closest(".follows");
  change();
  for (const [box, top] of scrolled) {
    if (top !== 0 && box.scrollTop !== top) box.scrollTop = top;
  }
  if (selected && selected.isConnected && selection.anchorNode !== anchorNode && anchorNode.isConnected) {
    selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  }
}

// Blank text between elements would pair up wrongly, and make the elements move.
export function dropBlanks(root) {
  for (const parent of root.querySelectorAll("#live, main, .feed, .rows, .card, footer")) {
    for (const child of [...parent.childNodes]) {
      if (child.nodeType === Node.TEXT_NODE && !child.nodeValue.trim()) child.remove();
    }
  }
}
