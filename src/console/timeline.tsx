/** A trace as a waterfall. An event marks the end of a step, so its bar starts at the event before it. */
import type { QueryAnswer } from '../admin/console/query.ts';
import { micros } from './format.ts';

export function Timeline({ events, durationMicros }: QueryAnswer) {
  const share = (elapsedMicros: number) => `${(100 * elapsedMicros) / Math.max(durationMicros, 1)}%`;
  return (
    <div>
      <h3>Trace</h3>
      <ol class="timeline scrolls">
        {events.map(({ activity, elapsedMicros }, i) => {
          const startMicros = i === 0 ? 0 : events[i - 1].elapsedMicros;
          return (
            <li>
              <span>{activity}</span>
              <span class="track">
                <i style={{ marginLeft: share(startMicros), width: share(elapsedMicros - startMicros) }} />
              </span>
              <span class="number">{micros(elapsedMicros - startMicros)}</span>
            </li>
          );
        })}
      </ol>
    </div>
  );
}
