import { render } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { TIMELINE_STYLE } from '../../checker/report/style.ts';
import { ClustersView } from './clusters.tsx';
import { KeysView } from './keys.tsx';
import { ObjectView } from './object.tsx';
import { OverviewView } from './overview.tsx';
import { linkTo, useRoute } from './route.ts';

const VIEWS = new Map([
  ['keys', KeysView],
  ['clusters', ClustersView],
  ['object', ObjectView],
]);
const TABS = { '': 'Overview', keys: 'Keys', clusters: 'Clusters' };

/** Switches between light and dark. It starts with the system's setting. */
function ThemeSwitch() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const [theme, setTheme] = useState(localStorage.getItem('theme') ?? system);
  useLayoutEffect(() => void (document.documentElement.dataset.theme = theme), [theme]);
  const other = theme === 'dark' ? 'light' : 'dark';
  const choose = (): void => {
    localStorage.setItem('theme', other);
    setTheme(other);
  };
  return (
    <button onClick={choose}>
      <span class="long">Use the </span>
      {other}
      <span class="long"> theme</span>
    </button>
  );
}

function goToSearch(event: KeyboardEvent): void {
  if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  const field = document.querySelector('input');
  if (field) field.focus();
  else location.assign(linkTo('keys'));
}

function App() {
  const route = useRoute();
  const main = useRef<HTMLElement>(null);
  const View = VIEWS.get(route.view) ?? OverviewView;
  // Move the keyboard focus to the top of each new view.
  useLayoutEffect(() => {
    document.title = `${main.current?.querySelector('h1')?.textContent} · evenkeel`;
    (main.current?.querySelector('input') ?? main.current)?.focus({ preventScroll: true });
  }, [route.view === 'object' ? location.hash : route.view]);
  useEffect(() => {
    addEventListener('keydown', goToSearch);
    return () => removeEventListener('keydown', goToSearch);
  }, []);
  return (
    <>
      <style>{TIMELINE_STYLE}</style>
      <header>
        <strong>evenkeel</strong>
        <nav>
          {Object.entries(TABS).map(([view, title]) => (
            <a key={view} href={linkTo(view)} aria-current={view === route.view ? 'page' : undefined}>
              {title}
            </a>
          ))}
        </nav>
        <ThemeSwitch />
      </header>
      <main ref={main} tabIndex={-1}>
        <View route={route} />
      </main>
    </>
  );
}

render(<App />, document.body);
