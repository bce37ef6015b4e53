"""`pagetext doctor`: what would keep a role from running well here, and how to fix it. It changes nothing."""

import asyncio
import os
import shutil
import subprocess
import sys
from argparse import Namespace
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from cryptography import x509

from pagetext.commands.api import connect
from pagetext.commands.terminal import as_line
from pagetext.launch.listening import Listen, admit_clients, port_problem, raise_open_files, refuse_other_hosts
from pagetext.launch.programs import Host, find
from pagetext.launch.settings import HostSettings, unknown_variables
from pagetext.launch.start import listen_of, plan_of
from pagetext.launch.supervision import private_dir
from pagetext_common.errors import PageError, SetupError
from pagetext_common.exchange import Rejected, Unreachable
from pagetext_common.remote import RemoteRetriever
from pagetext_common.settings import load
from pagetext_frontend.settings import FrontendSettings
from pagetext_retriever.model.document import Document
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.objects.check import check_object_store
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.sources.browser.chromium import has_own_network
from pagetext_retriever.sources.browser.rendering import Browsers, CannotStart
from pagetext_retriever.sources.visit import Fetcher
from pagetext_retriever.sources.web import Web

_PROGRAMS = {"serve": (), "retriever": ("nginx",)}
_SAMPLE = b"<title>Sample</title><article><p>" + b"This sentence stands in for an article. " * 20
_FEWEST_OPEN_FILES = 8192
_RENEW_DAYS = 14
_SCRIPTED = b"<body><script>document.body.append(`${6 * 7} boats`)</script>"


class Caution(Exception):
    """A warning that does not prevent a start."""


class _Examination:
    def __init__(self) -> None:
        self.faults = 0

    def check(self, name: str, look: Callable[..., str], *arguments: object) -> bool:
        try:
            verdict, finding = "ok", look(*arguments)
        except Caution as doubt:
            verdict, finding = "warn", str(doubt)
        except SetupError as error:
            verdict, finding = "FAIL", str(error)
            self.faults += 1
        for line in finding.splitlines():
            print(as_line(f"{verdict:4}  {name}: {line}"), flush=True)
        return verdict != "FAIL"


def doctor(args: Namespace) -> int:
    args.role = args.role or ("frontend" if os.environ.get("PAGETEXT_RETRIEVERS") else "cluster")
    print(f"Checking this machine for `pagetext {args.role}`.")
    exam = _Examination()
    exam.check("variables", _variables)
    installed = [exam.check(name, find, name) for name in _PROGRAMS.get(args.role, ("nginx", "memcached"))]
    exam.check("open files", _open_files)
    if exam.check("settings", _settings, args):
        wiring = load(HostSettings)
        listen = listen_of(args, wiring)
        exam.check("port", _port, listen)
        exam.check("data dir", _data_dir, args)
        for name, file in (("certificate", wiring.tls_cert_file), ("authority", wiring.tier_ca_file)):
            if file:
                exam.check(name, _certificate, file)
        if installed and all(installed):
            exam.check("nginx configuration", _nginx, args, listen, wiring)
        if args.role == "frontend":
            for name, retriever in wiring.remote_retrievers().items():
                exam.check(f"retriever {name}", _retriever, retriever, wiring.retrievers[name])
        else:
            exam.check("object store", _object_store)
            exam.check("contact", _contact)
            exam.check("site rules", _site_rules)
            exam.check("memory limit", _memory_limit)
            exam.check("extraction", lambda: asyncio.run(_extraction()))
            exam.check("OCR", _ocr)
            exam.check("browser", lambda: asyncio.run(_browser()))
    print(f"{exam.faults} to mend." if exam.faults else "Nothing to mend.")
    return 1 if exam.faults else 0


def _variables() -> str:
    if complaints := unknown_variables():
        raise SetupError("\n".join(complaints))
    return "no unknown PAGETEXT_ name"


def _settings(args: Namespace) -> str:
    mistakes: dict[str, None] = {}
    looks: list[Callable[[], object]] = [*(partial(load, kind) for kind in _kinds(args.role)), partial(_role, args)]
    for look in looks:
        try:
            look()
        except SetupError as error:
            mistakes |= dict.fromkeys(str(error).splitlines())
    if mistakes:
        raise SetupError("\n".join(mistakes))
    return "valid"


