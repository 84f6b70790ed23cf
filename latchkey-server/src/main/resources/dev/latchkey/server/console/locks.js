// The locks that are held in this Redis.

import { fill, make, name, number, put, row, small } from './dom.js';
import { poll, signedIn, sparingly } from './polling.js';
import { count, words } from './words.js';

const KINDS = { READ: 'Read lock', PERMIT: 'Semaphore', LEADER: 'Leader' };

poll({
  call: 'locks',
  query: signedIn,
  pause: sparingly(2),
  show,
  showProblem: ({ code }) => fill('locks', [], `Cannot be read: ${words(code)}`),
});

// Readers and permits have a summary as their holder, so their processes go below it.
function sharers({ kind, holderCount, firstHolders }) {
  if (kind !== 'READ' && kind !== 'PERMIT') {
    return [];
  }
  const rest = holderCount - firstHolders.length;
  return [...firstHolders, ...rest > 0 ? [`and ${count(rest)} more`] : []];
}

function show({ locks, more }) {
  put('locks-note', more ? `${locks.length} of them; 'latchkey locks' lists more` : 'in this Redis');
  fill('locks', locks.map((lock) => row(
    `${lock.kind} ${lock.name}`,
    make('td', 'lead', name(lock.name), lock.kind in KINDS ? small(KINDS[lock.kind]) : ''),
    make('td', 'line', lock.holder, ...[...sharers(lock), ...lock.firstWaiters.map((waiter) => `then ${waiter}`)].map((text) => small(text))),
    lock.millisLeft === undefined ? number('no end') : number(`${count(Math.ceil(lock.millisLeft / 1000))} s`, 'left'),
    number(count(lock.waiting), 'waiting'),
  )), 'No lock is held.');
}
