// Sells one unit, and then ships what has been sold. Needs Node 18; docs/http-events.md shows how to run it.
//
//   node storefront.mjs SALE SKU ORDER_ID BUYER
import { randomUUID } from 'node:crypto';
import { Refusal, client, path } from './client.mjs';

const [saleName, sku, orderId, buyer] = process.argv.slice(2);
const sale = path`/v1/sales/${saleName}`;
const shop = client(process.env.LATCHKEY_ORDER_TOKEN);
const reader = client(process.env.LATCHKEY_READ_TOKEN);

// Your payment provider and warehouse go here. Each may be called twice for one order, and must act once.
const charge = async (id) => console.log(`Charged ${id}`);
const refundIfCharged = async (id) => console.log(`Refunded ${id}, if it was charged`);
const ship = async (order, fencingToken) => console.log(`Shipped ${order.id} to ${order.buyer} (token ${fencingToken})`);

/** Holds a unit, takes the payment and confirms. Returns whether the unit is sold. */
async function checkOut() {
  const order = sale + path`/orders/${orderId}`;
  let mayHavePaid = false;
  try {
    await shop('PUT', order, { buyer, lines: [{ sku, quantity: 1 }], holdSeconds: 900 });
    mayHavePaid = true;
    await charge(orderId);
    await shop('POST', `${order}/confirm`);
    console.log(`Sold ${orderId}`);
    return true;
  } catch (error) {
    // Only a refusal is a "no". After any other error the order may be sold, so nothing is undone.
    // Nor is it for an order that the sale no longer knows, which may have shipped.
    if (!(error instanceof Refusal) || ['ID_REUSED', 'UNKNOWN_ORDER'].includes(error.code)) throw error;
    // An earlier run may have charged, and stopped before its refund.
    mayHavePaid ||= error.code === 'EXPIRED' || error.state === 'CANCELLED';
    if (mayHavePaid || error.repeated) await cancel(order);
    if (mayHavePaid) await refundIfCharged(orderId);
    console.log(`Not sold. ${error.message}`);
    return false;
  }
}

/** Keeps a late copy of a call from selling the order after the buyer has been told no. Throws if it is sold. */
async function cancel(order) {
  await shop('POST', `${order}/cancel`).catch((error) => {
    if (error.code !== 'EXPIRED') throw error;
  });
}

/** Runs the work while this process holds the lock. The work calls `renew`, which throws once the lock is lost. */
async function withLock(name, work) {
  const lease = path`/v1/locks/${name}/leases/${randomUUID()}`;
  try {
    await shop('PUT', lease, { leaseSeconds: 30, waitSeconds: 20 });
    await work(() => shop('POST', `${lease}/renew`));
  } finally {
    await shop('DELETE', lease).catch(() => console.error('The lock stays taken until its lease ends.'));
  }
}

/** If Redis has lost the event that sold an order, a recovery's RESTORED is the only one that says so. */
const sells = ({ type, order }) => ['BOUGHT', 'CONFIRMED', 'RESTORED'].includes(type) && order.state === 'SOLD';

/** Follows the events from where the last run stopped, until none has come for a second. */
async function shipSoldOrders(renew) {
  const group = `${sale}/groups/shipping`;
  let { handled } = await reader('GET', group);
  for (;;) {
    // CURSOR_GONE ends the program: events may have been missed, so someone must compare orders and parcels.
    const { items } = await reader('GET', sale + path`/events?after=${handled}&waitSeconds=1`);
    if (items.length === 0) return;
    for (const event of items.filter(sells)) {
      const { token } = await renew();
      await ship(event.order, token);
    }
    await renew(); // Pages with nothing to ship may go on for longer than the lease.
    handled = items.at(-1).id;
    await reader('PUT', group, { handled });
  }
}

try {
  if (buyer === undefined) throw new Error('Usage: node storefront.mjs SALE SKU ORDER_ID BUYER');
  if (await checkOut()) await withLock(`shipping:${saleName}`, shipSoldOrders);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
