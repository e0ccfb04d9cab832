"""A model behind a URL. The end of the URL says which shape its requests and answers have."""

from functools import partial
from typing import Any

from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.models.answer_reader import AnswerReader
from camo_datasets.models.answers import gather_answers
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.options import SERVICE_OPTIONS, ModelOptions
from camo_datasets.models.outputs import Outputs
from camo_datasets.models.urls import fingerprint, for_storing, is_url, with_credentials, without_secrets

__all__ = ["KINDS", "Service", "is_url", "without_secrets"]

DEFAULT_RATE = 10
_DEFAULT_CONCURRENCY = 8


def _is_worth_asking_again(answer: Any) -> bool:
    """A refusal may have been a passing one, and format 1 kept a lone label without its score."""
    return answer is None or (isinstance(answer, dict) and list(answer) == ["label"])


class Service:
    name = "service"
    priority = 3

    def accepts(self, model: Any) -> bool:
        return is_url(model)

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
        # These are imported here, so that the other kinds of model don't wait for the HTTP client to load.
        from camo_datasets.models.http_client import RetryingClient
        from camo_datasets.models.services import connect

        options.refuse_all_but(SERVICE_OPTIONS, "a URL")
        url = with_credentials(model)
        service = connect(url, options, matcher.positive)
        ask = RetryingClient(service, options.rate or DEFAULT_RATE)
        if options.saved:
            options.saved.open(ask, f"{fingerprint(url)} {options.service_model}", forget=_is_worth_asking_again)
        workers = options.concurrency or _DEFAULT_CONCURRENCY
        gather = partial(gather_answers, ask, saved=options.saved, batch_size=service.batch_size, workers=workers)
        reader = AnswerReader(gather, matcher, multi_label=options.multi_label or service.multi_label)

        def predict(texts: list[str]) -> Outputs:
            return service.read(gather(texts), reader)

        stored = for_storing(url)
        return ModelAdapter(predict, matcher, save=lambda folder: stored)


KINDS = [Service()]
