"""An upstream's name is looked up again, and no open connection waits for that."""

import socket

import pytest

from support.capture_file import CONNECT_FAILED, read_capture
from support.names import MovingName
from support.recorder import PATIENCE, Recorder, receive_rest, transfer, wait_until

pytestmark = pytest.mark.threads


class Site:
    """A port that is free on any address of loopback, and a recorder for app.test there."""

    def __init__(self, folder):
        name = MovingName(folder, "127.0.0.2")
        self.point_at = name.point_at
        self.reserved = socket.socket()
        self.reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reserved.bind(("127.0.0.1", 0))
        self.port = self.reserved.getsockname()[1]
        self.recorder = Recorder(folder, f"app.test:{self.port}", listen=self.port,
                                 env=name.environment)

    def server(self, address, backlog=16):
        server = socket.create_server((address, self.port), backlog=backlog)
        server.settimeout(PATIENCE)
        return server

    def reaches(self, server):
        with self.recorder.connect() as client, server.accept()[0] as accepted:
            transfer(client, accepted, b"hello")

    def refuses(self):
        try:
            with self.recorder.connect() as client:
                return receive_rest(client) == (b"", "reset")
        except ConnectionResetError:
            return True


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    with site.reserved:
        yield site


def test_the_first_client_after_a_move_reaches_the_new_address(site):
    with site.recorder:
        for address in "127.0.0.2", "127.0.0.3", "127.0.0.2":
            site.point_at(address)
            with site.server(address) as server:
                site.reaches(server)
    assert not read_capture(site.recorder.path).of_kind(CONNECT_FAILED)


def test_an_address_that_has_fallen_silent_is_left(site):
    with site.recorder, site.server("127.0.0.2", backlog=0), site.server("127.0.0.3") as moved:
        with socket.create_connection(("127.0.0.2", site.port)):  # fills the backlog
            site.point_at("127.0.0.3")
            site.reaches(moved)


@pytest.mark.parametrize("answer", ["", "127.0.0.1"], ids=["none", "the recorder"])
def test_the_old_address_stays_if_the_answer_is_of_no_use(site, answer):
    with site.recorder:
        site.point_at(answer)
        assert site.refuses()
        if answer:
            wait_until(lambda: "traffic might loop" in site.recorder.messages)
        with site.server("127.0.0.2") as server:
            site.reaches(server)
    assert "Recorded 2 connections" in site.recorder.messages


def test_a_lookup_that_never_ends_holds_up_neither_traffic_nor_the_exit(site):
    with site.recorder:
        with site.server("127.0.0.2") as server:
            client, accepted = site.recorder.connect(), server.accept()[0]
        site.point_at("wait")
        with client, accepted:
            assert site.refuses()
            transfer(client, accepted, b"still here")
        with site.server("127.0.0.2") as server:
            site.reaches(server)
