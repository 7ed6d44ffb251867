"""weft's calls as its sources declare them, and requests for them built from proto/."""

import re

from harness import ROOT

SERVERS = {"master": "master", "worker": "worker/node", "appmaster": "worker/appmaster"}
_PROTO = re.sub(r"//.*", "", "".join(path.read_text() for path in ROOT.glob("proto/*.proto")))
FIELDS = {
    name: re.findall(r"(required|optional|repeated) (\w+) (\w+) = (\d+)", body)
    for name, body in re.findall(r"message (\w+) \{(.*?)\}", _PROTO, re.S)
}


def served_methods():
    """(server, method) for each row of each table of methods."""
    by_c_name = {name.lower(): name for name in FIELDS}
    return {
        (server, by_c_name[name.replace("_", "")])
        for server, directory in SERVERS.items()
        for path in (ROOT / directory).rglob("*.c")
        for table in re.findall(r"struct rpc_method \w+\[\] = \{.*?\};", path.read_text(), re.S)
        for name in re.findall(r"&pb__(\w+)__descriptor", table)
    }


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def request(message, **values):
    """Has the required fields, and those named in `values` at any depth. The rest are 0 or ""."""
    encoded = b""
    for rule, kind, name, number in FIELDS[message]:
        if rule != "required" and name not in values:
            continue
        if kind in FIELDS or kind in ("string", "bytes"):
            value = request(kind, **values) if kind in FIELDS else values.get(name, "")
            value = value.encode() if isinstance(value, str) else value
            encoded += _varint(int(number) << 3 | 2) + _varint(len(value)) + value
        elif kind in ("float", "double", "fixed64"):
            wire_type, size = (5, 4) if kind == "float" else (1, 8)
            encoded += _varint(int(number) << 3 | wire_type) + bytes(size)
        else:
            encoded += _varint(int(number) << 3) + _varint(values.get(name, 0))
    return encoded
