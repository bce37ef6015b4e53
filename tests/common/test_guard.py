from ipaddress import ip_network

import pytest

from pagetext_common.guard import may_dial

REFUSED = """
    0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.255.255.255 168.63.129.16
    169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.9 192.0.2.1 192.88.99.1 192.168.0.1 198.18.0.0 203.0.113.1
    224.0.0.1 239.255.255.255 240.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 ::ffff:100.64.0.1
    64:ff9b::10.0.0.1 64:ff9b:1::1 100::1 2001::1 2001:db8::1 2002:a00:1:: 3fff::1 fc00::1 fd00:ec2::254 fe80::1
    fec0::1 ff0e::1
"""
PUBLIC = """
    1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 172.15.255.255 172.32.0.0
    223.255.255.255 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2001:200::1 2606:4700::1
"""


@pytest.mark.parametrize("address", REFUSED.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not may_dial(address, ())


@pytest.mark.parametrize("address", PUBLIC.split())
def test_a_public_address_is_allowed(address):
    assert may_dial(address, ())


def test_an_allowed_network_opens_itself_alone():
    allowed = [ip_network("10.1.0.0/16")]
    assert [may_dial(a, allowed) for a in ("10.1.2.3", "::ffff:10.1.2.3", "10.2.0.0")] == [True, True, False]
