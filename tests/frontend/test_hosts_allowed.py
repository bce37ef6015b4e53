"""The host names under which a caller with no key is let in."""

import pytest
from falcon.asgi import Request
from falcon.testing import create_scope
from pydantic import ValidationError

from pagetext_frontend.access.authentication import Authenticator
from pagetext_frontend.access.callers import refuse_all_but_localhost
from pagetext_frontend.access.clients import Client
from pagetext_frontend.model.refusals import Refusal
from pagetext_frontend.settings import FrontendSettings

SETTINGS = FrontendSettings(
    allowed_hosts=" Read.LAN., *.svc.example, bücher.example", public_url="https://pub.example:8443/pagetext"
)
LISTED = "read.lan READ.lan.:80 a.b.svc.example xn--bcher-kva.example app.localhost".split()
UNLISTED = "10.0.0.1:8000 [fd00::1]:8000 [::ffff:10.0.0.1] pagetext:8000 pub.example".split()
FOREIGN = (
    "a.example a.read.lan read.lan.a.example asvc.example svc.example 10.0.0.1.a.example a.pub.example ai.".split()
)


def request(host):
    scope = create_scope() | {"headers": [(b"host", host.encode())], "client": ("10.0.0.2", 50000)}
    return Request(scope, receive=None)


@pytest.mark.parametrize("clients", [{}, {"lan": Client(secret="hush", networks="10.0.0.0/8")}])
def test_a_caller_with_no_key_needs_a_name_that_no_stranger_can_own(clients):
    access = Authenticator(SETTINGS, clients)
    for host in LISTED + UNLISTED:
        assert access.admit(request(host), None) == clients.get("lan")
    for host in FOREIGN:
        with pytest.raises(Refusal, match="PAGETEXT_ALLOWED_HOSTS"):
            access.admit(request(host), None if clients else "an open server ignores keys")


def test_an_open_server_on_loopback_takes_only_listed_names():
    for host in LISTED:
        refuse_all_but_localhost(request(host), SETTINGS)
    for host in UNLISTED + FOREIGN:
        with pytest.raises(Refusal, match="PAGETEXT_ALLOWED_HOSTS"):
            refuse_all_but_localhost(request(host), SETTINGS)


@pytest.mark.parametrize("typed", ["*", "https://read.lan", "read.lan:8000"])
def test_what_is_no_host_name_stops_the_start(typed):
    with pytest.raises(ValidationError, match="is not a host name"):
        FrontendSettings(allowed_hosts=typed)
