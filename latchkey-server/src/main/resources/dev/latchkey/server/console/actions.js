// Pause, resume and restock, each behind a confirmation. An action keeps the sale that was shown when its dialog opened.

import { byId, name, put, say, setUsable } from './dom.js';
import { refreshAll, view } from './polling.js';
import { ask } from './service.js';
import { count, plural, words } from './words.js';

const TIMEOUT_MILLIS = 10_000;
const DONE_MILLIS = 6_000;
const MOST_UNITS = 1e12;

const SWITCHES = {
  OPEN: {
    call: 'pause',
    verb: 'Pause',
    text: 'New orders are refused until you resume it. Held orders can still be confirmed, and still expire.',
    done: 'The sale is paused.',
  },
  PAUSED: {
    call: 'resume',
    verb: 'Resume',
    text: 'It takes new orders again at once, within its hours.',
    done: 'The sale is open.',
  },
};

const dialog = byId('confirm');
let offered;
let perform;
let sending = false;
let doneTimer;

// A suspended sale gets no button: resuming it would accept its loss. The service refuses that too.
export function offerFor(status) {
  offered = SWITCHES[status];
  put('switch', offered?.verb ?? '');
  byId('switch').hidden = !offered;
  document.body.classList.toggle('no-restock', !offered);
}

export function start() {
  dialog.close();
  put('done');
  offerFor();
}

// The action resolves to {done} or {trouble}, each a sentence.
function confirmFirst(title, text, verb, action, asksUnits = false) {
  perform = action;
  put('done');
  put('confirm-title', ...title);
  put('confirm-text', ...text);
  put('confirm-yes', verb);
  put('confirm-no', 'Cancel');
  say('confirm-trouble');
  byId('units-label').hidden = !asksUnits;
  dialog.showModal();
  byId(asksUnits ? 'units' : 'confirm-no').focus();
}

function switchStatus() {
  const { sale } = view;
  const { call, verb, text, done } = offered;
  confirmFirst([`${verb} `, name(sale), '?'], [text], `${verb} the sale`, async () => {
    const { problem } = await ask(call, { sale }, { method: 'POST', timeoutMillis: TIMEOUT_MILLIS });
    if (!problem) {
      return { done };
    }
    return { trouble: didNothing(problem) ? problem.detail : `${problem.detail} It may have worked. Trying again is safe.` };
  });
}

const didNothing = ({ status, code }) => status < 500 || code === 'SALE_SUSPENDED';

const refusal = (status) =>
  (status === 'TOTAL_LIMIT' ? `A SKU can have ${count(MOST_UNITS)} units in all.` : `The sale refused: ${words(status)}.`);

function unitsTyped() {
  const text = byId('units').value.trim();
  return /^\d+$/.test(text) && text >= 1 && text <= MOST_UNITS ? Number(text) : undefined;
}

// A restock has an id, which the sale applies once. The tab keeps it from before the first try until the sale has answered
// it, also through a reload, so whoever tries again sends the same restock.
export function restock(sku) {
  if (sending) {
    return;
  }
  const { sale } = view;
  const key = `latchkey-restock ${JSON.stringify([sale, sku])}`;
  const unsettled = () => JSON.parse(sessionStorage.getItem(key));
  const id = `console-${[...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join('')}`;
  const insist = (problem) => {
    byId('units').readOnly = true;
    put('confirm-yes', 'Try again');
    put('confirm-no', 'Close');
    return `${problem} The ${plural(unsettled().units, 'unit')} may have been added. Try again: they are added only once.`;
  };

  Object.assign(byId('units'), { value: unsettled()?.units ?? '', readOnly: false });
  const text = ['In the sale ', name(sale), ', these units are added to its total and go on sale.'];
  confirmFirst(['Restock ', name(sku), '?'], text, 'Add units', async () => {
    const earlier = unsettled();
    const body = earlier ?? { id, sku, units: unitsTyped() };
    if (!body.units) {
      return { trouble: `Give a whole number from 1 to ${count(MOST_UNITS)}, in digits only.` };
    }
    sessionStorage.setItem(key, JSON.stringify(body));
    byId('units').readOnly = true;
    const { data, problem } = await ask('restock', { sale }, { method: 'POST', body, timeoutMillis: TIMEOUT_MILLIS });
    if (problem && (earlier || !didNothing(problem))) {
      return { trouble: insist(problem.detail) };
    }
    sessionStorage.removeItem(key);
    byId('units').readOnly = false;
    return data?.status === 'ACCEPTED'
      ? { done: `Added ${plural(body.units, 'unit')} to ${sku}.` }
      : { trouble: `Nothing was added. ${problem?.detail ?? refusal(data.status)}` };
  }, true);
  if (unsettled()) {
    say('confirm-trouble', insist('An earlier restock got no answer.'));
  }
}

function tell(text) {
  put('done', text);
  clearTimeout(doneTimer);
  doneTimer = setTimeout(() => put('done'), DONE_MILLIS);
}

function setSending(now) {
  sending = now;
  ['confirm-yes', 'confirm-no'].forEach((id) => setUsable(id, !now));
}

byId('confirm-form').addEventListener('submit', async (event) => {
  event.preventDefault();
  if (sending) {
    return;
  }
  setSending(true);
  say('confirm-trouble');
  const { done, trouble } = await perform();
  setSending(false);
  refreshAll();
  if (trouble && dialog.open) {
    say('confirm-trouble', trouble);
  } else {
    dialog.close();
    tell(done ?? trouble);
  }
});

// The second half of a double click on the page must not confirm the dialog that the first half opened.
byId('confirm-yes').addEventListener('click', (event) => event.detail > 1 && event.preventDefault());

// A call that has left cannot be cancelled, so the dialog waits for it.
byId('confirm-no').addEventListener('click', () => sending || dialog.close());
dialog.addEventListener('cancel', (event) => sending && event.preventDefault());

byId('switch').addEventListener('click', () => sending || switchStatus());
byId('units').addEventListener('input', () => {
  put('confirm-yes', `Add ${unitsTyped() ? plural(unitsTyped(), 'unit') : 'units'}`);
  say('confirm-trouble');
});