def _kinds(role: str) -> list[type[FrontendSettings | RetrieverSettings]]:
    return [FrontendSettings] * (role != "retriever") + [RetrieverSettings] * (role != "frontend")


def _role(args: Namespace) -> None:
    wiring = load(HostSettings)
    if args.role == "serve":
        admit_clients(listen_of(args, wiring), load(FrontendSettings).clients_file)
        refuse_other_hosts(wiring)
    else:
        plan_of(args, listen_of(args, wiring), wiring)


def _open_files() -> str:
    if (limit := raise_open_files()) < _FEWEST_OPEN_FILES:
        raise Caution(f"{limit:,}, and each page that a client waits for takes a few. Raise `ulimit -Hn` to 32768.")
    return f"{limit:,}"


def _port(listen: Listen) -> str:
    if problem := port_problem(listen):
        raise Caution(f"{problem} This is expected while pagetext runs.")
    return f"{listen} is free"


def _data_dir(args: Namespace) -> str:
    nearest = next(folder for folder in (args.data_dir, *args.data_dir.parents) if os.path.exists(folder))  # noqa: PTH110 (Path raises where it may not look)
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise SetupError(f"{nearest} is not a folder that this user can write to. Choose another --data-dir.")
    caches = {"frontend": 0, "cluster": args.retrievers}.get(args.role, 1)
    budget, free = caches and caches * load(RetrieverSettings).cache_bytes, shutil.disk_usage(nearest).free
    if free < budget and free + sum(file.lstat().st_size for file in args.data_dir.rglob("*")) < budget:
        sizes = f"the caches may grow to {budget / 2**30:.1f} GiB, and its disk has {free / 2**30:.1f} GiB free"
        raise Caution(f"{sizes}. Lower PAGETEXT_CACHE_BYTES.")
    return f"{args.data_dir}, with {free / 2**30:.1f} GiB free"


def _certificate(file: Path) -> str:
    try:
        certificate = x509.load_pem_x509_certificate(file.read_bytes())
    except ValueError:
        raise SetupError(f"{file} does not start with a PEM certificate.") from None
    end, extensions = certificate.not_valid_after_utc, [extension.value for extension in certificate.extensions]
    if (days := (end - datetime.now(UTC)).days) < _RENEW_DAYS:
        raise (SetupError if days < 0 else Caution)(f"{file} is valid only until {end:%Y-%m-%d}. Renew it.")
    is_authority = any(isinstance(each, x509.BasicConstraints) and each.ca for each in extensions)
    if is_authority and not any(isinstance(each, x509.KeyUsage) for each in extensions):
        raise Caution(
            f"{file} has no key usage extension. pagetext accepts it, but other clients on Python 3.13 or later do "
            "not. Make it with -addext keyUsage=critical,keyCertSign."
        )
    return f"valid until {end:%Y-%m-%d}"


def _nginx(args: Namespace, listen: Listen, wiring: HostSettings) -> str:
    with private_dir() as folder:
        for program in plan_of(args, listen, wiring)(Host(Path(folder), Path(folder), raise_open_files())):
            if program.command[0] == find("nginx"):
                test = subprocess.run([*program.command, "-t", "-q"], capture_output=True, text=True, check=False)
                if test.returncode:
                    raise SetupError(f"{test.stderr}pagetext needs nginx with its SSL module.")
    return "accepted"


def _retriever(retriever: RemoteRetriever, url: str) -> str:
    async def probe() -> frozenset[str]:
        denied = (await retriever.probe()).deny_hosts
        retriever.abort()
        return denied

    try:
        denied = asyncio.run(probe())
    except Rejected as error:
        raise SetupError(f"{url}: {error}.") from None
    except Unreachable as error:
        raise SetupError(f"{url}: {error}. Check that it runs, and its --host, --port, scheme and firewall.") from None
    if unshared := load(FrontendSettings).deny_hosts - denied:
        raise Caution(f"it would still follow a redirect to {min(unshared)}. Set PAGETEXT_DENY_HOSTS there too.")
    return f"{url} answers"


def _object_store() -> str:
    if not (address := load(RetrieverSettings).object_store):
        return "none, so each page is on one retriever's disk alone. PAGETEXT_OBJECT_STORE names one."
    if problem := check_object_store(address):
        raise SetupError(f"{problem} pagetext would start all the same.")
    return f"{address} takes writes, reads, listings and deletes"


