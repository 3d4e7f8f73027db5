/** The doctor's findings, and the evidence for each table. It reads data, so it runs only at first and when asked. */
import { useEffect } from 'preact/hooks';
import type { Cause, DeadCounts, DoctorReport, Finding, TableReport } from '../diagnostics/doctor/report.ts';
import { call } from './admin.ts';
import { Card } from './card.tsx';
import { count, plural } from './format.ts';
import { useAsked } from './polling.ts';

const MAX_SHOWN = 50;

const TITLES: Record<Cause, string> = {
  queue: 'Used as a queue',
  'bound-nulls': 'Nulls written',
  'collection-overwrite': 'Collections overwritten',
  'ttl-without-windows': 'TTL without time windows',
  'unbounded-partition': 'Unbounded partition',
};

export function Doctor() {
  const [{ value, error, busy }, ask] = useAsked<DoctorReport>();
  const examine = () => ask(call('doctor', {}));
  useEffect(examine, []);
  const note = value && `${plural(value.tablesExamined, 'table')} on ${plural(value.nodesExamined, 'node')}`;
  const again = (
    <button type="button" disabled={busy} onClick={examine}>
      {busy ? 'Examining…' : 'Examine again'}
    </button>
  );
  return (
    <Card title="Doctor" note={note} tools={again} error={error}>
      {value && <Report {...value} />}
    </Card>
  );
}

function Report({ findings, tables, unreachable }: DoctorReport) {
  return (
    <>
      {unreachable.length > 0 && <p class="notice warn">{`No answer came from ${unreachable.join(', ')}`}</p>}
      {findings.length === 0 && <p class="notice good">Nothing needs changing.</p>}
      <div class="findings">
        {findings.slice(0, MAX_SHOWN).map((finding) => (
          <Advice {...finding} />
        ))}
      </div>
      <div>
        {tables.slice(0, MAX_SHOWN).map((table) => (
          <Evidence key={`${table.keyspace}.${table.table}`} {...table} />
        ))}
      </div>
      {Math.max(findings.length, tables.length) > MAX_SHOWN && (
        <p class="note">
          {`These are the worst ${MAX_SHOWN}. `}
          <code>cenotaph doctor</code> lists all.
        </p>
      )}
    </>
  );
}

function Advice({ keyspace, table, cause, summary, fix, statements }: Finding) {
  return (
    <article>
      <h3>
        {`${keyspace}.${table}`}
        <span class="pill warn">{TITLES[cause]}</span>
      </h3>
      <p>{summary}</p>
      {statements.map((statement) => (
        <code>{statement}</code>
      ))}
      <p>
        <b>Fix</b> {fix}
      </p>
    </article>
  );
}

function byKind(dead: DeadCounts): string {
  const present = Object.entries(dead).filter(([, amount]) => amount > 0);
  return present.map(([kind, amount]) => `${kind} ${count(amount)}`).join(', ');
}

function Evidence(report: TableReport) {
  const { keyspace, table, tombstones, dead, liveRows, estimated, partitions, writers, readers, purge } = report;
  const kinds = tombstones > 0 ? ` (${byKind(dead)})` : '';
  return (
    <details class="evidence">
      <summary>
        <span class="name">{`${keyspace}.${table}`}</span>
        <span class="note">
          {`${estimated ? 'About ' : ''}${plural(tombstones, 'tombstone')}${kinds} · ${plural(liveRows, 'live row')}`}
        </span>
      </summary>
      <dl>
        <Lines
          title="Written by"
          quoted
          lines={writers.map((each) => [
            each.statement,
            `${each.estimated ? 'about ' : ''}${plural(each.executions, 'run')} · ${byKind(each.wrote)}`,
          ])}
        />
        <Lines
          title="Read over by"
          quoted
          lines={readers.map((each) => [each.statement, `up to ${plural(each.tombstones, 'tombstone')} a read`])}
        />
        <Lines
          title="Worst partitions"
          quoted
          lines={partitions.map((each) => [
            each.key,
            `${plural(each.tombstones, 'tombstone')}, ${plural(each.liveRows, 'live row')}`,
          ])}
        />
        <Lines
          title="Purge waits for"
          lines={purge.map((each) => [each.reason, plural(each.tombstones, 'tombstone')])}
        />
      </dl>
    </details>
  );
}

interface LinesProps {
  readonly title: string;
  /** Whether the subjects are CQL. */
  readonly quoted?: boolean;
  readonly lines: readonly (readonly [subject: string, figures: string])[];
}

function Lines({ title, quoted, lines }: LinesProps) {
  if (lines.length === 0) return null;
  return (
    <div>
      <dt>{title}</dt>
      {lines.map(([subject, figures]) => (
        <dd>
          {quoted ? <code>{subject}</code> : subject}
          <small>{figures}</small>
        </dd>
      ))}
    </div>
  );
}
