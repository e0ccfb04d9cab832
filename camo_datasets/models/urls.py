"""A service's URL as it may be shown or stored. Its query can change the answers, and can also hold a credential."""

import hashlib
import os
import re
from urllib.parse import quote, unquote, unquote_plus

from camo_datasets.errors import CamoError

KEY_VARIABLE = "CAMO_API_KEY"

_LEFT_OUT = "REDACTED"  # This stands for a credential in a stored URL.
# These are matched with a parameter's name in snake case.
_CREDENTIAL_NAME = re.compile(
    r"secret|passw|passphrase|credential|signature|authoriz|authentic|bearer|(key|token)(_|\d|$)"
    r"|(^|_)(o?auth|sig|pass|pwd?|jwt|sas|hmac|session|sid|ticket|tok)(_|id|$)|^(access_?|api_?|auth_?)?code$|^k$"
)
# This is a known prefix, or a run of characters that is too long for a word, a date or a version.
_CREDENTIAL_VALUE = re.compile(r"^(sk-|hf_|Bearer\b)|(?i:secret)|[A-Za-z0-9]{20}|(?=[A-Za-z]{0,11}\d)[A-Za-z0-9]{12}")


def is_url(model: object) -> bool:
    return isinstance(model, str) and bool(re.match("https?://", model, re.IGNORECASE))


def without_secrets(url: str) -> str:
    """Returns a URL as it may be shown: with no query, user name or password."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)


def _parameters(url: str) -> list[tuple[str, str]]:
    """Returns the query's parameters as they are spelt, each as "name=" and its value. One with no "=" is all value."""
    query = url.partition("#")[0].partition("?")[2]
    parameters = []
    for parameter in filter(None, query.split("&")):
        name, sign, value = parameter.partition("=")
        if value.strip("="):
            parameters.append((name + sign, value))
        else:
            parameters.append(("", parameter))
    return parameters


def _with_parameters(url: str, parameters: list[tuple[str, str]]) -> str:
    query = "&".join(name + value for name, value in parameters)
    return re.sub(r"[?#].*", "", url) + (f"?{query}" if query else "")


def _snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unquote(name))
    return re.sub(r"[^a-z0-9]+", "_", words.lower()).strip("_")


def _is_credential(name: str, value: str) -> bool:
    """This errs towards yes. A setting that is taken for a credential has to be given again, and no worse."""
    value = unquote(value)
    is_the_key = value == os.environ.get(KEY_VARIABLE, "").strip()
    names = [name, *re.findall(r"[\w-]+=", value)]  # A value may hold parameters of its own, as in v=2;key=abc.
    is_so_named = any(_CREDENTIAL_NAME.search(_snake_case(one)) for one in names)
    return is_the_key or is_so_named or bool(_CREDENTIAL_VALUE.search(value))


def credentials_in(url: str) -> set[str]:
    """Returns each credential in the query, in the spellings in which a service might repeat it."""
    values = [value for name, value in _parameters(url) if _is_credential(name, value)]
    return {spelling for value in values for spelling in (value, unquote(value), unquote_plus(value))}


def for_storing(url: str) -> str:
    """Returns the URL with its query, but with a placeholder for each credential. `with_credentials` reverses this."""
    parameters = [(name, _LEFT_OUT if _is_credential(name, value) else value) for name, value in _parameters(url)]
    return _with_parameters(without_secrets(url), parameters)


def with_credentials(url: str) -> str:
    """Returns a stored URL with its credentials, from the environment.

    Without them, the service might answer otherwise.
    """
    parameters = []
    for name, value in _parameters(url):
        if value != _LEFT_OUT:
            parameters.append((name, value))
            continue
        variable = f"CAMO_QUERY_{_snake_case(name).upper() or 'VALUE'}"
        if not (credential := os.environ.get(variable, "").strip()):
            raise CamoError(
                f"{for_storing(url)} was saved without the credential in its query. "
                f"Set the variable {variable} to it, or give the whole URL again, as in Guard.load(folder, model=URL)."
            )
        parameters.append((name, quote(credential, safe="%=/")))
    return _with_parameters(url, parameters)


def fingerprint(url: str) -> str:
    """Tells apart URLs that may give different answers. A new key doesn't change it, and none can be read from it."""
    settings = [(name, value) for name, value in _parameters(url) if not _CREDENTIAL_NAME.search(_snake_case(name))]
    digest = hashlib.sha256(repr(settings).encode()).hexdigest()[:16]
    return without_secrets(url) + (f"?{digest}" if settings else "")
