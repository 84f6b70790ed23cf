// Calls the service, with the token that this tab keeps.

const TOKEN = 'latchkey-token';

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (value) => sessionStorage.setItem(TOKEN, value),
  forget: () => sessionStorage.removeItem(TOKEN),
};

export const isOutage = ({ code }) => code === 'NO_ANSWER' || code === 'REDIS_UNAVAILABLE';

// Resolves to {data} or {problem}. Any answer that is not the service's own, such as a proxy's error, counts as none.
export async function ask(call, query = {}, { method, body, timeoutMillis = 20_000, abort = new AbortController() } = {}) {
  const timer = setTimeout(() => abort.abort(), timeoutMillis);
  try {
    const response = await fetch(`console/${call}?${new URLSearchParams(query)}`, {
      method,
      body: body && JSON.stringify(body),
      headers: {
        ...token.get() && { Authorization: `Bearer ${token.get()}` },
        ...body && { 'Content-Type': 'application/json' },
      },
      cache: 'no-store',
      signal: abort.signal,
    });
    const answer = await response.json();
    if (response.ok || answer.type.startsWith('urn:latchkey:')) {
      return { [response.ok ? 'data' : 'problem']: answer };
    }
  } catch {
    // Reported below.
  } finally {
    clearTimeout(timer);
  }
  return { problem: { code: 'NO_ANSWER', detail: 'The service does not answer.' } };
}
