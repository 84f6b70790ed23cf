// The commands that load a sample sale. They need nothing but curl, so they work wherever the page does.

export function sample(authorization) {
  const sale = new URL('v1/sales/sample', location.href).href.replaceAll("'", '%27');
  const command = (url, body) => [
    `curl -X PUT '${url}'`,
    ...authorization ? [`-H ${authorization}`] : [],
    "-H 'Content-Type: application/json'",
    `-d '${body}'`,
  ].join(' \\\n  ');
  return [
    command(sale, '{"stock": {"BOOT-42": 100, "SCARF-RED": 250, "HAT-WOOL": 40}}'),
    command(`${sale}/orders/order-1`, '{"buyer": "ann", "lines": [{"sku": "BOOT-42", "quantity": 1}]}'),
  ].join('\n');
}
