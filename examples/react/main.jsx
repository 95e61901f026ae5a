// Live panels of a WebSocket feed: `millrace emit demo --listen ws://127.0.0.1:9000 --output ndjson --rate 50000`,
// or whichever `?feed=` names.

import 'millrace/ui';
import { StrictMode, useState } from 'react';
import { createRoot } from 'react-dom/client';

/** The elements start an engine between them, and end it when the last of them has gone. */
function Orders({ url }) {
  return (
    <>
      <millrace-feed name="orders" src={url} />
      <millrace-filters />
      <millrace-panel
        kind="table"
        heading="Regions"
        sql="SELECT region, count(*) AS orders, p99(price) AS p99 FROM orders GROUP BY ALL"
      />
      <millrace-panel
        kind="area"
        heading="Orders"
        sql="SELECT time_bucket($step, ts), region, count(*) AS orders FROM orders GROUP BY ALL"
      />
    </>
  );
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
