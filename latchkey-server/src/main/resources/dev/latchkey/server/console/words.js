// Numbers, times and codes as people read them.

const SECONDS_IN = { day: 86400, hour: 3600, minute: 60, second: 1 };

export const count = (amount) => amount.toLocaleString('en');
export const plural = (amount, thing) => `${count(amount)} ${thing}${amount === 1 ? '' : 's'}`;
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const words = (code) => (code[0] + code.slice(1).toLowerCase().replaceAll('_', ' '))
  .replace(/\b(sku|id)\b/i, (word) => word.toUpperCase());

// Rounds down, so that 100% means all. It says 0% only of none.
export function percent(part, whole) {
  const share = Math.min(Math.floor(100 * part / whole), part < whole ? 99 : 100);
  return share === 0 && part > 0 ? 'under 1%' : `${share}%`;
}

export function span(seconds) {
  const [unit, size] = Object.entries(SECONDS_IN).find(([, each]) => seconds % each === 0);
  return plural(seconds / size, unit);
}
