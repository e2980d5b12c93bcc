"""Writes to InfluxDB 1.x, or to the write API of 2.x and 3, and says what each reply means."""

import random
import re
import time
from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlencode

from edge_agent.core.health import Health
from edge_agent.errors import Failure
from edge_agent.journal import Entry
from edge_agent.net.access import Address, Login, Secret, address, unreachable
from edge_agent.net.http import authorization, hurried, retry_after
from edge_agent.sinks import Later, Refused, Sink, SinkContext, lines

if TYPE_CHECKING:
    from urllib3 import HTTPConnectionPool

TIMEOUT = 10
_OF_POINTS = (400, 413, 422)
"""These may be the fault of some points. Which, and whether the rest were stored, each version words anew."""
_SEARCH_SECONDS = 1.0
_TOO_OLD = re.compile(r"(beyond|outside)( of)?( the)? retention")


class InfluxSettings(Login, frozen=True, kw_only=True):
    url: str
    database: str | None = None
    retention_policy: str | None = None
    org: str | None = None
    bucket: str | None = None
    token: Secret | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check(self.server)
        if bool(self.database) == bool(self.bucket):
            raise ValueError("Give either database (InfluxDB 1.x), or org, bucket and token (2.x and 3).")
        if self.retention_policy and self.bucket:
            raise ValueError("retention_policy goes with database. A bucket has its own: remove the key.")

    @property
    def server(self) -> Address:
        return address(self.url, {"http": 80, "https": 443}, usual=8086)


class _Reply(NamedTuple):
    status: int
    text: str
    wait: str


class _Point(NamedTuple):
    room: str
    seq: int
    line: str
    time: float
    """Infinite while the clock may yet correct it."""


