// Says whether the figures are live. They are only while answers keep coming, about one a second, so a service that hangs is
// noticed without waiting for a call to time out. A probe that needs no Redis then tells which of the two is silent.

import { byId, make, put } from './dom.js';
import { view } from './polling.js';
import { ask } from './service.js';

const PROBE_AFTER_MILLIS = 1_600;
const STALE_AFTER_MILLIS = 2_500;
const PROBE_MILLIS = 2_000;

const HEADLINES = {
  NO_ANSWER: 'The service does not answer.',
  REDIS_UNAVAILABLE: 'Redis does not answer.',
};

// The present wait for an answer.
let wait = { timers: [] };

function show(text, problem) {
  put('pulse', text);
  byId('pulse').className = problem ? 'refused' : text === 'Live' ? 'available' : '';
  byId('trouble').hidden = !problem;
  document.body.classList.toggle('stale', Boolean(problem));
  if (problem) {
    put('trouble', make('strong', '', HEADLINES[problem.code] ?? problem.detail),
      ' Any figures below are old. This page keeps trying.');
  }
}

function showSilence(own) {
  if (own === wait && own.stale) {
    show('Not live', own.problem ?? { code: own.serviceAnswers ? 'REDIS_UNAVAILABLE' : 'NO_ANSWER' });
  }
}

async function probe(own) {
  const { problem } = await ask('access', {}, { timeoutMillis: PROBE_MILLIS });
  own.serviceAnswers = problem?.code !== 'NO_ANSWER';
  own.problem = own.serviceAnswers ? own.problem : undefined;
  showSilence(own);
  if (own === wait) {
    own.timers[0] = setTimeout(probe, PROBE_MILLIS, own);
  }
}

function startWaiting(text) {
  wait.timers.forEach(clearTimeout);
  const own = wait = { timers: [] };
  show(text);
  if (!document.hidden) {
    own.timers = [
      setTimeout(probe, PROBE_AFTER_MILLIS, own),
      setTimeout(() => showSilence(Object.assign(own, { stale: true })), STALE_AFTER_MILLIS),
    ];
  }
}

export const answered = () => startWaiting(view.locked ? 'Locked' : 'Live');

export function failed(problem) {
  const serviceAnswers = problem.code !== 'NO_ANSWER';
  showSilence(Object.assign(wait, { stale: true, serviceAnswers, problem: serviceAnswers ? problem : undefined }));
}

// A hidden tab does not poll, so what it shows is not live when it comes back.
document.addEventListener('visibilitychange', () => startWaiting('Connecting'));
startWaiting('Connecting');
