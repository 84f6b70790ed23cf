// Decides which sale the page shows, and passes the two vital polls on to the panels.

import * as actions from './actions.js';
import { addressOf, saleInAddress } from './address.js';
import * as alerts from './alerts.js';
import * as charts from './charts.js';
import { byId, put, say } from './dom.js';
import './locks.js';
import * as orders from './orders.js';
import { every, ofSale, poll, refreshAll, signedIn, view } from './polling.js';
import * as pulse from './pulse.js';
import { sample } from './sample.js';
import { isOutage } from './service.js';
import { lockFor, showSignedIn } from './sign-in.js';
import * as stock from './stock.js';
import * as summary from './summary.js';

let names = [];
let listed;
let lastState;

// While a sale is shown, its summary says whether the page is live. In a cluster, its shard and the others fail apart.
const refreshSales = poll({
  call: 'sales',
  query: () => ofSale() || signedIn(),
  pause: () => (view.sale === null ? 1_000 : 2_000),
  show: showSales,
  showProblem: showSalesProblem,
  vital: true,
});

poll({ call: 'summary', query: ofSale, pause: every(1), show: showSummary, showProblem: showSummaryProblem, vital: true });

function showSales(sales) {
  names = sales.names;
  if (view.sale === null && names.length > 0) {
    const sale = sales.alerts.first[0]?.sale ?? names[0];
    history.replaceState(null, '', addressOf(sale));
    select(sale);
  } else if (view.sale === null) {
    pulse.answered();
    put('sample', sample(sales.authorization));
  }
  // A ledger that cannot be asked may know of a sale that Redis has lost.
  const unsure = view.sale === null && sales.ledgerFailure;
  byId('empty').hidden = view.sale !== null || Boolean(unsure);
  say('sales-trouble', unsure && `Redis has no sale, and the ledger cannot say whether it has lost one. ${sales.ledgerFailure}`);
  alerts.show(sales.alerts);
  showChoices();
  showSignedIn();
}

function showSalesProblem(problem) {
  if (lockFor(problem)) {
    return;
  } else if (view.sale === null) {
    pulse.failed(problem);
  } else if (problem.code !== 'NO_ANSWER') {
    say('sales-trouble', `The other sales cannot be checked${isOutage(problem) ? ', since a part of Redis does not answer.' : `. ${problem.detail}`}`);
  }
}

function showSummary(answer) {
  pulse.answered();
  showSignedIn();
  summary.show(answer);
  actions.offerFor(answer.sale?.status);
  const state = answer.sale?.status ?? answer.absence;
  if (lastState && lastState !== state) {
    refreshSales();
  }
  lastState = state;
}

function showSummaryProblem(problem) {
  if (!lockFor(problem)) {
    charts.interrupt();
    pulse.failed(problem);
  }
}

// A sale that has gone stays among the choices while it is shown.
function showChoices() {
  const choices = view.sale === null || names.includes(view.sale) ? names : [view.sale, ...names];
  if (listed !== JSON.stringify(choices)) {
    listed = JSON.stringify(choices);
    byId('sales').replaceChildren(...choices.map((name) => new Option(name, name)));
  }
  if (byId('sales').value !== view.sale) {
    byId('sales').value = view.sale;
  }
}

function select(sale) {
  view.sale = sale;
  lastState = undefined;
  document.title = sale === null ? 'Latchkey' : `${sale} · Latchkey`;
  byId('sale').hidden = byId('refusals-card').hidden = sale === null;
  byId('empty').hidden = true;
  [actions, summary, stock, orders].forEach((panel) => panel.start(sale ?? ''));
  showChoices();
  refreshAll();
}

byId('sales').addEventListener('change', (event) => location.assign(addressOf(event.target.value)));
addEventListener('hashchange', () => select(saleInAddress()));
select(saleInAddress());
