"""Source code has no signature, so its media type or its file's name tells its language."""

_ENDINGS = {
    "bash": "sh bash zsh ksh",
    "batch": "bat cmd",
    "c": "c h",
    "clojure": "clj cljs",
    "cpp": "cpp cc cxx hpp hh hxx cu ino",
    "csharp": "cs",
    "diff": "diff patch",
    "elixir": "ex exs",
    "erlang": "erl",
    "fortran": "f90 f95",
    "fsharp": "fs",
    "groovy": "groovy gradle",
    "haskell": "hs",
    "hcl": "tf hcl",
    "ini": "ini cfg conf properties",
    "javascript": "js mjs cjs",
    "json": "json jsonc jsonl ndjson geojson",
    "julia": "jl",
    "kotlin": "kt kts",
    "latex": "tex sty",
    "lisp": "lisp el",
    "makefile": "mk",
    "objectivec": "mm",
    "ocaml": "ml mli",
    "perl": "pl pm",
    "powershell": "ps1",
    "protobuf": "proto",
    "python": "py pyi pyx",
    "ruby": "rb rake gemspec",
    "rust": "rs",
    "scheme": "scm rkt",
    "solidity": "sol",
    "typescript": "ts mts",
    "xml": "xml xsd xsl svg",
    "yaml": "yaml yml",
}
_OWN_ENDINGS = (
    "asm awk cmake css dart elm fish glsl go graphql java jsx less lua nim nix php r scala scss sql svelte swift "
    "tcl toml tsx vim vue zig"
)
_BY_ENDING = {ending: ending for ending in _OWN_ENDINGS.split()} | {
    ending: language for language, endings in _ENDINGS.items() for ending in endings.split()
}
_BY_NAME = {"makefile": "makefile", "dockerfile": "dockerfile", "cmakelists.txt": "cmake", "gemfile": "ruby"}
_SUBTYPES = {"shellscript": "bash", "csrc": "c", "chdr": "c", "c++src": "cpp", "c++hdr": "cpp", "c++": "cpp"}


def language_of_type(media: str) -> str | None:
    """Such as text/x-python, text/x-java-source or application/ld+json."""
    family, _, subtype = media.partition("/")
    name = subtype.removeprefix("x-").removeprefix("script.").removeprefix("httpd-").removesuffix("-source")
    if family not in ("text", "application"):
        return None
    if name.endswith(("+json", "+xml")):
        return name.rpartition("+")[2]
    return name if name in _ENDINGS else _SUBTYPES.get(name) or _BY_ENDING.get(name)


def is_markdown_file(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown"))


def language_of_file(name: str, source: str) -> str | None:
    _, dot, ending = name.lower().rpartition(".")
    language = _BY_NAME.get(name.lower()) or (_BY_ENDING.get(ending) if dot else None)
    # An address with one of these endings more often gives a script's output than its source.
    signs = {"php": ("<?",), "perl": ("#!", "use strict", "my $", "package ", ":-")}.get(language or "")
    return None if signs and not any(sign in source for sign in signs) else language
