// Signing in and out. What it asks for depends on how the service was started.

import { byId, make, put } from './dom.js';
import { every, poll, refreshAll, view } from './polling.js';
import * as pulse from './pulse.js';
import { token } from './service.js';

const HINTS = {
  VARIABLE: ['It is the value that the service was given in ', 'LATCHKEY_ADMIN_TOKEN'],
  FILE: ['It is the text in the file that the service was given with ', '--admin-token-file'],
};

const refreshAccess = poll({
  call: 'access',
  query: () => view.locked && {},
  pause: every(1),
  show: showAccess,
  showProblem: pulse.failed,
  vital: true,
});

function showAccess({ adminToken }) {
  if (adminToken === 'NOT_NEEDED') {
    unlock();
    return;
  }
  pulse.answered();
  const hint = HINTS[adminToken];
  const appears = hint && byId('sign-in').hidden;
  byId('sign-in').hidden = !hint;
  byId('no-admin').hidden = Boolean(hint);
  if (hint) {
    put('token-hint', hint[0], make('code', '', hint[1]), '. This tab keeps it until you sign out or close the tab.');
  }
  if (appears) {
    byId('token').focus();
  }
}

function unlock() {
  view.locked = false;
  refreshAll();
}

// Returns whether the problem is that the token is missing or wrong. If so, it locks the page.
export function lockFor({ code }) {
  if (code !== 'TOKEN_REQUIRED' && code !== 'ADMIN_ONLY') {
    return false;
  }
  if (!view.locked) {
    view.locked = true;
    byId('token-refused').hidden = !token.get();
    token.forget();
    byId('confirm').close();
    ['data', 'sales', 'sign-out', 'alerts-reminder'].forEach((id) => byId(id).toggleAttribute('hidden', true));
    refreshAccess();
  }
  return true;
}

export function showSignedIn() {
  byId('sign-in').hidden = byId('no-admin').hidden = true;
  byId('data').hidden = false;
  byId('sales').hidden = view.sale === null;
  byId('sign-out').hidden = !token.get();
}

byId('sign-in').addEventListener('submit', (event) => {
  event.preventDefault();
  token.set(byId('token').value.trim());
  event.target.reset();
  unlock();
});

// The reload leaves no buyer or order in the page.
byId('sign-out').addEventListener('click', () => {
  token.forget();
  location.reload();
});
