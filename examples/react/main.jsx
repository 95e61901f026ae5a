// A live table of a WebSocket feed: `millrace emit demo --listen ws://127.0.0.1:9000 --output ndjson --rate 50000`,
// or whichever `?feed=` names.

import { SplitEngine } from 'millrace';
import { StrictMode, useEffect, useState, useSyncExternalStore } from 'react';
import { createRoot } from 'react-dom/client';

async function openStore(engine, url) {
  const orders = await engine.streamAsync({
    format: 'ndjson',
    columns: { price: 'number', region: 'category' },
    keepRows: 0,
  });
  const live = await orders.windowAsync({
    by: 'region',
    every: '1s',
    last: '30s',
    agg: { n: 'count()', p99: 'p99(price)' },
  });
  await orders.connect(0, { url, reconnect: true });
  return live.store({ sort: '-n' });
}

/** The engine is made in the effect, so that each of StrictMode's two runs closes its own. */
function useOrders(url) {
  const [state, setState] = useState({});
  useEffect(() => {
    const engine = new SplitEngine({ workers: 1 });
    let current = true;
    openStore(engine, url).then(
      (store) => current && setState({ store }),
      (error) => current && setState({ error }),
    );
    return () => {
      current = false;
      setState({});
      engine.close();
    };
  }, [url]);
  return state;
}

function Regions({ store }) {
  const rows = useSyncExternalStore(store.subscribe, store.getSnapshot);
  return (
    <table>
      <thead>
        <tr>
          <th>Region</th>
          <th>Orders</th>
          <th>p99 price</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ region, n, p99 }) => (
          <tr key={region}>
            <td>{region}</td>
            <td>{n}</td>
            <td>{p99?.toFixed(2)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Orders({ url }) {
  const { store, error } = useOrders(url);
  return store ? <Regions store={store} /> : <p>{error?.message ?? 'Connecting…'}</p>;
}

function App() {
  const [shown, setShown] = useState(true);
  return (
    <>
      <button type="button" onClick={() => setShown(!shown)}>
        {shown ? 'Hide' : 'Show'}
      </button>
      {shown && <Orders url={new URLSearchParams(location.search).get('feed') ?? 'ws://127.0.0.1:9000'} />}
    </>
  );
}

createRoot(document.getElementById('root')).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
