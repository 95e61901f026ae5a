// One feed on each broker, behind the same few calls.

import { Kafka } from './kafka.mjs';
import { Mosquitto } from './mosquitto.mjs';
import { Nats } from './nats.mjs';

const feedOf = (broker, url, subject) => ({
  broker,
  url,
  subject,
  publish: (bodies) => broker.store(bodies.map((body) => [subject, body])),
  async restart() {
    await broker.stop();
    await broker.start();
  },
});

/** Each gives `{ broker, url, subject, publish(bodies), restart() }`. */
export const FEEDS = {
  async JetStream(t) {
    const nats = await Nats.start(t);
    await nats.addStream('ORDERS', ['orders.>']);
    return feedOf(nats, `nats://${nats.hosts}/orders.>?stream=ORDERS`, 'orders.eu');
  },
  async Kafka(t, partitions = 1) {
    const kafka = await Kafka.start(t);
    await kafka.addTopic('orders', partitions);
    return feedOf(kafka, `kafka://${kafka.hosts}/orders`, 'orders');
  },
  async MQTT(t) {
    const mosquitto = await Mosquitto.start(t);
    return feedOf(mosquitto, `mqtt://${mosquitto.hosts}/orders/#`, 'orders/eu');
  },
};

export const isOnline = ({ sources }) => sources[0].state === 'online';

export async function sqlOf(server, text) {
  const { status, body } = await server.request('/sql', { method: 'POST', body: text });
  if (status !== 200) throw new Error(`${status}: ${JSON.stringify(body)}`);
  return body;
}
