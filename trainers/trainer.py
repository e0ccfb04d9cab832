"""A `Trainer` that camouflages its training data, and scores its model under camouflage."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import DataCollatorWithPadding, Trainer, TrainingArguments, default_data_collator, set_seed
from transformers.utils import CONFIG_NAME

from camo_datasets.corpora import load_corpus, split_options
from camo_datasets.corpora.language import check_restorer_language, language_notes
from camo_datasets.corpora.options import checks_option_names
from camo_datasets.engine import Level
from camo_datasets.errors import CamoError, check_type
from camo_datasets.evaluation import DEFAULT_LEVELS, Judge, Matching, Suite, classifier_subject, evaluate
from camo_datasets.evaluation.suite import draw_suite
from camo_datasets.models import (
    Classifier,
    Encoder,
    Exact,
    in_32_bits,
    load_for_training,
    load_tokenizer,
    needs_32_bits,
)
from camo_datasets.restore import RESTORER_FILE, Restorer
from camo_datasets.results import Report
from camo_datasets.scoring import f1_macro
from camo_datasets.trainers.config import CamoConfig
from camo_datasets.trainers.cpu import QuickDropout, in_parts, plain_attention
from camo_datasets.trainers.epochs import Collator, Draws, Epochs, Example, encode
from camo_datasets.trainers.rows import Head, read_split

logger = logging.getLogger(__name__)


def _as_config(args: TrainingArguments | None) -> CamoConfig:
    if isinstance(args, CamoConfig):
        return args
    return CamoConfig(**{item.name: getattr(args, item.name) for item in fields(args) if item.init} if args else {})


def _metrics(theirs: Callable[[Any], dict[str, float]] | None, result: Any) -> dict[str, float]:
    predictions = result.predictions if result.predictions.ndim == 1 else result.predictions.argmax(-1)
    return {"f1_macro": f1_macro(result.label_ids, predictions)} | (theirs(result) if theirs else {})


def _only_logits(outputs: Any, labels: Any) -> torch.Tensor:
    """Encoder-decoders return their states too, and evaluation would keep them all."""
    return outputs[0] if isinstance(outputs, tuple) else outputs


@contextmanager
def _writing(folder: object) -> Iterator[None]:
    """On a full disk, torch raises a RuntimeError and safetensors an error of its own."""
    try:
        yield
    except (OSError, RuntimeError, SafetensorError) as error:
        raise CamoError(f"The model can't be written to {folder}: {error}. Check the disk's free space.") from error


class CamoTrainer(Trainer):
    """Takes datasets with a text and a label column, and tokenizes them itself.

    `model` may be a Hub id or a folder. `eval_dataset` is camouflaged once, at the regime's share of rows. A dataset
    given later to `evaluate` or `predict` is taken as it is.
    """

    def __init__(
        self,
        model: Any = None,
        args: TrainingArguments | None = None,
        data_collator: Any = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        *,
        restorer: Restorer | None = None,
        compute_metrics: Callable[[Any], dict[str, float]] | None = None,
        **kwargs: Any,
    ) -> None:
        args = _as_config(args)
        self.args: CamoConfig = args
        if model is None:
            raise CamoError("CamoTrainer needs the model itself or its name, so it can't use model_init.")
        if not (data_collator in (None, default_data_collator) or isinstance(data_collator, DataCollatorWithPadding)):
            raise CamoError("CamoTrainer pads its own batches, so it can't use a custom data_collator.")
        training = None if train_dataset is None else read_split(train_dataset, args)
        if isinstance(model, str | os.PathLike):
            if training is None:
                raise CamoError("A model given by name needs a train_dataset, which says what its classes are.")
            set_seed(args.seed)  # For the new head.
            model = load_for_training(os.fspath(model), training.classes)
        if model.config.num_labels < 2 or model.config.problem_type not in (None, "single_label_classification"):
            raise CamoError(
                "CamoTrainer trains a head with one output for each class, not a multi-label or regression head. "
                "Pass the model's name to get a new head, or use DynamicCamouflage with the stock Trainer."
            )
        self._head = Head([model.config.id2label[index] for index in range(model.config.num_labels)])
        # A copy, or this trainer's max_length would become the limit of the next one with the same tokenizer.
        tokenizer = copy(processing_class) if processing_class else load_tokenizer(model.name_or_path)
        self._encoder = Encoder(tokenizer, model, args.max_length)
        tokenizer.model_max_length, tokenizer.padding_side = self._encoder.max_length, "right"

        texts, labels = self._head.rows(training) if training else ([], [])
        self._lang = args.lang or (check_type("restorer", restorer, Restorer).lang if restorer else "en")
        if restorer is not None:
            check_restorer_language(check_type("restorer", restorer, Restorer).lang, self._lang)
        notes = language_notes(
            texts, self._lang, was_given=bool(args.lang or restorer), restores=args.regime == "robust"
        )
        for remark in [*(training.remarks if training and training is not train_dataset else []), *notes]:
            logger.warning(remark)
        self.restorer = restorer or (Restorer(self._lang).learn(texts) if args.regime == "robust" else None)
        epochs = (
            Epochs(Draws(texts, args, self._lang), labels, args, self._encoder, self.restorer) if training else None
        )
        if isinstance(eval_dataset, Mapping):
            eval_dataset = {name: self._validation(data) for name, data in eval_dataset.items()}
        elif eval_dataset is not None:
            eval_dataset = self._validation(eval_dataset)
        kwargs.setdefault("preprocess_logits_for_metrics", _only_logits)
        metrics = partial(_metrics, compute_metrics)
        super().__init__(
            model, args, Collator(self._encoder), epochs, eval_dataset, tokenizer, compute_metrics=metrics, **kwargs
        )
        self.model_accepts_loss_kwargs = False  # A classifier's loss is a mean over its batch, whatever it is passed.
        if epochs:
            self.add_callback(epochs.epoch.callback())
        self._exact = self._try_precision()

    def _try_precision(self) -> Exact:
        dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(self.accelerator.mixed_precision)
        if dtype is None or self.is_deepspeed_enabled or self.is_fsdp_enabled:
            return "nothing"
        with self._training_attention():
            return needs_32_bits(self.model, self._encoder, dtype, training=self.train_dataset is not None)

    @property
    def precision(self) -> str:
        """What training computes in, such as "fp32" or "bf16, attention in fp32"."""
        if self.accelerator.mixed_precision == "no" or self._exact == "everything":
            return "fp32"
        return self.accelerator.mixed_precision + ", attention in fp32" * (self._exact == "attention")

    def _validation(self, data: Any) -> list[Example]:
        corpus = read_split(data, self.args)
        for remark in corpus.remarks if corpus is not data else []:
            logger.warning("In eval_dataset: %s", remark)
        texts, labels = self._head.rows(corpus)
        examples = encode(
            Draws(texts, self.args, self._lang).of(range(len(texts)), epoch=0), labels, self._encoder, self.restorer
        )
        return sorted(examples, key=lambda example: len(example["input_ids"]))

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        if not (eval_dataset is None or isinstance(eval_dataset, str)):
            # With persistent workers, the stock method would answer with the first dataset that it was given.
            return self.get_test_dataloader(eval_dataset)
        return super().get_eval_dataloader(eval_dataset)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        if hasattr(test_dataset, "column_names"):
            test_dataset = encode(*self._head.rows_as_given(test_dataset, self.args), self._encoder, self.restorer)
        return super().get_test_dataloader(test_dataset)

    @property
    def _uses_cpu_shortcuts(self) -> bool:
        # Gradient checkpointing repeats dropout in the backward pass, where it would be the stock one.
        return self.args.use_cpu and not (self.args.gradient_checkpointing or self.model.is_activation_checkpointing)

    def _training_attention(self) -> AbstractContextManager[None]:
        return plain_attention(self.model) if self._uses_cpu_shortcuts else nullcontext()

    def train(self, *args: Any, **kwargs: Any) -> Any:
        with self._training_attention():
            return super().train(*args, **kwargs)

    @property
    def _loss_is_a_mean(self) -> bool:
        """Whether the loss is known to be a plain mean over the rows. Only then do a batch's parts add up to it."""
        is_stock_model = type(self.model).forward.__module__.startswith("transformers.")
        return is_stock_model and not self.compute_loss_func and type(self).compute_loss is CamoTrainer.compute_loss

    def training_step(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        step = super().training_step
        *first_parts, last_part = in_parts(inputs) if self.args.use_cpu and self._loss_is_a_mean else [inputs]
        with in_32_bits(self.model, self._exact):
            if not first_parts:
                return step(model, last_part, *args, **kwargs)
            with self.accelerator.no_sync(model):  # Each process has its own number of parts.
                loss = sum(step(model, part, *args, **kwargs) for part in first_parts)
            return loss + step(model, last_part, *args, **kwargs)

    def prediction_step(self, *args: Any, **kwargs: Any) -> Any:
        with in_32_bits(self.model, self._exact):
            return super().prediction_step(*args, **kwargs)

    def compute_loss(self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, **kwargs: Any) -> Any:
        share = inputs.pop("share", 1)
        with QuickDropout() if self._uses_cpu_shortcuts and model.training else nullcontext():
            loss, outputs = super().compute_loss(model, inputs, return_outputs=True, **kwargs)
        return (loss * share, outputs) if return_outputs else loss * share

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        with _writing(self.args.output_dir):
            super()._save_checkpoint(*args, **kwargs)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        folder = Path(output_dir or self.args.output_dir)
        # `load_classifier` would apply the restorer of the model that is being replaced to this one.
        inherits = not self.restorer and all((folder / file).is_file() for file in (CONFIG_NAME, RESTORER_FILE))
        if inherits and self.args.should_save:
            kept = (folder / RESTORER_FILE).replace(folder / f"{RESTORER_FILE}.old")
            logger.warning("This model has no restorer. That of the model it replaces is now %s.", kept)
        with _writing(folder):
            super().save_model(output_dir, _internal_call)
        if self.restorer and self.args.should_save:
            self.restorer.save(folder)

    @checks_option_names
    def sweep(self, test_split: Any, *, levels: Sequence[str | Level] = DEFAULT_LEVELS, **options: Any) -> Report:
        """Scores the model on the split: plain, and at each level and share. It takes data and camouflage options."""
        defaults = {"text_column": self.args.text_column, "label_column": self.args.label_column, "lang": self._lang}
        data_options, camouflage = split_options(defaults | options)
        if self.restorer:
            check_restorer_language(self.restorer.lang, camouflage.lang)
        corpus = load_corpus(test_split, data_options, use="test")
        Judge(corpus, Matching(data_options.positive)).conclude()  # Refuses a wrong `positive`.
        return self.score(draw_suite(corpus, camouflage, levels))

    def score(self, suite: Suite, name: str | None = None) -> Report:
        """`sweep` on tests that are already drawn, so that several models can share them."""
        model = copy(self.model)
        vars(model).pop("forward", None)  # Training's 16-bit wrapper.
        classifier = Classifier(model, self.processing_class, self.restorer, distributed=True)
        classifier.progress = not self.args.disable_tqdm and self.is_world_process_zero()
        matching = Matching(label_map=self._head.label_map(suite.corpus))
        subject = classifier_subject(classifier, Judge(suite.corpus, matching))
        report = evaluate(subject, suite, name or self.args.regime)
        if self.restorer:
            report.unrestored = replace(evaluate(subject.without_restorer(), suite, report.name), predictions=None)
        return report
