"""Just enough MQTT 3.1.1 at QoS 0. A library would cost the load as much as the subject spends."""

import select
import socket

from tools.process.programs import PATIENCE, Failure

CONNECT, PUBLISH, SUBSCRIBE = 0x10, 0x30, 0x82


def packet(kind: int, body: bytes) -> bytes:
    header, length = bytearray([kind]), len(body)
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    header.append(length)
    return bytes(header) + body


def counted(text: str) -> bytes:
    return len(text).to_bytes(2, "big") + text.encode("ascii")


def publication(topic: str, payload: str) -> bytes:
    return packet(PUBLISH, counted(topic) + payload.encode())


class Wire:
    """A connection to a broker on loopback, subscribed to one filter."""

    def __init__(self, port: int, topics: str) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._unread = b""
        self.send(packet(CONNECT, counted("MQTT") + b"\x04\x02\0\0" + counted("load")))
        self.send(packet(SUBSCRIBE, b"\0\1" + counted(topics) + b"\0"))

    def close(self) -> None:
        self._socket.close()

    def send(self, packets: bytes) -> None:
        self._socket.sendall(packets)

    def read(self, wait: float) -> list[tuple[str, bytes]]:
        """The topics and payloads that have come. Waits up to `wait` seconds for the first."""
        if not select.select([self._socket], [], [], wait)[0]:
            return []
        if not (more := self._socket.recv(1 << 16)):
            raise Failure("the broker hung up")
        data, start, messages = self._unread + more, 0, []
        while span := body_of(data, start):
            if data[start] & 0xF0 == PUBLISH:
                body = data[span]
                end = 2 + int.from_bytes(body[:2], "big")
                messages.append((body[2:end].decode(), body[end:]))
            start = span.stop
        self._unread = data[start:]
        return messages


def body_of(data: bytes, start: int) -> slice | None:
    """Where the body of the packet at `start` lies, if all of it is there."""
    length = 0
    for place, byte in enumerate(data[start + 1:start + 5]):
        length |= (byte & 127) << 7 * place
        if byte < 128:
            first = start + place + 2
            return slice(first, first + length) if first + length <= len(data) else None
    return None
