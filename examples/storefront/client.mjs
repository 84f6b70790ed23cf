// Calls a Latchkey service. Every call is safe to repeat, so this repeats those that got no final answer.
import { setTimeout as sleep } from 'node:timers/promises';

const SERVICE = process.env.LATCHKEY_URL ?? 'http://127.0.0.1:8080';
const TRIES = 10;
const TIMEOUT_MILLIS = 35_000;

/** The service said no. `code` says why, `state` is the order's, and `repeated` tells whether an earlier copy of the call may still arrive. */
export class Refusal extends Error {
  constructor(problem, repeated) {
    super(`${problem.code}: ${problem.detail}`);
    this.code = problem.code;
    this.state = problem.state;
    this.repeated = repeated;
  }
}

/** Tags a template, so that names and ids may hold any text. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** Returns a function that makes calls with this token. It throws a Refusal, or an Error if the outcome is unknown. */
export function client(token) {
  const headers = new Headers({ 'Content-Type': 'application/json' });
  if (token) headers.set('Authorization', `Bearer ${token}`);

  async function send(method, target, body) {
    const signal = AbortSignal.timeout(TIMEOUT_MILLIS);
    const response = await fetch(SERVICE + target, { method, headers, signal, body: JSON.stringify(body) });
    const answer = response.status === 204 ? null : await response.json();
    return { status: response.status, answer, retryAfter: Number(response.headers.get('Retry-After')) };
  }

  return async (method, target, body) => {
    for (let tried = 1; ; tried++) {
      const { status, answer, retryAfter, error } = await send(method, target, body).catch((error) => ({ error }));
      if (status < 300) return answer;
      if (status < 500 && status !== 429) throw new Refusal(answer, tried > 1);
      // The message leaves out the path, which may hold a lease's secret id.
      if (tried === TRIES) throw new Error(`The outcome is unknown: ${answer?.code ?? error?.message}. Run this again.`);
      await sleep((retryAfter || 1) * 1000 * (1 + Math.random()));
    }
  };
}
