import protobuf from 'protobufjs';

/** The calls that we make, with the fields that we use. Their names and numbers are those of etcd's API. */
const DEFINITIONS = `
  syntax = "proto3";
  package etcdserverpb;

  service Cluster {
    rpc MemberList(ListRequest) returns (ListReply);
    rpc MemberAdd(AddRequest) returns (AddReply);
    rpc MemberPromote(Target) returns (Nothing);
    rpc MemberRemove(Target) returns (Nothing);
  }
  service Maintenance {
    rpc Status(Nothing) returns (StatusReply);
    rpc Alarm(Nothing) returns (AlarmReply); // An empty request asks for all alarms.
    rpc MoveLeader(Target) returns (Nothing);
  }

  message Nothing {}
  message Target { uint64 id = 1; }
  message Member {
    uint64 id = 1;
    string name = 2;
    repeated string peerUrls = 3;
    repeated string clientUrls = 4;
    bool isLearner = 5;
  }
  message ListRequest { bool linearizable = 1; }
  message ListReply { repeated Member members = 2; }
  message AddRequest { repeated string peerUrls = 1; bool isLearner = 2; }
  message AddReply { repeated Member members = 3; }
  message Header { uint64 clusterId = 1; uint64 memberId = 2; }
  message StatusReply {
    Header header = 1;
    string version = 2;
    uint64 leader = 4;
    repeated string errors = 8;
    bool isLearner = 10;
  }
  enum AlarmType { NONE = 0; NOSPACE = 1; CORRUPT = 2; }
  message Alarm { uint64 id = 1; AlarmType alarm = 2; }
  message AlarmReply { repeated Alarm alarms = 2; }
`;

export type Method =
  | `Cluster/Member${'List' | 'Add' | 'Promote' | 'Remove'}`
  | `Maintenance/${'Status' | 'Alarm' | 'MoveLeader'}`;

/** A gRPC message begins with a byte that says whether it is compressed, and four for its length. */
const PREFIX_BYTES = 5;
const { root } = protobuf.parse(DEFINITIONS, { keepCase: true });

function typeOf(method: Method, part: 'requestType' | 'responseType'): protobuf.Type {
  const [service = '', name = ''] = method.split('/');
  return root.lookupType(`etcdserverpb.${root.lookupService(`etcdserverpb.${service}`).methods[name]?.[part]}`);
}

/** The body of a request or a reply. An ID has 64 bits, so it is given as decimal text. */
export function encode(method: Method, part: 'requestType' | 'responseType', fields: object): Buffer {
  const type = typeOf(method, part);
  const message = type.encode(type.fromObject(fields)).finish();
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

/** The fields of a body, less those that are zero, false or empty. It gives `undefined` unless that is one message. */
export function decode(method: Method, part: 'requestType' | 'responseType', body: Buffer): unknown {
  if (body.length < PREFIX_BYTES || body[0] !== 0 || body.readUInt32BE(1) !== body.length - PREFIX_BYTES)
    return undefined;
  const type = typeOf(method, part);
  try {
    return type.toObject(type.decode(body.subarray(PREFIX_BYTES)), { longs: String, enums: String });
  } catch {
    return undefined;
  }
}
