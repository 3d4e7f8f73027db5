/** Light or dark: the system's choice, until the user makes another, which this browser remembers. */
import { useEffect, useState } from 'preact/hooks';

export type Theme = 'light' | 'dark';

export function useTheme(): [Theme, () => void] {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const current = (): Theme => {
    const theme = (localStorage.getItem('theme') as Theme | null) ?? (system.matches ? 'dark' : 'light');
    document.documentElement.dataset.theme = theme;
    return theme;
  };
  const [theme, setTheme] = useState(current);
  useEffect(() => system.addEventListener('change', () => setTheme(current())), []);
  const toggle = (): void => {
    localStorage.setItem('theme', theme === 'dark' ? 'light' : 'dark');
    setTheme(current());
  };
  return [theme, toggle];
}
