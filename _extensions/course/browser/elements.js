// Elements from a tag, attributes and children. Strings become text, never markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// An element in outline, for `patch`: far cheaper to make than the element itself.
export const sketch = (tag, attributes = {}, ...children) => ({ tag, attributes, children });

const drawnFrom = new WeakMap(); // each patched node's latest sketch or string

// Makes the parent's children match these sketches and strings, by editing the nodes that are there. Adding or
// removing one makes the browser test every :has() rule of the deck again, which costs more than all the rest.
export function patch(parent, children) {
  let node = parent.firstChild;
  for (const child of children) {
    if (!node || node.localName !== child.tag) {
      const fresh = child.tag ? document.createElementNS(parent.namespaceURI, child.tag) : new Text();
      node ? node.replaceWith(fresh) : parent.append(fresh);
      node = fresh;
    }
    const before = drawnFrom.get(node);
    drawnFrom.set(node, child);
    if (child.tag) edit(node, before?.attributes ?? {}, child);
    else if (before !== child) node.data = child;
    node = node.nextSibling;
  }
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function edit(element, before, { attributes, children }) {
  for (const name in before) if (!(name in attributes)) element.removeAttribute(name);
  for (const name in attributes) if (before[name] !== attributes[name]) element.setAttribute(name, attributes[name]);
  patch(element, children);
}

export const setText = (element, text) => patch(element, [text]);
