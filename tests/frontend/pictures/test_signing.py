from pagetext_frontend.pictures.signing import key_of, path_of


def test_an_address_that_a_reader_has_saved_still_opens():
    """The signature was made with openssl. It must never change."""
    key, signature, name = (
        "picture:https://a.example/a.png",
        "PeseySgFD65w1hpIp2pJTozC",
        "cGljdHVyZTpodHRwczovL2EuZXhhbXBsZS9hLnBuZw",
    )
    assert path_of("0123456789abcdef", key) == f"/1.0/pictures/{signature}/{name}"
    assert key_of("0123456789abcdef", signature, name) == key
    assert key_of("another secret..", signature, name) is None
