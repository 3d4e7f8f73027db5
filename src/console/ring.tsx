/** Who owns which tokens, who is up, and how far repair has settled the data. */
import type { NodeStatus } from '../admin/api.ts';
import type { Answer } from './admin.ts';
import { Card } from './card.tsx';
import { age, bytes, percent } from './format.ts';
import type { Polled } from './polling.ts';

const COLOURS = 8;
const RING_SIZE = 2 ** 64;
/** Between two ranges, as a fraction of the circle. */
const GAP = 0.002;

type Overview = Answer<'overview'>;

export function Ring({ value, error }: Polled<Overview>) {
  const nodes = (value?.nodes ?? []).toSorted((a, b) => placeOf(a).localeCompare(placeOf(b), 'en', { numeric: true }));
  return (
    <Card title="Ring" note="Token ranges by owner" error={error}>
      {value && (
        <>
          <div class="ring">
            <Circle nodes={nodes} />
            <Members nodes={nodes} />
          </div>
          <Settlement {...value} />
        </>
      )}
    </Card>
  );
}

function placeOf({ datacenter, address }: NodeStatus): string {
  return `${datacenter} ${address}`;
}

function colourOf({ up }: NodeStatus, index: number): string {
  return up ? `node-${index % COLOURS}` : 'node-down';
}

function Circle({ nodes }: Pick<Overview, 'nodes'>) {
  const ends = nodes
    .flatMap((node, index) => node.tokens.map((token) => ({ node, index, at: Number(token) / RING_SIZE + 0.5 })))
    .toSorted((a, b) => a.at - b.at);
  const up = nodes.filter((node) => node.up).length;
  return (
    <svg viewBox="-60 -60 120 120" role="img" aria-label={`${up} of ${nodes.length} nodes are up`}>
      {ends.map(({ node, index, at }, i) => {
        const from = i === 0 ? ends.at(-1)!.at - 1 : ends[i - 1].at;
        const length = Math.max(at - from - GAP, (at - from) / 2);
        return (
          <circle
            key={at}
            r="50"
            class={colourOf(node, index)}
            pathLength={1}
            stroke-dasharray={`${length} 1`}
            transform={`rotate(${from * 360 - 90})`}
          >
            <title>{node.address}</title>
          </circle>
        );
      })}
      <text class="figure" y="3">{`${up}/${nodes.length}`}</text>
      <text y="17">nodes up</text>
    </svg>
  );
}

function Members({ nodes }: Pick<Overview, 'nodes'>) {
  return (
    <div class="scrolls">
      <table>
        <thead>
          <tr>
            <th>Node</th>
            <th>State</th>
            <th class="number">Load</th>
            <th class="number">Owns</th>
          </tr>
        </thead>
        <tbody>
          {nodes.map((node, index) => (
            <tr key={node.hostId}>
              <td title={node.hostId}>
                <span class={`key ${colourOf(node, index)}`}>{node.address}</span>
                <small>{`${node.datacenter} / ${node.rack}`}</small>
              </td>
              <td>
                <State {...node} />
              </td>
              <td class="number">{node.loadBytes === undefined ? '?' : bytes(node.loadBytes)}</td>
              <td class="number">{node.owns === undefined ? '?' : percent(node.owns)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function State({ up, state }: NodeStatus) {
  if (state === 'normal') return <span class={`pill ${up ? 'good' : 'bad'}`}>{up ? 'Up' : 'Down'}</span>;
  return <span class={`pill ${up ? 'warn' : 'bad'}`}>{`${up ? 'Up' : 'Down'}, ${state}`}</span>;
}

function Settlement({ nodes, nowMs, settledMs, heldBackBy }: Overview) {
  const settled = settledMs === 0 ? 'Nothing yet' : `Up to ${age(nowMs - settledMs)} ago`;
  const repair = heldBackBy.length > 0 ? 'Held back' : 'Keeping up';
  return (
    <>
      <dl class="facts">
        <div>
          <dt>Repair</dt>
          <dd>{nodes.length === 1 ? 'Not needed on one node' : repair}</dd>
        </div>
        <div title="Every replica has every deletion from before then, so those may be purged once their grace is over">
          <dt>Settled on every replica</dt>
          <dd>{nodes.length === 1 ? 'Everything' : settled}</dd>
        </div>
      </dl>
      {heldBackBy.map((cause) => (
        <p key={cause} class="notice warn">
          {cause}
        </p>
      ))}
    </>
  );
}
