/** Runs one CQL statement, and shows a page of its rows and its trace. */
import { useState } from 'preact/hooks';
import type { QueryAnswer } from '../admin/console/query.ts';
import type { Consistency } from '../base/consistency.ts';
import { type Arguments, call } from './admin.ts';
import { Alert, Card } from './card.tsx';
import { micros, plural } from './format.ts';
import { useAsked } from './polling.ts';
import { Timeline } from './timeline.tsx';

const LEVELS: readonly Consistency[] = ['ONE', 'LOCAL_ONE', 'LOCAL_QUORUM', 'QUORUM', 'ALL', 'LOCAL_SERIAL', 'SERIAL'];

type Asked = Arguments<'query'>;

export function Query() {
  const [cql, setCql] = useState('');
  const [consistency, setConsistency] = useState(LEVELS[0]);
  const [keyspace, setKeyspace] = useState<string | undefined>(undefined);
  const [{ value, error, busy }, ask] = useAsked<{ asked: Asked; answer: QueryAnswer; rowsBefore: number }>();
  const blocked = busy || cql.trim() === '';

  const run = (asked: Asked, rowsBefore = 0) =>
    ask(
      call('query', asked).then((answer) => {
        if (answer.keyspace !== undefined) setKeyspace(answer.keyspace);
        return { asked, answer, rowsBefore };
      }),
    );
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!blocked) run({ cql, consistency, keyspace });
  };

  return (
    <Card title="Query" note={keyspace === undefined ? 'One CQL statement, traced' : `In the keyspace ${keyspace}`}>
      <form onSubmit={submit}>
        <textarea
          aria-label="CQL statement"
          placeholder="SELECT * FROM system.local"
          rows={2}
          spellcheck={false}
          autocapitalize="off"
          onInput={({ currentTarget }) => setCql(currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && submit(event)}
        />
        <select
          aria-label="Consistency level"
          onChange={({ currentTarget }) => setConsistency(LEVELS[currentTarget.selectedIndex])}
        >
          {LEVELS.map((level) => (
            <option key={level}>{level}</option>
          ))}
        </select>
        <button class="primary" disabled={blocked} title="Ctrl+Enter">
          Run
        </button>
      </form>
      {error && <Alert text={error} />}
      {value && (
        <Outcome
          {...value}
          onMore={() =>
            busy || run({ ...value.asked, page: value.answer.nextPage }, value.rowsBefore + value.answer.rows.length)
          }
        />
      )}
    </Card>
  );
}

interface OutcomeProps {
  readonly answer: QueryAnswer;
  readonly rowsBefore: number;
  readonly onMore: () => void;
}

function Outcome({ answer, rowsBefore, onMore }: OutcomeProps) {
  const { columns, rows, nextPage, warnings, error, durationMicros } = answer;
  const isPart = rows.length > 0 && (rowsBefore > 0 || nextPage !== undefined);
  const found = isPart ? `Rows ${rowsBefore + 1} to ${rowsBefore + rows.length}` : plural(rows.length, 'row');
  return (
    <div class="outcome">
      <div>
        <h3>
          {`${error ? 'Failed' : columns.length > 0 ? found : 'Done'} in ${micros(durationMicros)}`}
          {nextPage !== undefined && (
            <button type="button" onClick={onMore}>
              Next page
            </button>
          )}
        </h3>
        {error && <Alert text={error} />}
        {warnings.map((warning) => (
          <p class="notice warn">{warning}</p>
        ))}
        {columns.length > 0 && <Rows {...answer} />}
      </div>
      <Timeline {...answer} />
    </div>
  );
}

function Rows({ columns, rows }: QueryAnswer) {
  return (
    <div class="scrolls rows" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(({ name, type }) => (
              <th>
                {name}
                <small>{type}</small>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((text) => (
                <td class={text === null ? 'null' : undefined}>{text ?? 'null'}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
