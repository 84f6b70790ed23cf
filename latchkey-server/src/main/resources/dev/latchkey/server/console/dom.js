// Puts data on the page. All of it goes in as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

export const cell = (...children) => make('td', '', ...children);
export const small = (...children) => make('small', '', ...children);

// A user's text, which must not turn the words around it if it runs from right to left.
export const name = (text) => make('bdi', '', text);

// On a phone a table has no headings, so each number has its own.
export const number = (text, label, tone = '') =>
  make('td', `number ${tone}`, text, label ? make('span', 'phone-only', ` ${label}`) : '');

// A button whose data attributes say what it is for. A listener on its table reads them.
export function button(className, data, ...children) {
  const element = make('button', className, ...children);
  Object.assign(element.dataset, data);
  return element;
}

export function onButton(tableId, act) {
  byId(tableId).addEventListener('click', ({ target }) => {
    const pressed = target.closest('button');
    return pressed && act(pressed.dataset);
  });
}

export function meter(parts, whole) {
  return make('div', 'meter', ...Object.entries(parts).map(([tone, amount]) => {
    const part = make('span', tone);
    part.style.width = `${whole ? 100 * amount / whole : 0}%`;
    return part;
  }));
}

// Leaves what has not changed alone, so that it keeps its selection, and a screen reader does not repeat it.
export function put(id, ...children) {
  const fresh = byId(id).cloneNode();
  fresh.append(...children);
  if (!fresh.isEqualNode(byId(id))) {
    byId(id).replaceChildren(...fresh.childNodes);
  }
}

// Hides the element if there is nothing to say.
export function say(id, text) {
  put(id, text ?? '');
  byId(id).hidden = !text;
}

export function tile(id, figure, note) {
  put(id, figure);
  put(`${id}-note`, note);
  byId(id).classList.toggle('long', figure.length > 13);
}

export function row(key, ...cells) {
  const element = make('tr', '', ...cells);
  element.dataset.key = key;
  return element;
}

// Changes only the cells that differ, so that a button keeps the keyboard's focus while the figures beside it move.
export function fill(id, rows, whenEmpty) {
  const table = byId(id);
  const body = table.tBodies[0];
  const hadFocus = table.contains(document.activeElement);
  const wanted = rows.length ? rows : [row('', make('td', 'quiet', whenEmpty))];
  const keys = new Set(wanted.map((each) => each.dataset.key));
  [...body.rows].filter((old) => !keys.has(old.dataset.key)).forEach((old) => old.remove());
  wanted.forEach((fresh, place) => {
    const old = body.rows[place];
    if (old?.dataset.key === fresh.dataset.key) {
      [...fresh.cells].forEach((each, column) => each.isEqualNode(old.cells[column]) || old.cells[column].replaceWith(each));
    } else {
      body.insertBefore(fresh, old ?? null);
    }
  });
  [...body.rows].slice(wanted.length).forEach((old) => old.remove());
  table.tHead?.toggleAttribute('hidden', rows.length === 0);
  if (hadFocus && !table.contains(document.activeElement)) {
    table.focus({ preventScroll: true });
  }
}

// Unlike a disabled button, such a one keeps the keyboard's focus.
export const setUsable = (id, usable) => byId(id).setAttribute('aria-disabled', !usable);
export const isUsable = (id) => byId(id).getAttribute('aria-disabled') !== 'true';
