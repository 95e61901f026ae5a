// JetStream's API, which is requests over NATS with answers in JSON.
//
// What an answer refuses is thrown: as NotFound if a stream or message is missing, as Aborted if a
// subject is not at the sequence expected, and otherwise as a connection's failure.

#pragma once

#include <string>

#include "native/net/nats/nats_connection.h"

namespace millrace {

// `call` is the subject after "$JS.API.".
Task<Json> CallJetStream(NatsConnection& connection, const std::string& call,
                         const Json& arguments = {});

// For such a call, or a message that a stream is to store.
Task<Json> JetStreamAnswerTo(NatsConnection& connection, NatsConnection::Ticket ticket);

// The answer to STREAM.INFO for the stream of `address`. It throws unless that can hold its
// subject.
Task<Json> FindAddressedStream(NatsConnection& connection, BrokerAddress address);

// The {seq, time, data} of the one that `selector` picks, as STREAM.MSG.GET takes it, or null.
Task<Json> FindStoredMessage(NatsConnection& connection, std::string stream, Json selector);

}  // namespace millrace
