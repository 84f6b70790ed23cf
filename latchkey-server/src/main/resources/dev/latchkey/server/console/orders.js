// The newest orders, and the look-up of one order with its history.

import { button, byId, fill, make, name, onButton, put, row, small } from './dom.js';
import { ofSale, poll, sparingly } from './polling.js';
import { ask, isOutage } from './service.js';
import { showAccepted } from './summary.js';
import { count, moment, words } from './words.js';

const SHOWN_LINES = 3;

// In a sale of millions of orders, the search for one's events takes seconds.
const LOOKUP_MILLIS = 120_000;

let lookup;

poll({ call: 'orders', query: ofSale, pause: sparingly(1), show: showRecent, showProblem });

export function start() {
  close();
  byId('order-id').value = '';
  put('orders-note');
  fill('orders', [], 'Loading');
}

const chip = (state) => make('span', `chip ${state.toLowerCase()}`, words(state));
const revisionOf = ({ revision }) => (revision < Number.MAX_SAFE_INTEGER ? `revision ${revision}` : 'final revision');

function line({ sku, quantity }, { refunded, writtenOff }) {
  const returns = Object.entries({ refunded, 'written off': writtenOff })
    .flatMap(([how, lines]) => lines.filter((each) => each.sku === sku).map((each) => `${count(each.quantity)} ${how}`));
  return make('li', '', make('span', 'whole', `${count(quantity)} ×`), ' ', name(sku),
    returns.length ? small(returns.join(', of which ')) : '');
}

const lines = (order, most) => make('ul', '', ...order.lines.slice(0, most).map((each) => line(each, order)));

function showRecent({ accepted, complete, newest }) {
  showAccepted(accepted);
  put('orders-note', complete && accepted ? `of ${count(accepted)} accepted, newest first` : 'newest first');
  fill('orders', newest.map((order) => row(
    order.id,
    make('td', 'lead', button('link', { id: order.id }, name(order.id)), order.revision ? small(revisionOf(order)) : ''),
    make('td', 'line', make('span', 'phone-only', 'Buyer '), name(order.buyer)),
    make('td', 'line', lines(order, SHOWN_LINES),
      order.lines.length > SHOWN_LINES ? small(`and ${order.lines.length - SHOWN_LINES} more`) : ''),
    make('td', 'end', chip(order.state)),
  )), complete && accepted === 0 ? 'No orders yet.' : 'The retention has removed the latest orders.');
}

function showProblem(problem) {
  showAccepted();
  if (!isOutage(problem)) {
    fill('orders', [], problem.detail);
  }
}

async function find(id) {
  lookup?.abort();
  const abort = lookup = new AbortController();
  put('order-title', 'Order ', name(id));
  put('order-body', make('p', 'quiet', 'Searching'));
  byId('order').hidden = false;
  byId('order-title').focus();
  const { data, problem } = await ask('order', { ...ofSale(), id }, { abort, timeoutMillis: LOOKUP_MILLIS });
  if (abort !== lookup) {
    return;
  } else if (problem) {
    put('order-body', make('p', problem.code === 'NO_SUCH_ORDER' ? '' : 'bad', problem.detail));
  } else {
    showOrder(data);
  }
}

function showOrder({ order, steps, notes }) {
  const facts = Object.entries({
    Buyer: order.buyer === undefined ? 'None: this id was cancelled, and no order of it was accepted' : name(order.buyer),
    'Held until': order.expiresAt && moment(order.expiresAt),
    Cart: order.revision > 0 && revisionOf(order),
    Lines: order.lines.length > 0 && lines(order),
  }).filter(([, value]) => value);
  put('order-title', 'Order ', name(order.id), ' ', chip(order.state), ' ', small(`as of ${new Date().toLocaleTimeString()}`));
  put('order-body', make('div', 'halves',
    make('dl', 'facts', ...facts.flatMap(([term, value]) => [make('dt', '', term), make('dd', '', value)])),
    make('div', '',
      make('h3', '', 'History'),
      ...notes.map((note) => make('p', '', note)),
      make('ol', 'steps', ...steps.map(({ time, description, expiresAt }) => make('li', '',
        small(moment(time)), description, expiresAt ? `, until ${moment(expiresAt)}` : ''))))));
}

function close() {
  lookup?.abort();
  lookup = undefined;
  byId('order').hidden = true;
}

byId('lookup').addEventListener('submit', (event) => {
  event.preventDefault();
  find(byId('order-id').value);
});
byId('order-close').addEventListener('click', () => {
  close();
  byId('order-id').focus();
});
onButton('orders', ({ id }) => find(id));
