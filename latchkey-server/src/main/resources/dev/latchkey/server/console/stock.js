// The table of SKUs, with its search and paging, and the count of those that are sold out.

import * as actions from './actions.js';
import { button, byId, fill, isUsable, make, meter, name, number, onButton, put, row, setUsable, tile } from './dom.js';
import { ofSale, poll, sparingly } from './polling.js';
import { isOutage } from './service.js';
import { count, plural } from './words.js';

// So many rows fit any screen. A phone shows no scroll bar to tell of more.
const FEW = 5;

let pageStarts;
let nextStart;

const soldOutOnly = () => byId('only-sold-out').checked;

const refresh = poll({
  call: 'levels',
  query: () => ofSale() && { ...ofSale(), find: byId('find').value, from: pageStarts.at(-1), soldOut: soldOutOnly() },
  pause: sparingly(1),
  show: showLevels,
  showProblem: (problem) => isOutage(problem) || clear(problem.detail),
});

poll({
  call: 'sold-out',
  query: ofSale,
  pause: sparingly(1),
  show: (soldOut) => showSoldOut(soldOut.count),
  showProblem: (problem) => isOutage(problem) || showSoldOut(),
});

export function start() {
  byId('find').value = '';
  byId('only-sold-out').checked = false;
  pageStarts = [''];
  clear('Loading');
  showSoldOut();
}

function showSoldOut(skus) {
  tile('sold-out', skus === undefined ? '–' : count(skus), `${skus === 1 ? 'SKU' : 'SKUs'} with none available`);
  byId('sold-out').classList.toggle('bad', skus > 0);
  byId('list-sold-out').hidden = !skus;
}

function clear(text) {
  setUsable('next', false);
  setUsable('previous', pageStarts.length > 1);
  put('found');
  fill('levels', [], text);
}

function showLevels({ items, next, prefix, exact }) {
  const kind = soldOutOnly() ? 'sold-out SKU' : 'SKU';
  const quoted = () => ['“', name(prefix), '”'];
  nextStart = next;
  setUsable('next', next !== undefined);
  setUsable('previous', pageStarts.length > 1);
  if (!prefix && soldOutOnly() && items.length > FEW) {
    put('found', `${count(items.length)} on this page. Scroll the list to see them all.`);
  } else if (!prefix || items.length === 0) {
    put('found');
  } else if (!exact) {
    put('found', make('strong', '', `No ${kind} is exactly `, ...quoted(), '.'), ' These only start with it.');
  } else if (pageStarts.length > 1) {
    put('found', 'These only start with ', ...quoted(), '.');
  } else {
    put('found', 'Found ', ...quoted(), items.length > 1 ? '. The SKUs after it only start with it.' : '.');
  }
  fill('levels', items.map(levelRow), whenEmpty(kind, prefix));
}

function whenEmpty(kind, prefix) {
  if (pageStarts.length > 1) {
    return 'There are no more.';
  } else if (prefix) {
    return `No ${kind} is or starts with “${prefix}”. Upper and lower case differ.`;
  }
  return soldOutOnly() ? 'No SKU is sold out.' : 'No SKUs are loaded.';
}

function levelRow({ sku, total, available, held, sold, shortfall }) {
  const restock = button('link', { sku }, 'Restock');
  restock.setAttribute('aria-label', `Restock ${sku}`);
  return row(
    sku,
    make('td', 'lead', name(sku), shortfall ? make('small', 'bad', `${plural(shortfall, 'unit')} short`) : ''),
    make('td', 'share wide-only', meter({ sold, held, available }, total)),
    number(count(available), 'available', available ? '' : 'bad'),
    number(count(held), 'held'),
    number(count(sold), 'sold'),
    make('td', 'end', restock));
}

function turnTo(starts) {
  pageStarts = starts;
  byId('levels-box').scrollTop = 0;
  setUsable('next', false);
  setUsable('previous', false);
  refresh();
}

// The old rows go at once, or they would pass for matches until the answer comes.
function search() {
  pageStarts = [''];
  clear('Searching');
  refresh();
}

byId('next').addEventListener('click', () => isUsable('next') && turnTo([...pageStarts, nextStart]));
byId('previous').addEventListener('click', () => isUsable('previous') && turnTo(pageStarts.slice(0, -1)));
byId('find').addEventListener('input', search);
byId('only-sold-out').addEventListener('change', search);
byId('list-sold-out').addEventListener('click', () => {
  byId('find').value = '';
  byId('only-sold-out').checked = true;
  byId('only-sold-out').focus({ preventScroll: true });
  byId('stock').scrollIntoView();
  search();
});
onButton('levels', ({ sku }) => actions.restock(sku));
