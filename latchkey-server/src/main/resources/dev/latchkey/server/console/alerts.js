// Lost and suspended sales, at the top of the page whichever sale it shows.

import { addressOf } from './address.js';
import { byId, make, name, put } from './dom.js';
import { view } from './polling.js';
import { count, plural } from './words.js';

let troubled = 0;
let inView = true;

function banner(headline, ...rest) {
  return make('section', 'banner', make('h2', '', ...headline), ...rest);
}

// A line must not break at a flag's hyphens.
function withFlags(tag, text) {
  return make(tag, '', ...text.split(/(--[a-z-]{1,16})/).map((part, place) => (place % 2 ? make('span', 'whole', part) : part)));
}

function describe({ sale, lost, reason, advice, command }) {
  const link = Object.assign(make('a', '', name(sale)), { href: addressOf(sale) });
  return banner(
    ['The sale ', sale === view.sale ? name(sale) : link, ` is ${lost ? 'lost' : 'suspended'} and takes no orders`],
    make('p', '', reason),
    withFlags('pre', command),
    withFlags('p', advice));
}

export function show({ first, total, commandForAll }) {
  const rest = total - first.length;
  troubled = total;
  put('alerts', ...first.map(describe), rest === 0 ? '' : banner(
    [`${plural(rest, 'more sale')} ${rest === 1 ? 'needs' : 'need'} recovery`],
    make('p', '', 'This recovers all that need it:'),
    withFlags('pre', commandForAll)));
  remind();
}

function remind() {
  put('alerts-reminder', `${count(troubled)} ${troubled === 1 ? 'sale needs' : 'sales need'} recovery. Show how`);
  byId('alerts-reminder').hidden = troubled === 0 || inView || view.locked;
}

new IntersectionObserver((changes) => {
  inView = changes.at(-1).isIntersecting;
  remind();
}, { rootMargin: '-90px 0px 0px' }).observe(byId('alerts'));

byId('alerts-reminder').addEventListener('click', () => scrollTo(0, 0));
