"""A model behind a URL. The end of the URL says which shape its requests and answers have."""

import re
from typing import Any

from camo_datasets.errors import needs_full_install
from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.models.answers import gather_answers
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.options import SERVICE_OPTIONS, ModelOptions
from camo_datasets.models.outputs import AnswerReader, Outputs

_DEFAULT_RATE, _DEFAULT_CONCURRENCY = 10, 8


def is_url(model: object) -> bool:
    return isinstance(model, str) and bool(re.match("https?://", model, re.IGNORECASE))


def without_secrets(url: str) -> str:
    """A URL as it may be shown or stored: with no query, user name or password."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)


class Service:
    name, priority = "service", 3

    def accepts(self, model: Any) -> bool:
        return is_url(model)

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
        options.refuse_all_but(SERVICE_OPTIONS, "a URL")
        with needs_full_install():
            from camo_datasets.models.patience import PatientClient
            from camo_datasets.models.services import connect

            service = connect(model, options, matcher.positive)
        ask = PatientClient(service, without_secrets(model), options.rate or _DEFAULT_RATE)
        read, workers = AnswerReader(matcher.classes, None, options.multi_label), options.concurrency
        if options.saved:
            options.saved.open(ask, f"{without_secrets(model)} {options.service_model}")

        def predict(texts: list[str]) -> Outputs:
            sizes = {"batch_size": service.batch_size, "workers": workers or _DEFAULT_CONCURRENCY}
            return service.read(gather_answers(ask, texts, options.saved, **sizes), read)

        return ModelAdapter(predict, matcher, save=lambda folder: without_secrets(model))


KINDS = [Service()]
