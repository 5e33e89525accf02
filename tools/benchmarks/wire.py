"""Just enough MQTT 3.1.1. A library would cost the load as much as the subject spends."""

import select
import socket

from tools.process.programs import PATIENCE, Failure

CONNECT, CONNACK, PUBLISH, PUBACK = 0x10, 0x20, 0x30, 0x40
SUBSCRIBE, SUBACK, PINGREQ, PINGRESP = 0x82, 0x90, 0xC0, 0xD0
QOS_1 = 0x02


def packet(kind: int, body: bytes) -> bytes:
    header, length = bytearray([kind]), len(body)
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    header.append(length)
    return bytes(header) + body


def counted(text: str) -> bytes:
    return len(text).to_bytes(2, "big") + text.encode("ascii")


def publication(topic: str, payload: str, packet_id: int = 0) -> bytes:
    """At QoS 1 if it has a `packet_id`."""
    if packet_id:
        return packet(PUBLISH | QOS_1,
                      counted(topic) + packet_id.to_bytes(2, "big") + payload.encode())
    return packet(PUBLISH, counted(topic) + payload.encode())


class Wire:
    """A connection to a broker on loopback, subscribed to one filter."""

    _socket: socket.socket
    _unread: bytes

    def __init__(self, port: int, topics: str) -> None:
        self._use(socket.create_connection(("127.0.0.1", port)))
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
            raise Failure("the other end hung up")
        data, start, messages = self._unread + more, 0, []
        while span := body_of(data, start):
            if message := self._take(data[start], data[span]):
                messages.append(message)
            start = span.stop
        self._unread = data[start:]
        return messages

    def _use(self, connection: socket.socket) -> None:
        connection.settimeout(PATIENCE)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket, self._unread = connection, b""

    def _take(self, header: int, body: bytes) -> tuple[str, bytes] | None:
        if header & 0xF0 != PUBLISH:
            return None
        end = after_text(body, 0)
        if header & QOS_1:
            self.send(packet(PUBACK, body[end:end + 2]))
        return body[2:end].decode(), body[end + 2 if header & QOS_1 else end:]


class StandIn(Wire):
    """In place of a broker, for more messages than mosquitto can pass on.

    Its one client gets all that is sent, whatever it has subscribed to.
    """

    def __init__(self) -> None:
        self._listener = self._socket = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]

    def close(self) -> None:
        self._listener.close()
        super().close()

    def read(self, wait: float) -> list[tuple[str, bytes]]:
        if self._socket is not self._listener:
            return super().read(wait)
        if select.select([self._listener], [], [], wait)[0]:
            self._use(self._listener.accept()[0])
        return []

    def _take(self, header: int, body: bytes) -> tuple[str, bytes] | None:
        if header == CONNECT and body[after_text(body, 0)] == 4:
            self.send(packet(CONNACK, b"\0\0"))
        elif header == CONNECT:
            self.send(packet(CONNACK, b"\0\1"))  # The client is to come again with 3.1.1.
            self._socket.close()
            self._socket = self._listener
        elif header == SUBSCRIBE:
            filters, place = 0, 2
            while place < len(body):
                filters, place = filters + 1, after_text(body, place) + 1
            self.send(packet(SUBACK, body[:2] + b"\1" * filters))
        elif header == PINGREQ:
            self.send(packet(PINGRESP, b""))
        return super()._take(header, body)


def after_text(body: bytes, start: int) -> int:
    return start + 2 + int.from_bytes(body[start:start + 2], "big")


def body_of(data: bytes, start: int) -> slice | None:
    """Where the body of the packet at `start` lies, if all of it is there."""
    length = 0
    for place, byte in enumerate(data[start + 1:start + 5]):
        length |= (byte & 127) << 7 * place
        if byte < 128:
            first = start + place + 2
            return slice(first, first + length) if first + length <= len(data) else None
    return None
