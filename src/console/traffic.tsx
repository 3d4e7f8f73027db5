/** Throughput and latency, second by second since the page was opened. */
import type { Activity } from '../admin/api.ts';
import { call } from './admin.ts';
import { Card } from './card.tsx';
import { count, micros } from './format.ts';
import { type Line, Plot } from './plot.tsx';
import { usePolled } from './polling.ts';
import type { Theme } from './theme.ts';

const EVERY_MS = 1000;
const MAX_SAMPLES = 300;
const LEAST_SPAN_SECONDS = 30;
const KINDS = [
  ['reads', 'Reads'],
  ['writes', 'Writes'],
] as const;

async function sample(samples: Activity[] = []): Promise<Activity[]> {
  return [...samples.slice(-MAX_SAMPLES), await call('activity', { after: samples.at(-1)?.cursor })];
}

export function Traffic({ theme }: { readonly theme: Theme }) {
  const { value = [], error } = usePolled(sample, EVERY_MS);
  // The first covers all the time before the page was opened.
  const samples = value.slice(1);
  const shared = { seconds: samples.map(({ atMs }) => atMs / 1000), spanSeconds: LEAST_SPAN_SECONDS, theme };
  const rates = KINDS.map(([kind, label]): Line => ({
    label,
    colour: kind,
    values: samples.map((each) => each[kind].perSecond),
  }));
  const latencies = KINDS.flatMap(([kind, label]) =>
    (['p50', 'p99'] as const).map((rank): Line => ({
      label: `${label} ${rank}`,
      colour: kind,
      dashed: rank === 'p99',
      values: samples.map((each) => (each[kind].perSecond > 0 ? Math.max(each[kind][`${rank}Micros`], 1) : null)),
    })),
  );
  return (
    <>
      <Card title="Throughput" note="Requests a second, through this node" error={error}>
        <Plot {...shared} lines={rates} format={count} />
      </Card>
      <Card title="Latency" note="Time inside this node" error={error}>
        <Plot {...shared} lines={latencies} format={micros} logarithmic />
      </Card>
    </>
  );
}
