import pytest

from pagetext.launch.programs import find
from pagetext_common.errors import SetupError
from pagetext_nginx import render
from tests.support.origin import free_port
from tests.support.server import run


def test_help_imports_no_extractor():
    imported = {
        line.split("|")[-1].strip() for line in run("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    }
    assert "argparse" in imported
    assert not imported & {"pagetext_retriever", "lxml", "numpy", "pdfminer", "pydantic"}


def test_a_missing_program_names_its_package():
    with pytest.raises(SetupError, match="apt-get install no-such-program"):
        find("no-such-program")


@pytest.mark.parametrize(
    ("name", "value"),
    [("fetch_allow_networks", "10.0.0.0/33"), ("fresh_seconds", "soon"), ("deny_hosts", "https://example.com/a")],
)
def test_a_bad_setting_stops_the_start_and_is_named(mode, tmp_path, name, value):
    ended = run(mode, "--port", free_port(), "--data-dir", tmp_path, **{name: value})
    assert ended.returncode == 2
    assert ended.stderr.startswith(f"pagetext: PAGETEXT_{name.upper()}: ")


def test_a_data_dir_in_use_is_refused(server):
    ended = run(server.mode, "--port", free_port(), "--data-dir", server.data_dir)
    assert ended.returncode == 2
    assert "Another pagetext is using" in ended.stderr


def test_a_port_in_use_is_refused(origin, tmp_path):
    assert "Choose another --host or --port" in run("serve", "--port", origin.port, "--data-dir", tmp_path).stderr


def test_supervisorctl_lists_the_programs(launch):
    status = [line.split()[:2] for line in launch("cluster").supervisorctl("status").splitlines()]
    names = ["frontend-1", "gateway", "memcached-1", "retriever-1", "retriever-1-nginx"]
    assert status == [[name, "RUNNING"] for name in names]


@pytest.mark.parametrize("text", ["a; include /etc", "$host", "a\nb", "a b"])
def test_text_cannot_become_an_nginx_directive(text):
    with pytest.raises(ValueError, match="socket"):
        render("upstream", socket=text)
