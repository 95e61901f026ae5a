// An auction site in the manner of Nexmark: people, auctions and bids come as 1 : 3 : 46, and most bids are from a few
// people for a few auctions.

export const AUCTION_COLUMNS = {
  person: { id: 'integer', name: 'text', city: 'category', state: 'category', t: 'date' },
  auction: {
    id: 'integer',
    item: 'text',
    reserve: 'integer',
    t: 'date',
    expires: 'date',
    seller: 'integer',
    category: 'integer',
  },
  bid: {
    auction: 'integer',
    bidder: 'integer',
    price: 'integer',
    channel: 'category',
    url: 'text',
    t: 'date',
    extra: 'text',
  },
};

const START = Date.UTC(2026, 0, 31, 23, 55);
const CHANNELS = ['Apple', 'Google', 'Facebook', 'Baidu'];

/** Gives [kind, row]. Events are `stepMs` apart, and each refers only to earlier ones. */
export function* auctionEvents(random, count, stepMs) {
  let [people, auctions] = [0, 0];
  const recent = (made, hot) => made - random.below(Math.min(made, random.chance(hot) ? 2 : 100));
  const word = () => (1000 + random.below(40_000)).toString(36);
  for (let index = 0; index < count; index++) {
    const t = START + index * stepMs;
    if (index % 50 === 0) {
      const [city, state] = random.pick([
        ['Bend', 'OR'],
        ['Boise', 'ID'],
        ['Fresno', 'CA'],
        ['Kent', 'WA'],
        ['Mesa', 'AZ'],
      ]);
      yield ['person', { id: ++people, name: word(), city, state, t }];
    } else if (index % 50 < 4) {
      const [expires, seller] = [t + random.below(600 * stepMs), recent(people, 0.75)];
      yield [
        'auction',
        {
          id: ++auctions,
          item: word(),
          reserve: random.below(5000),
          t,
          expires,
          seller,
          category: 10 + random.below(5),
        },
      ];
    } else {
      const channel = random.chance(0.5) ? random.pick(CHANNELS) : `channel-${random.below(40)}`;
      const url = `https://example.com/${word()}/${word()}/${word()}/item.htm?query=1${random.chance(0.9) ? `&channel_id=${random.below(99)}` : ''}`;
      const price = Math.round(100 * 10 ** (6 * random.next()));
      yield [
        'bid',
        {
          auction: recent(auctions, 0.5),
          bidder: recent(people, 0.75),
          price,
          channel,
          url,
          t,
          extra: word(),
        },
      ];
    }
  }
}
