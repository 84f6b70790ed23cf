// Asks the service for each panel's data again and again, while the tab is in view.

import { ask } from './service.js';

const LONGEST_PAUSE_MILLIS = 15_000;
const PAUSE_PER_CALL = 5;

// A browser opens six connections to a host. Slow panels must leave some for the two vital polls and for an action.
const PANELS_AT_ONCE = 3;

// What the page shows. The polls read it.
export const view = { sale: null, locked: false };

export const every = (seconds) => () => seconds * 1000;

// For a call whose cost grows with the data, such as the scan for locks: the longer it takes, the less often it is made.
export const sparingly = (seconds) => (tookMillis) =>
  Math.max(seconds * 1000, Math.min(LONGEST_PAUSE_MILLIS, PAUSE_PER_CALL * tookMillis));

export const signedIn = () => !view.locked && {};
export const ofSale = () => !view.locked && view.sale !== null && { sale: view.sale };

const polls = [];
const waiting = [];
let running = 0;

async function inTurn(work) {
  if (running === PANELS_AT_ONCE) {
    await new Promise((start) => waiting.push(start));
  } else {
    running++;
  }
  const result = await work();
  if (waiting.length) {
    waiting.shift()();
  } else {
    running--;
  }
  return result;
}

// Polls while query() gives a query. Returns a function that starts afresh, and drops the answer that is on its way, so that
// one sale's figures never show under another's name.
export function poll({ call, query, pause, show, showProblem, vital = false }) {
  let timer;
  let latest;
  async function step() {
    clearTimeout(timer);
    latest?.abort();
    const abort = latest = new AbortController();
    const asked = !document.hidden && query();
    let started = performance.now();
    const send = () => {
      started = performance.now();
      return ask(call, asked, { abort });
    };
    const { data, problem } = asked ? await (vital ? send() : inTurn(send)) : {};
    if (abort !== latest) {
      return;
    }
    timer = setTimeout(step, pause(data ? performance.now() - started : 0));
    if (data) {
      show(data);
    } else if (problem) {
      showProblem(problem);
    }
  }
  timer = setTimeout(step);
  polls.push(step);
  return step;
}

export const refreshAll = () => polls.forEach((step) => step());

document.addEventListener('visibilitychange', refreshAll);
