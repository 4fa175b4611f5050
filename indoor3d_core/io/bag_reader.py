"""MCAP, SQLite and ROS 1 bags as one stream of messages."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from indoor3d_core.errors import InputError
from indoor3d_core.io.bag_types import standard_types

SUFFIXES = (".mcap", ".db3", ".bag")
TF_MESSAGE = "tf2_msgs/msg/TFMessage"
_REPAIRS = {
    ".mcap": "`mcap recover`",
    ".db3": "sqlite3's `.recover` and `ros2 bag reindex`",
    ".bag": "`rosbag reindex`",
}


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    count: int


def bag_parts(path: Path) -> list[Path]:
    """Return what to open, in order: nothing if `path` is no bag, else it or the storage files in it."""
    if not path.is_dir():
        return [path] if path.suffix in SUFFIXES else []
    if (path / "metadata.yaml").is_file():
        return [path]
    files = [file for file in path.iterdir() if file.suffix in SUFFIXES and file.is_file()]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name))


class Bag:
    """An open bag, with all its parts. Use it in a `with` statement."""

    def __init__(self, path: str | Path) -> None:
        from rosbags import rosbag1, rosbag2

        self.path = Path(path)
        parts = bag_parts(self.path) if self.path.exists() else []
        if not parts:
            fault = "is not a bag" if self.path.exists() else "does not exist"
            raise InputError(f"{path} {fault}. Give a ROS 2 bag's folder, or a {', '.join(SUFFIXES)} file.")
        if len({re.sub(r"[-_\d]+$", "", part.stem) + part.suffix for part in parts}) > 1:
            raise InputError(f"{path} holds several bags: {', '.join(part.name for part in parts)}. Give one of them.")
        self._ros1 = parts[0].suffix == ".bag" and parts[0].is_file()
        self._stores: dict[tuple[str, str], Any] = {}
        self._readers: list[Any] = []
        with ExitStack() as stack:
            for part in parts:
                with _explaining(part):
                    reader: Any = rosbag1.Reader(part) if self._ros1 else rosbag2.Reader(part)
                    self._readers.append(stack.enter_context(reader))
            self._stack = stack.pop_all()
        self.topics: dict[str, Topic] = {}
        """The topics that have messages, by name."""
        for connection in (each for reader in self._readers for each in reader.connections if each.msgcount):
            before = self.topics[connection.topic].count if connection.topic in self.topics else 0
            self.topics[connection.topic] = Topic(connection.topic, _type_of(connection), before + connection.msgcount)

    def __enter__(self) -> Bag:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def messages(self, topics: Mapping[str, str]) -> Iterator[tuple[str, str, int, Any]]:
        """Yield (role, topic, time of recording in ns, rosbags message) for a map from roles to topics."""
        for roles, connection, timestamp, data in self._records(topics):
            with _explaining(self.path):
                store = self._store(connection)
                message = (store.deserialize_ros1 if self._ros1 else store.deserialize_cdr)(data, connection.msgtype)
            for role in roles:
                yield role, connection.topic, timestamp, message

    def serialised(self, topics: Mapping[str, str]) -> Iterator[tuple[str, str, int, bytes]]:
        """Like `messages`, but as the CDR bytes that an rclpy publisher takes, also for a ROS 1 bag."""
        for roles, connection, timestamp, data in self._records(topics):
            with _explaining(self.path):
                cdr = bytes(standard_types().ros1_to_cdr(data, _type_of(connection)) if self._ros1 else data)
            for role in roles:
                yield role, connection.topic, timestamp, cdr

    def first(self, topic: str) -> Any:
        for *_, message in self.messages({"": topic}):
            return message
        raise InputError(f"{self.path} lists messages on {topic}, but holds none. Repair it with `ros2 bag reindex`.")

    def _records(self, topics: Mapping[str, str]) -> Iterator[tuple[list[str], Any, int, bytes]]:
        roles = {topic: [role for role in topics if topics[role] == topic] for topic in topics.values()}
        for reader in self._readers:
            # To rosbags, no connections mean all of them.
            if connections := [connection for connection in reader.connections if connection.topic in roles]:
                with _explaining(reader.path):
                    for connection, timestamp, data in reader.messages(connections):
                        yield roles[connection.topic], connection, timestamp, data

    def _store(self, connection: Any) -> Any:
        """Return the types for a connection. Only those in use are parsed, so an odd one elsewhere does no harm."""
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore

        if connection.msgdef.format.name != "MSG" or not connection.msgdef.data:
            return standard_types()
        key = (connection.msgtype, connection.msgdef.data)
        if key not in self._stores:
            self._stores[key] = get_typestore(Stores.EMPTY)
            self._stores[key].register(get_types_from_msg(connection.msgdef.data, connection.msgtype))
        return self._stores[key]


def _type_of(connection: Any) -> str:
    return TF_MESSAGE if connection.msgtype == "tf/msg/tfMessage" else connection.msgtype


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    """Report a failure to read. Damage surfaces as any error of rosbags, SQLite, struct or a decompressor."""
    try:
        yield
    except Exception as error:
        suffixes = {file.suffix for file in path.iterdir()} if path.is_dir() else {path.suffix}
        repair = next((tool for suffix, tool in _REPAIRS.items() if suffix in suffixes), "`ros2 bag reindex`")
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise InputError(
            f"The bag {path} is damaged or unreadable ({cause}). Copy it again, or repair it with {repair}."
        ) from error
