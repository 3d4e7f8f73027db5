/** Where the nodes of one process listen. */
import { expect, test } from 'vitest';
import { MemoryFiles } from '../../src/env/memory-files.ts';
import { type Address, formatAddress, systemNetwork } from '../../src/env/network.ts';
import { layOut } from '../../src/server/layout.ts';
import { completeSettings } from '../../src/server/settings.ts';

/** On a made-up network that gives out ports from 5000 up, and where `refusal` is the error code for an address. */
async function addressesWhere(refusal: (address: Address) => string | false): Promise<string[]> {
  let next = 5000;
  const listen = async ({ host, port: wanted }: Address) => {
    const port = wanted || next++;
    const code = refusal({ host, port });
    if (code) throw Object.assign(new Error(code), { code });
    return { host, port, close: async () => {} };
  };
  const nodes = await layOut(completeSettings({ nodes: 3, port: 0 }), new MemoryFiles(), { ...systemNetwork, listen });
  return nodes.map(formatAddress);
}

test('picks a port that is free on the address of every node', async () => {
  const addresses = await addressesWhere((address) => formatAddress(address) === '127.0.0.3:5000' && 'EADDRINUSE');
  expect(addresses).toEqual(['127.0.0.1:5001', '127.0.0.2:5001', '127.0.0.3:5001']);
});

test('leaves each node to pick a port where there is only one address', async () => {
  const addresses = await addressesWhere(({ host }) => host !== '127.0.0.1' && 'EADDRNOTAVAIL');
  expect(addresses).toEqual(['127.0.0.1:0', '127.0.0.1:0', '127.0.0.1:0']);
});
