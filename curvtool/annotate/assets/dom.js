// Writing to the page. Nothing is touched unless it changes, so focus, selections and open menus stay.

export const element = (id) => document.getElementById(id);

export function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** Hidden without a text. */
export function announce(id, text) {
  write(id, text || "");
  element(id).hidden = !text;
}

/** Not `disabled`, which would take the keyboard's focus away. */
export const enable = (id, isEnabled) => element(id).setAttribute("aria-disabled", !isEnabled);

function fill(id, content, make) {
  const key = JSON.stringify(content);
  if (element(id).dataset.content === key) return;
  element(id).dataset.content = key;
  element(id).replaceChildren(...content.map(make));
}

export function list(id, texts) {
  fill(id, texts, (textContent) => Object.assign(document.createElement("li"), { textContent }));
}

/** `options` are [value, text]. Hidden without any. */
export function offer(id, options, chosen) {
  const marked = options.map(([value, text]) => [text, value, String(value) === String(chosen)]);
  fill(id, marked, ([text, value, isChosen]) => new Option(text, value, isChosen, isChosen));
  element(id).hidden = !options.length;
}

/** Back to the server's choice, after one that it refused. */
export function resetMenu(id) {
  for (const option of element(id).options) option.selected = option.defaultSelected;
}
