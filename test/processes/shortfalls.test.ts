/** The errors of too few replicas, as a real driver decodes them in versions 3, 4 and 5 of the protocol. */
import { expect, test } from 'vitest';
import { PYTHON_SHORTFALLS } from '../clients/install.ts';
import { launch, printed } from '../cli/processes.ts';
import { expectStates, startCluster } from './cluster.ts';

test('a frozen replica gives timeouts, and one that is known to be down gives Unavailable', async () => {
  const { nodes } = await startCluster(3);
  const [command, script] = PYTHON_SHORTFALLS;
  const { child, outcome } = launch(command, [script, nodes[0].host, String(nodes[0].port)]);
  const answered = () =>
    Promise.race([printed(child, /[^]*waiting\n/), outcome.then(({ stderr }) => `The driver ended: ${stderr}`)]);
  const attempt = () => (child.stdin.write('\n'), answered());
  expect(await answered()).toBe('waiting\n');

  // The numbers: ALL, the replicas that answered, those needed, and SIMPLE.
  void nodes[2].stop('SIGSTOP');
  expect(await attempt()).toBe(`${'WriteTimeout 5 2 3 0\nReadTimeout 5 2 3\n'.repeat(3)}waiting\n`);
  await expectStates(nodes[0], { 1: 'UN', 2: 'UN', 3: 'DN' });
  expect(await attempt()).toBe(`${'Unavailable 5 2 3\n'.repeat(6)}waiting\n`);
});
