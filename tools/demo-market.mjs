// A made-up market, for the demo: trades and quotes of a few symbols, with a rush now and then.

export const COMPANIES = [
  ['ACME', 'Acme Tools', 'Industry', 142],
  ['BOLT', 'Bolt Motors', 'Industry', 58],
  ['CIRR', 'Cirrus Cloud', 'Software', 311],
  ['DYNA', 'Dyna Grid', 'Energy', 27],
  ['EMBR', 'Ember Gas', 'Energy', 84],
  ['FERN', 'Fern Foods', 'Food', 19],
  ['GLYF', 'Glyph Systems', 'Software', 203],
  ['HALO', 'Halo Clinics', 'Health', 96],
];

const VENUES = ['North', 'North', 'North', 'East', 'East', 'South', 'West'];
const TRADES_PER_SECOND = 500;
const RUSH_EVERY_MS = 150_000;
const RUSH_MS = 9000;

const pick = (choices, skew = 1) => choices[Math.floor(choices.length * Math.random() ** skew)];
const rounded = (value) => Math.round(100 * value) / 100;

/** The same for every feed at one time, so that quotes agree with trades. */
function priceAt(time, index) {
  const waves = [97_000, 41_000, 17_000, 5300, 1900].map(
    (period, i) => Math.sin((time / period) * 6.283 + index * (i + 2)) / (i + 1.5),
  );
  return COMPANIES[index][3] * (1 + 0.004 * waves.reduce((sum, wave) => sum + wave));
}

const indexes = COMPANIES.map((_, index) => index);
const spreadOver = (from, ms, count, make) =>
  Array.from({ length: count }, (_, i) => make(Math.floor(from + (i * ms) / count)));

/** In a rush, one venue sells one symbol heavily and answers slowly: the spike to dig into. */
export function trades(from, ms) {
  const phase = (from % RUSH_EVERY_MS) / RUSH_MS;
  const rush = phase < 1 ? 2.2 * Math.sin(Math.PI * phase) : 0;
  const usual = 1 + 0.2 * Math.sin(from / 11_000) + 0.1 * Math.sin(from / 2900);
  return spreadOver(from, ms, Math.round(((usual + rush) * TRADES_PER_SECOND * ms) / 1000), (time) => {
    const isRush = Math.random() < rush / (usual + rush);
    const index = isRush ? 1 : pick(indexes, 1.7);
    return {
      time: new Date(time).toISOString(),
      symbol: COMPANIES[index][0],
      side: isRush ? 'sell' : pick(['buy', 'sell']),
      price: rounded(priceAt(time, index) * (1 + 0.0006 * (Math.random() - 0.5))),
      size: Math.ceil(-40 * Math.log(1 - Math.random())),
      venue: isRush ? 'South' : pick(VENUES),
      ms: rounded((isRush ? 30 : 4) * Math.exp(Math.random() + Math.random() + Math.random() - 1.5)),
    };
  });
}

export function quotes(from, ms) {
  return spreadOver(from, ms, Math.round(ms / 25), (time) => {
    const index = pick(indexes);
    const [price, half] = [priceAt(time, index), 0.0002 + 0.0003 * Math.random()];
    return {
      time: new Date(time).toISOString(),
      symbol: COMPANIES[index][0],
      bid: rounded(price * (1 - half)),
      ask: rounded(price * (1 + half)),
    };
  });
}

/** As the demo of version 0.1 had them, whose links read them. */
export function orders(from, ms) {
  return spreadOver(from, ms, ms, (ts) => ({
    ts,
    cust: Math.floor(50_000 * Math.random() ** 2),
    price: rounded(1 - 20 * Math.log(1 - Math.random())),
    region: pick(['AMER', 'APAC', 'EMEA', 'LATAM', 'OCEANIA'], 1.5),
  }));
}
