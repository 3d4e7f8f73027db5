/** A request, from its envelope to its answer. */
import type { Slice } from '../base/slice.ts';
import type { Writer } from '../base/writer.ts';
import type { Statement } from '../query/api.ts';
import { Flag } from './envelope.ts';
import { writeStringList } from './notation.ts';
import type { Outbox } from './outbox.ts';
import type { KnownColumns } from './results.ts';
import type { TraceSession } from './tracing.ts';

export class Request implements KnownColumns {
  /** Its statement, if that returns rows. A write's would be copied by every garbage collection until its sync. */
  query: Statement | undefined = undefined;
  skipMetadata = false;
  metadataId: Slice | undefined = undefined;
  trace: TraceSession | undefined = undefined;

  constructor(
    private readonly stream: number,
    readonly flags = 0,
    /** An estimate of what it takes while it waits: its body, and what has been made of that. */
    public heldBytes = 0,
  ) {}

  /** Starts the answer, with the trace id and warnings that go before its body. */
  answer(outbox: Outbox, opcode: number, warnings?: readonly string[]): Writer {
    const { trace } = this;
    const warns = warnings !== undefined && warnings.length > 0 && outbox.version >= 4;
    const out = outbox.begin(this.stream, opcode, (trace ? Flag.TRACING : 0) | (warns ? Flag.WARNING : 0));
    if (trace) {
      this.trace = undefined;
      trace.end();
      out.raw(trace.id);
    }
    if (warns) writeStringList(warnings, out);
    return out;
  }
}
