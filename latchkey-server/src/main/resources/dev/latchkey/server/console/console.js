// Decides what the page shows: which sale, which page of its SKUs, and whether the service and Redis answer.

import * as charts from './charts.js';
import * as panels from './panels.js';
import { every, poll, sparingly, token } from './polling.js';

const { byId } = panels;
const HEADLINES = {
  NO_ANSWER: 'The service is unreachable.',
  REDIS_UNAVAILABLE: 'Redis is unreachable.',
};

let signedOut = false;
let sale = null;
let listed = null;
let pageStarts = [''];
let nextStart;

const always = (panel) => () => !signedOut && `console/${panel}`;
const ofSale = (panel, more = () => ({})) => () =>
  !signedOut && sale && `console/${panel}?${new URLSearchParams({ sale, ...more() })}`;

const refreshSales = poll(always('sales'), every(1), showSales, showTrouble);
const refreshLocks = poll(always('locks'), sparingly(2), panels.locks, panels.tableProblem('locks'));
const refreshLevels = poll(
  ofSale('levels', () => ({ from: pageStarts.at(-1) })), every(1), showLevels, unlessOutage(panels.tableProblem('levels')));
const refreshSale = [
  refreshLevels,
  poll(ofSale('summary'), every(1), showSummary, (problem) => {
    charts.interrupt();
    // In a cluster, the sale's own shard can be down while the list of sales still answers.
    panels.warn('summary-trouble', `${HEADLINES[problem.code] ?? ''} ${problem.detail}`);
    unlessOutage(panels.clearSummary)(problem);
  }),
  poll(ofSale('orders'), sparingly(1), panels.orders, unlessOutage(panels.tableProblem('orders'))),
  poll(ofSale('ledger'), every(2), panels.ledger, panels.ledgerProblem),
];

// In an outage the banner speaks for all panels, and they keep the last figures that were known.
function unlessOutage(showProblem) {
  return (problem) => problem.code in HEADLINES || showProblem(problem);
}

function setPulse(text, problem) {
  const [headline, detail] = byId('trouble').children;
  headline.textContent = HEADLINES[problem?.code] ?? 'The service reports a problem.';
  detail.textContent = `${problem?.code === 'NO_ANSWER' ? '' : problem?.detail} Any figures below are old; this page keeps trying.`;
  byId('trouble').hidden = !problem;
  byId('pulse').textContent = text;
  document.body.classList.toggle('stale', Boolean(problem));
}

function showTrouble(problem) {
  signedOut = problem.code === 'TOKEN_REQUIRED' || problem.code === 'ADMIN_ONLY';
  byId('sign-in').hidden = !signedOut;
  if (signedOut) {
    byId('data').hidden = true;
    byId('token-refused').hidden = !token.get();
    byId('token').focus();
    setPulse('Locked');
  } else {
    setPulse('Not live', problem);
  }
}

function showSales({ names }) {
  setPulse('Live');
  byId('sign-in').hidden = true;
  byId('data').hidden = false;
  if (!sale && (names.length > 0 || byId('empty').hidden)) {
    select(saleInAddress() ?? names[0] ?? null);
  }
  // A sale that has gone stays in view, with the reason: it may have been lost.
  const choices = !sale || names.includes(sale) ? names : [sale, ...names];
  if (listed !== JSON.stringify(choices)) {
    listed = JSON.stringify(choices);
    byId('sales').replaceChildren(...choices.map((name) => new Option(name, name, false, name === sale)));
  }
}

function saleInAddress() {
  return new URLSearchParams(location.hash.slice(1)).get('sale') || null;
}

function select(name) {
  sale = name;
  ['sale', 'sales', 'refusals-card'].forEach((id) => byId(id).toggleAttribute('hidden', !sale));
  byId('empty').hidden = Boolean(sale);
  if (!sale) {
    panels.sample(Boolean(token.get()));
    return;
  }
  document.title = `${sale} · Latchkey`;
  byId('sales').value = sale;
  byId('from').value = '';
  pageStarts = [''];
  nextStart = undefined;
  charts.forget();
  panels.startSale(sale);
  refreshSale.forEach((refresh) => refresh());
}

function showSummary(summary) {
  panels.summary(summary.sale, charts.record(summary.sale), summary.recoverCommand);
  panels.refusals(summary.refusals);
}

function showLevels(page) {
  nextStart = page.next;
  byId('next').disabled = nextStart === undefined;
  byId('previous').disabled = pageStarts.length === 1;
  panels.levels(page.items, pageStarts.at(-1) ? 'No SKU sorts at or after that.' : 'No SKUs are loaded.');
}

function turnTo(starts) {
  pageStarts = starts;
  byId('next').disabled = byId('previous').disabled = true;
  refreshLevels();
}

byId('next').addEventListener('click', () => turnTo([...pageStarts, nextStart]));
byId('previous').addEventListener('click', () => turnTo(pageStarts.slice(0, -1)));
byId('from').addEventListener('input', (event) => turnTo([event.target.value]));
byId('sales').addEventListener('change', (event) => location.assign(`#${new URLSearchParams({ sale: event.target.value })}`));
addEventListener('hashchange', () => select(saleInAddress()));

byId('sign-in').addEventListener('submit', (event) => {
  event.preventDefault();
  token.set(byId('token').value.trim());
  event.target.reset();
  signedOut = false;
  refreshSales();
  refreshLocks();
});
