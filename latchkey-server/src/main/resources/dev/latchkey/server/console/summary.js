// The sale's heading, its tiles and charts, and its refusals.

import * as charts from './charts.js';
import { byId, cell, fill, make, meter, number, put, row, say, tile } from './dom.js';
import { count, moment, percent, plural, span, words } from './words.js';

// The service checks its ledger about once a second, and less often if it has many busy sales.
const FRESH_SECONDS = 5;
const SILENT_SECONDS = 40;

let acceptedMeter;
let refusedMeter;
let acceptedRate;

const rate = (perSecond) => (perSecond === undefined ? '–' : `${count(Math.ceil(perSecond - 0.25) || 0)}/s`);

function showStatus(status) {
  put('status', status ? words(status) : '');
  byId('status').className = `chip ${status.toLowerCase()}`;
}

export function start(sale) {
  [acceptedMeter, refusedMeter, acceptedRate] = [charts.rateMeter(), charts.rateMeter()];
  charts.forget();
  put('name', sale);
  showStatus('');
  ['rules', 'skus'].forEach((id) => put(id));
  ['available', 'held', 'sold', 'accepted', 'refused', 'lag'].forEach((id) => tile(id, '–', ''));
  ['absent', 'ledger-trouble'].forEach((id) => say(id));
  fill('refusals', [], 'Loading');
}

function statusOf({ status, rules }) {
  if (status === 'OPEN' && Date.parse(rules.opensAt) > Date.now()) {
    return 'SCHEDULED';
  }
  return status === 'OPEN' && Date.parse(rules.closesAt) <= Date.now() ? 'CLOSED' : status;
}

export function show({ sale, absence, purgedAt, refusals, ledger }) {
  byId('figures').hidden = byId('refusals-card').hidden = !sale;
  showStatus(sale ? statusOf(sale) : absence);
  say('absent', {
    LOST: 'Its figures come back with the recovery. Until then, only a ledger can find its orders.',
    PURGED: `This sale was purged from Redis on ${purgedAt && moment(purgedAt)}. If it had a ledger, you can still find its orders.`,
    IN_LEDGER: 'This is a past sale, which only the ledger has. You can still find its orders.',
    NOT_FOUND: 'Redis has no sale of this name, and remembers no purge of one. Check the name in the address.'
      + ' If the sale did exist, do not create it again: that could sell its units twice.',
  }[absence]);
  if (!sale) {
    put('rules');
    say('ledger-trouble');
    charts.interrupt();
    return;
  }
  showRules(sale.rules);
  showLevels(sale);
  showLedger(ledger);
  const { available, held, sold } = sale;
  charts.record({ available, held, sold, accepted: acceptedRate, refused: showRefusals(refusals) });
}

// Takes the count of accepted orders, or nothing if that could not be read.
export function showAccepted(accepted) {
  acceptedRate = acceptedMeter(accepted);
  tile('accepted', rate(acceptedRate), 'new orders, on all instances');
}

function showRules({ buyerLimit, opensAt, closesAt, retentionSeconds }) {
  put('rules', [
    buyerLimit && `${plural(buyerLimit, 'unit')} of a SKU per buyer`,
    opensAt && `from ${moment(opensAt)}`,
    closesAt && `until ${moment(closesAt)}`,
    retentionSeconds && `keeps orders for ${span(retentionSeconds)}`,
  ].filter(Boolean).join(' · '));
}

function showLevels({ skus, total, available, held, sold }) {
  put('skus', plural(skus, 'SKU'));
  if (held === undefined) {
    ['available', 'held'].forEach((id) => tile(id, '–', 'expired holds are being returned'));
  } else {
    tile('available', count(available), `of ${plural(total, 'unit')}`);
    tile('held', count(held), 'units that await confirmation');
  }
  tile('sold', count(sold), total ? `${sold === 1 ? 'unit' : 'units'}, ${percent(sold, total)} of the stock` : 'units');
}

// Returns their rate.
function showRefusals(counts) {
  const sorted = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  const perSecond = refusedMeter(sorted.reduce((sum, [, times]) => sum + times, 0));
  tile('refused', rate(perSecond), 'calls, by this instance only');
  fill('refusals', sorted.map(([reason, times]) => row(
    reason,
    cell(words(reason)),
    make('td', 'share wide-only', meter({ refused: times }, sorted[0][1])),
    number(count(times)),
  )), 'This instance has refused nothing.');
  return perSecond;
}

function showLedger(ledger) {
  const [figure, note, trouble] = describeLedger(ledger);
  tile('lag', figure, note);
  say('ledger-trouble', trouble);
}

function describeLedger(ledger) {
  if (!ledger) {
    return ['–', 'this instance keeps no ledger'];
  }
  const { status, ageSeconds, failure } = ledger;
  if (status?.state === 'STALLED' || (!status && failure)) {
    return ['Failing', 'orders wait in Redis', `The ledger is not recording this sale. That stops no order. ${status?.stoppedReason ?? failure}`];
  } else if (status?.stoppedReason) {
    // After a loss, the alert at the top says it all.
    return ['Stopped', words(status.state).toLowerCase(), status.state === 'DIFFERENT_SALE' ? status.stoppedReason : null];
  } else if (ageSeconds > SILENT_SECONDS) {
    return ['–', `not checked for ${count(ageSeconds)} s`, failure ?? "The ledger's database does not answer. That stops no order."];
  } else if (status?.state !== 'OK') {
    return ['–', 'not in the ledger yet'];
  }
  return [
    count(status.lag),
    ageSeconds > FRESH_SECONDS ? `events, as of ${ageSeconds} s ago` : status.lag ? 'events not yet in SQL' : 'SQL is up to date',
    status.refused ? `The ledger's database has refused ${plural(status.refused, 'event')}; see its table latchkey_refused_events.` : null,
  ];
}
