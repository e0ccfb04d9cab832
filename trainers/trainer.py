"""A `Trainer` that camouflages its training data, and scores its model under camouflage."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import DataCollatorWithPadding, Trainer, TrainingArguments, default_data_collator, set_seed

from camo_datasets.corpora import Corpus, DataOptions, Reader, label_name, load_corpus, split_options
from camo_datasets.engine import Level
from camo_datasets.errors import CamoError
from camo_datasets.evaluation import DEFAULT_LEVELS, Judge, Matching, Suite, classifier_subject, evaluate
from camo_datasets.models import Classifier, Encoder, load_for_training, load_tokenizer
from camo_datasets.restore import Restorer
from camo_datasets.results import Report
from camo_datasets.scoring import f1_macro
from camo_datasets.trainers.config import CamoConfig
from camo_datasets.trainers.cpu import QuickDropout, in_parts, plain_attention
from camo_datasets.trainers.epochs import Collator, Draws, Epochs, Example, encode


def _metrics(theirs: Callable[[Any], dict[str, float]] | None, result: Any) -> dict[str, float]:
    predictions = result.predictions if result.predictions.ndim == 1 else result.predictions.argmax(-1)
    return {"f1_macro": f1_macro(result.label_ids, predictions)} | (theirs(result) if theirs else {})


def _only_logits(outputs: Any, labels: Any) -> torch.Tensor:
    """Encoder-decoders return their states too, and evaluation would keep them all."""
    return outputs[0] if isinstance(outputs, tuple) else outputs


class CamoTrainer(Trainer):
    """Takes datasets with a text and a label column, and tokenizes them itself.

    `model` may be a Hub id or a folder. `eval_dataset` is camouflaged once, at the regime's share of rows. A dataset
    given later to `evaluate` or `predict` is taken as it is.
    """

    def __init__(
        self,
        model: Any,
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
        if not isinstance(args, CamoConfig):
            args = CamoConfig(
                **{item.name: getattr(args, item.name) for item in fields(args) if item.init} if args else {}
            )
        if data_collator not in (None, default_data_collator) and not isinstance(
            data_collator, DataCollatorWithPadding
        ):
            raise CamoError("CamoTrainer pads its own batches, so it can't use a custom data_collator.")
        self.args: CamoConfig = args
        training = None if train_dataset is None else self._read(train_dataset)
        if isinstance(model, str | os.PathLike):
            if training is None:
                raise CamoError("A model given by name needs a train_dataset, which says what its classes are.")
            set_seed(args.seed)  # For the new head.
            model = load_for_training(os.fspath(model), training.classes)
        self._classes = [model.config.id2label[index] for index in range(model.config.num_labels)]
        tokenizer = processing_class or load_tokenizer(model.name_or_path)
        self._encoder = Encoder(tokenizer, model.config, args.max_length)
        tokenizer.model_max_length, tokenizer.padding_side = self._encoder.max_length, "right"

        texts, labels = self._rows(training) if training else ([], [])
        self.restorer = restorer or (Restorer(args.lang).learn(texts) if args.regime == "robust" else None)
        epochs = Epochs(texts, labels, args, self._encoder, self.restorer) if training else None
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

    def _options_for(self, data: Any) -> DataOptions:
        """Unlike a sweep, training and evaluation take a camouflaged dataset's text as it is."""
        usual = "text" if "text" in getattr(data, "column_names", ()) else None
        return DataOptions(self.args.text_column or usual, self.args.label_column)

    def _read(self, data: Any) -> Corpus:
        """One split, whole."""
        if isinstance(data, str | os.PathLike | Mapping):  # Of several splits, the reader would take the test one.
            raise CamoError('train_dataset and eval_dataset are each one Dataset or DataFrame, such as data["train"].')
        return data if isinstance(data, Corpus) else load_corpus(data, self._options_for(data), use="test")

    def _label_ids(self, classes: Sequence[str], numbered: bool) -> list[int]:
        """The model's index for each of the data's classes: by name if it has their names, else by number."""
        ours, theirs = (list(map(label_name, names)) for names in (self._classes, classes))
        if set(theirs) <= set(ours):
            return [ours.index(name) for name in theirs]
        ids = [int(name) for name in theirs if name and name.isdecimal()]
        if numbered and not set(theirs) & set(ours):
            ids = list(range(len(theirs)))
        if len(ids) != len(theirs) or max(ids) >= len(ours):
            raise CamoError(f"The data's labels {list(classes)} don't fit the model's {self._classes}. Set id2label.")
        return ids

    def _rows(self, corpus: Corpus) -> tuple[list[str], list[int]]:
        (split,) = corpus.splits.values()
        return split.texts(), np.array(self._label_ids(corpus.classes, corpus.numbered))[split.labels].tolist()

    def _validation(self, data: Any) -> list[Example]:
        texts, labels = self._rows(self._read(data))
        examples = encode(Draws(texts, self.args).of(range(len(texts)), epoch=0), labels, self._encoder, self.restorer)
        return sorted(examples, key=lambda example: len(example["input_ids"]))

    def _as_given(self, data: Any) -> Any:
        """A dataset's rows in their order, with labels if it has any."""
        if not hasattr(data, "column_names"):
            return data
        columns = [name for name in (self.args.label_column, "label", "labels") if name in data.column_names]
        labelled = bool(columns) and not set(data.unique(columns[0])) <= {-1, None}
        reader = Reader(data, self._options_for(data), needs_label=labelled)
        _, texts, labels, _ = zip(*reader, strict=True)
        if len(texts) != len(data):
            raise CamoError("The dataset has empty rows, so the predictions wouldn't line up with it. Remove them.")
        classes = reader.declared_classes or sorted(set(labels))
        ids = (
            dict(zip(classes, self._label_ids(classes, bool(reader.declared_classes)), strict=True)) if labelled else {}
        )
        return encode(texts, list(map(ids.get, labels)), self._encoder, self.restorer)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        if not (eval_dataset is None or isinstance(eval_dataset, str)):
            # With persistent workers, the stock method would answer with the first dataset that it was given.
            return self.get_test_dataloader(eval_dataset)
        return super().get_eval_dataloader(eval_dataset)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        return super().get_test_dataloader(self._as_given(test_dataset))

    @property
    def _uses_cpu_shortcuts(self) -> bool:
        # Gradient checkpointing repeats dropout in the backward pass, where it would be the stock one.
        return self.args.use_cpu and not (self.args.gradient_checkpointing or self.model.is_activation_checkpointing)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        with plain_attention(self.model) if self._uses_cpu_shortcuts else nullcontext():
            return super().train(*args, **kwargs)

    def training_step(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        step = super().training_step
        if not self.args.use_cpu:
            return step(model, inputs, *args, **kwargs)
        *first_parts, last_part = in_parts(inputs)
        with self.accelerator.no_sync(model):  # Each process has its own number of parts.
            loss = sum(step(model, part, *args, **kwargs) for part in first_parts)
        return loss + step(model, last_part, *args, **kwargs)

    def compute_loss(self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, **kwargs: Any) -> Any:
        share = inputs.pop("share", 1)
        with QuickDropout() if self._uses_cpu_shortcuts and model.training else nullcontext():
            loss, outputs = super().compute_loss(model, inputs, return_outputs=True, **kwargs)
        return (loss * share, outputs) if return_outputs else loss * share

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        super().save_model(output_dir, _internal_call)
        if self.restorer and self.args.should_save:
            self.restorer.save(output_dir or self.args.output_dir)

    def sweep(self, test_split: Any, *, levels: Sequence[str | Level] = DEFAULT_LEVELS, **options: Any) -> Report:
        """Scores the model on the split: plain, and at each level and share. It takes data and camouflage options."""
        defaults = {name: getattr(self.args, name) for name in ("text_column", "label_column", "lang")}
        data_options, camouflage = split_options(defaults | options)
        return self.score(Suite(load_corpus(test_split, data_options, use="test"), camouflage, levels))

    def score(self, suite: Suite, name: str | None = None) -> Report:
        """`sweep` on tests that are already drawn, so that several models can share them."""
        model = copy(self.model)
        vars(model).pop("forward", None)  # Training's 16-bit wrapper.
        classifier = Classifier(model, self.processing_class, self.restorer, distributed=True)
        classifier.progress = not self.args.disable_tqdm and self.is_world_process_zero()
        classes = suite.corpus.classes
        names = {
            self._classes[index]: label
            for index, label in zip(self._label_ids(classes, suite.corpus.numbered), classes, strict=True)
        }
        subject = classifier_subject(classifier, Judge(suite.corpus, Matching(label_map=names)))
        report = evaluate(subject, suite, name or self.args.regime)
        if self.restorer:
            report.unrestored = replace(evaluate(subject.without_restorer(), suite, report.name), predictions=None)
        return report
