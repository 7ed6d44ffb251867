// Building and updating elements. A string always becomes a text node, never markup.

/**
 * @param {Child[]} children
 * @return {(Node|string)[]}
 */
function nodesOf(children) {
  return children.flatMap(child => Array.isArray(child) ? nodesOf(child) : child ? [child] : []);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string|boolean|(() => void)>} attributes `onclick` is the only handler
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function')
      element.onclick = value;
    else if (name === 'style')  // the content security policy refuses the attribute
      element.style.cssText = String(value);
    else if (value !== false)
      element.setAttribute(name, value === true ? '' : value);
  }
  for (const node of nodesOf(children)) element.append(node);
  return element;
}

/**
 * @param {HTMLElement} shown
 * @param {HTMLElement} wanted
 */
function copyAttributes(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && name !== 'open') shown.removeAttribute(name);
  }
  for (const {name, value} of Array.from(wanted.attributes)) {
    if (name === 'open' || shown.getAttribute(name) === value) continue;
    if (name === 'style')
      shown.style.cssText = value;
    else
      shown.setAttribute(name, value);
  }
  shown.onclick = wanted.onclick;
}

/**
 * @param {Node} shown
 * @param {Node} wanted
 */
function copyChildren(shown, wanted) {
  const before = Array.from(shown.childNodes);
  const after = Array.from(wanted.childNodes);
  after.forEach((node, i) => {
    const old = before[i];
    if (!old) {
      shown.appendChild(node);
    } else if (old.nodeName !== node.nodeName) {
      old.replaceWith(node);
    } else if (old instanceof HTMLElement && node instanceof HTMLElement) {
      copyAttributes(old, node);
      copyChildren(old, node);
    } else if (!old.isEqualNode(node)) {
      old.replaceWith(node);
    }
  });
  for (const old of before.slice(after.length)) old.remove();
}

/**
 * Makes `parent` hold these children. It changes only what differs, so that a refresh keeps the
 * focus, the scroll position and selected text.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function show(parent, ...children) {
  copyChildren(parent, el('div', {}, children));
}