class Influx(Sink):
    Settings = InfluxSettings
    batch = 1000

    def __init__(self, name: str, settings: InfluxSettings, context: SinkContext) -> None:
        self.name = name
        self._settings, self._server = settings, settings.server
        self._tls = settings.tls() if self._server.secure else None
        login = authorization(settings, self._server, settings.token, "Token", "influxdb")
        self._headers = {"Content-Type": "text/plain; charset=utf-8", **login}
        secrets = [
            *(header.partition(" ")[2] for header in login.values()),
            settings.credentials(self._server)[1],
        ]
        self._secrets = [secret for secret in secrets if secret]
        if settings.bucket:
            path, query = "/api/v2/write", {"org": settings.org, "bucket": settings.bucket}
        else:
            path, query = "/write", {"db": settings.database, "rp": settings.retention_policy}
        given = urlencode({key: value for key, value in query.items() if value})
        self._path = f"{self._server.path.rstrip('/')}{path}?{given}"
        self._target = f"bucket {settings.bucket!r}" if settings.bucket else f"database {settings.database!r}"
        self._suspects = {False: set[str](), True: set[str]()}
        """Rooms of which a point was refused, in the present and in the backlog."""
        self._objection = ""
        self._too_old = -inf
        """The newest time in this batch that is past the server's retention. No wait will mend that."""

    def ready(self) -> None:
        """Write nothing, which tries the login and the target too. Some servers object to that."""
        self._post([])

    def check(self) -> str:
        objection = self._post([])
        # A proxy, or a port that wants TLS, answers every request with 400.
        if objection and not re.search(r"^\s*\{|requires points|empty|no data", objection.text):
            raise self._explain(objection)
        return f"{self._server} takes writes to the {self._target}."

    def send(self, entries: Sequence[Entry], late: bool) -> None:
        """The rooms that were refused last time go apart, so that the others take one request."""
        suspects, self._too_old = self._suspects[late], -inf
        points = sorted(
            _Point(entry.room, entry.seq, lines.comfort(entry), _time(entry)) for entry in entries
        )
        cleared = [point for point in points if point.room not in suspects]
        doubted = [point for point in points if point.room in suspects]
        refused = self._write(cleared, suspects, _SEARCH_SECONDS) + self._write(doubted, suspects, 0)
        suspects -= {point.room for point in points} - {point.room for point in refused}
        if refused:
            again = [point.seq for point in refused if point.time > self._too_old]
            fix = "Put that right on the server. " + (
                "Records are kept." if again else "`roomgrade resend` sends them again from the journal."
            )
            reason = f"{self._server} refuses some points ({self._objection}). {fix}"
            raise Refused(reason, again, len(refused) - len(again))

    def report(self, health: Health) -> None:
        self._post(lines.node_health(health))

    def stop(self) -> None:
        if "_pool" in vars(self):
            self._pool.close()

    def _write(self, points: list[_Point], suspects: set[str], seconds: float) -> list[_Point]:
        """Halve what is refused, for `seconds` and down to one point at least. Give what was not taken."""
        deadline, groups, refused = time.monotonic() + seconds, [points] if points else [], list[_Point]()
        while groups and not (refused and time.monotonic() > deadline):
            group = groups.pop()
            if all(point.time <= self._too_old for point in group):
                refused += group
            elif objection := self._post([point.line for point in group]):
                if half := len(group) // 2:
                    groups += random.sample([group[:half], group[half:]], 2)
                else:
                    refused += group
                    suspects.add(group[0].room)
                    if _TOO_OLD.search(objection.text) and group[0].time < inf:
                        self._too_old = group[0].time
                    # The same words each time, so that the log says it once.
                    self._objection = re.sub(r" ?dropped=\d+|'comfort,.*'", "", _brief(objection.text))
        return refused + [point for group in groups for point in group]

    @cached_property
    def _pool(self) -> "HTTPConnectionPool":
        # InfluxDB's own client would add nothing to this request, but for 10 MB of modules.
        from urllib3 import PoolManager, Timeout

        pools = PoolManager(retries=False, timeout=Timeout(total=TIMEOUT), ssl_context=self._tls)
        pool = pools.connection_from_url(str(self._server))
        pool.ConnectionCls = type("Connection", (pool.ConnectionCls,), {"response_class": hurried(TIMEOUT)})
        return pool

    def _post(self, points: list[str]) -> _Reply | None:
        """Give the server's objection to the points, if it has one. Any other trouble is raised."""
        # Imported on the sink's own thread: it is slow, and no first grade should wait for it.
        from urllib3.exceptions import HTTPError

        try:
            answer = self._pool.urlopen(
                "POST", self._path, "\n".join(points).encode() or b"\n", self._headers
            )
        except (HTTPError, OSError) as error:
            raise Failure(unreachable(self._server, _cause(error))) from None
        if (status := answer.status) != 204:  # Not even 200, which is what a hotel's login page says.
            said = answer.data.decode(errors="replace") or answer.reason or ""
            text = said if status >= 300 else "this is not InfluxDB's answer"
            for secret in self._secrets:
                text = text.replace(secret, "***")
            reply = _Reply(status, text, answer.headers.get("Retry-After", ""))
            if status not in _OF_POINTS:
                raise self._explain(reply)
            return reply
        return None

    def _explain(self, reply: _Reply) -> Failure:
        login = "token" if self._settings.bucket or self._settings.token else "username and password"
        cause, fix = {
            401: ("refused the login", f"Check the {login}."),
            403: (f"does not allow writing to the {self._target}", f"Check the rights of the {login}."),
            404: (f"has no {self._target}", "Create it, or correct its name. Only 1.x takes `database`."),
            429: ("asks for a pause", "Check its rate limit."),
        }.get(reply.status, ("did not take the write", "Check the url, and the server's log."))
        reason = f"{self._server} {cause} ({reply.status}: {_brief(reply.text)}). {fix} Records are kept."
        return Later(reason, retry_after(reply.wait))


def _time(entry: Entry) -> float:
    return inf if b'"time_trusted":false' in entry.body else entry.time


def _brief(text: str) -> str:
    """A server's message, out of its JSON and fit for one line of the log."""
    if inner := re.search(r'"(?:error|message)": ?"((?:[^"\\]|\\.)*)"', text):
        text = inner[1].replace('\\"', '"')
    return " ".join("".join(c if c.isprintable() else " " for c in text[:300]).split())


def _cause(error: BaseException) -> BaseException:
    """The system's own error, from inside the client's."""
    inner = error.__cause__ or error.__context__ or next(iter(error.args), None)
    return _cause(inner) if isinstance(inner, BaseException) and not isinstance(error, OSError) else error
