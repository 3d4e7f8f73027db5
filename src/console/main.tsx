/** The web console: one page, which asks the admin port that served it for everything that it shows. */
import { render } from 'preact';
import { useEffect } from 'preact/hooks';
import { Doctor } from './doctor.tsx';
import { usePolled } from './polling.ts';
import { Query } from './query.tsx';
import { Ring } from './ring.tsx';
import { call } from './admin.ts';
import { Tables } from './tables.tsx';
import { useTheme } from './theme.ts';
import { Traffic } from './traffic.tsx';

const OVERVIEW_EVERY_MS = 3000;

function Console() {
  const overview = usePolled(() => call('overview', {}), OVERVIEW_EVERY_MS);
  const [theme, switchTheme] = useTheme();
  const { value, error } = overview;
  useEffect(() => {
    if (value) document.title = `${value.address} · ${value.clusterName}`;
  }, [value]);

  return (
    <>
      <header class="top">
        <img src="icon.svg" alt="" width="28" height="28" />
        <h1>Cenotaph</h1>
        <p class="where">{value && [value.clusterName, value.address, value.role].filter(Boolean).join(' · ')}</p>
        <nav>
          <a href="#ring">Ring</a>
          <a href="#tables">Tables</a>
          <a href="#doctor">Doctor</a>
          <a href="#query">Query</a>
        </nav>
        <span role="status" class={`pill ${error ? 'bad' : 'good'}`}>
          {error ? 'Offline' : 'Live'}
        </span>
        <button type="button" onClick={switchTheme}>
          {theme === 'dark' ? 'Light' : 'Dark'}
        </button>
      </header>
      <main>
        <Traffic theme={theme} />
        <Ring {...overview} />
        <Tables />
        <Doctor />
        <Query />
      </main>
    </>
  );
}

render(<Console />, document.body);
