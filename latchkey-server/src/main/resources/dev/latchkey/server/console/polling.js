// Asks the service for one panel's data again and again.

const TOKEN = 'latchkey-token';
const TIMEOUT_MILLIS = 20_000;
const LONGEST_PAUSE_MILLIS = 15_000;
const PAUSE_PER_CALL = 5;

export const every = (seconds) => () => seconds * 1000;

// For a call whose cost grows with the data, such as the scan for locks: the longer it takes, the less often it is made.
export const sparingly = (seconds) => (tookMillis) =>
  Math.max(seconds * 1000, Math.min(LONGEST_PAUSE_MILLIS, PAUSE_PER_CALL * tookMillis));

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (value) => sessionStorage.setItem(TOKEN, value),
};

// Resolves to {data} or {problem}.
async function ask(path) {
  try {
    const response = await fetch(path, {
      headers: token.get() ? { Authorization: `Bearer ${token.get()}` } : {},
      cache: 'no-store',
      signal: AbortSignal.timeout(TIMEOUT_MILLIS),
    });
    return { [response.ok ? 'data' : 'problem']: await response.json() };
  } catch {
    return { problem: { code: 'NO_ANSWER', detail: 'The service does not answer.' } };
  }
}

// Polls while path() gives a path and the tab is in view. Returns a function that starts afresh, and drops the answer
// that is on its way, so that one sale's figures never show under another's name.
export function poll(path, pause, show, showProblem) {
  let timer;
  let latest = 0;
  async function step() {
    clearTimeout(timer);
    const turn = ++latest;
    const started = performance.now();
    const { data, problem } = path() && !document.hidden ? await ask(path()) : {};
    if (turn !== latest) {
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
  return step;
}
