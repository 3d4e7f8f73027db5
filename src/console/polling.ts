/** Keeps a component supplied with an answer of the node's. */
import { useEffect, useState } from 'preact/hooks';

/** After a failure the last value stays, beside the error. */
export interface Polled<T> {
  readonly value?: T;
  readonly error?: string;
}

/** One request at a time, and none while the tab is hidden. `load` gets the last value. */
export function usePolled<T>(load: (last: T | undefined) => Promise<T>, everyMs: number): Polled<T> {
  const [polled, setPolled] = useState<Polled<T>>({});
  useEffect(() => {
    let value: T | undefined;
    let timer: number;
    const poll = async (): Promise<void> => {
      try {
        if (!document.hidden || value === undefined) setPolled({ value: (value = await load(value)) });
      } catch (error) {
        setPolled({ value, error: (error as Error).message });
      }
      timer = window.setTimeout(poll, everyMs);
    };
    void poll();
    return () => clearTimeout(timer);
  }, []);
  return polled;
}

/** An answer that the user asks for. A failure replaces the last value. */
export function useAsked<T>(): [Polled<T> & { readonly busy?: boolean }, (load: Promise<T>) => void] {
  const [asked, setAsked] = useState<Polled<T> & { readonly busy?: boolean }>({});
  const ask = (load: Promise<T>): void => {
    setAsked((last) => ({ ...last, busy: true }));
    load.then(
      (value) => setAsked({ value }),
      (error: Error) => setAsked({ error: error.message }),
    );
  };
  return [asked, ask];
}