def _contact() -> str:
    if (settings := load(RetrieverSettings)).lacks_contact:
        raise Caution("none, and some sites slow such clients down. Set PAGETEXT_CONTACT to an e-mail address or URL.")
    if settings.contact not in settings.user_agent:
        raise Caution("PAGETEXT_USER_AGENT is sent as it is, without PAGETEXT_CONTACT. Unset it, or add the contact.")
    return f"sites see {settings.user_agent}"


def _site_rules() -> str:
    folders = load(RetrieverSettings).site_rules
    rules = SiteRules.load(*folders)
    if warnings := list(filter(None, [*rules.warnings, rules.crawler_warning()])):
        raise Caution("\n".join(warnings))
    return ", ".join(map(str, folders)) or "none"


def _memory_limit() -> str:
    limit = load(RetrieverSettings).extractor_memory_bytes
    trial = f"from pagetext_retriever.workers.serving import limit_memory; exit(not limit_memory({int(limit)}))"
    if subprocess.run([sys.executable, "-P", "-c", trial], capture_output=True, check=False).returncode:
        raise Caution("this system refuses RLIMIT_AS, so extractors run without PAGETEXT_EXTRACTOR_MEMORY_BYTES.")
    return f"{limit.human_readable()} for each extractor"


async def _extraction() -> str:
    try:
        async with connect(None) as api:
            result = await api.extraction("https://example.com/", "text/html", _SAMPLE, ["text"])
        if result["status"] == "error":
            raise SetupError(result["error"]["message"])
    except SetupError as error:
        hint = "Check PAGETEXT_EXTRACTOR_MEMORY_BYTES and the size and time limits, or install pagetext again."
        raise SetupError(f"a sample page fails. {error} {hint}") from None
    return "a sample page is read"


def _ocr() -> str:
    if not (settings := load(RetrieverSettings)).ocr_languages:
        return "off, so scans are not read. Install tesseract-ocr, and set PAGETEXT_OCR_LANGUAGES, such as eng."
    # Tesseract lists a language by its file's name alone, and passes over one that it cannot load.
    command, blank = ["tesseract", "stdin", "stdout", "-l", settings.ocr_languages], b"P5 64 64 255\n" + b"\xff" * 4096
    trial = subprocess.run(command, input=blank, capture_output=True, check=False)
    if trial.returncode or b"Failed loading" in trial.stderr:
        raise SetupError(f"{trial.stderr.decode(errors='replace')}Install tesseract-ocr and its languages again.")
    return f"Tesseract loads {settings.ocr_languages}, for up to {settings.ocr_pages} pages of a PDF"


async def _browser() -> str:
    async def is_drawn(copy: object) -> bool:
        return isinstance(copy, Document) and b"42 boats" in copy.loaded().body

    if not (settings := load(RetrieverSettings)).browser:
        return "none, so scripts are not run. PAGETEXT_BROWSER names one."
    try:
        with Fetcher(settings).visit(ticket := Ticket()) as visit:
            sample, web = (
                Document("https://example.com/", "text/html", _SCRIPTED),
                Web(visit, SiteRules(), Validators()),
            )
            drawn = await is_drawn(await Browsers(settings).render(sample, web, ticket, is_drawn))
    except CannotStart as error:
        hint = (
            "Its sandbox needs a user that is not root, and user namespaces. Failing those, set "
            "PAGETEXT_BROWSER_SANDBOX=false."
        )
        advice = hint if settings.browser_sandbox else "Check PAGETEXT_BROWSER and PAGETEXT_BROWSER_MEMORY_BYTES."
        raise SetupError(f"{settings.browser} did not start: {error.complaint}\n{advice}") from None
    except PageError as error:
        raise SetupError(f"a sample page fails. {error.failure.message}") from None
    if not drawn:
        raise SetupError(f"{settings.browser} ran no script. Name Chromium in PAGETEXT_BROWSER.")
    if not settings.browser_sandbox:
        raise Caution("a sample page is rendered, but with no sandbox, so a flaw in Chromium would expose this user.")
    return f"a sample page is rendered, {'in' if has_own_network() else 'without'} a network namespace"
