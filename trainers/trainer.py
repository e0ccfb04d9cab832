"""A `Trainer` that camouflages its training data, and scores its model under camouflage."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from copy import copy
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import DataCollatorWithPadding, Trainer, TrainingArguments, default_data_collator, set_seed
from transformers.utils import CONFIG_NAME

from camo_datasets.attack.search import Budget
from camo_datasets.checks import check_option
from camo_datasets.data.corpus import Corpus
from camo_datasets.data.language import check_languages
from camo_datasets.data.loading import load_corpus
from camo_datasets.data.options import DataOptions, split_options
from camo_datasets.data.reader.spellings import read_spellings
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.levels import DEFAULT_LEVELS
from camo_datasets.engine.spellings import Spellings
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError
from camo_datasets.evaluation.attacking import AttackOptions, AttackPlan, plan_attack, take_attack_options
from camo_datasets.evaluation.suite import Levels, Suite, draw_suite
from camo_datasets.metric.scoring import f1_macro
from camo_datasets.models.classifier import Classifier
from camo_datasets.models.encoding import Encoder
from camo_datasets.models.last_layer import first_token_only
from camo_datasets.models.loading import load_for_training, load_tokenizer
from camo_datasets.models.matching import LabelMatcher, LabelRules
from camo_datasets.models.onednn import quick_products
from camo_datasets.models.precision import Fp32Parts, evaluating, in_32_bits, needs_32_bits, without_cudnn_attention
from camo_datasets.restore import RESTORER_FILE, Restorer
from camo_datasets.results import Report
from camo_datasets.trainers.adversary import Adversary
from camo_datasets.trainers.config import CamoConfig
from camo_datasets.trainers.cpu import QuickDropout, in_parts, plain_attention
from camo_datasets.trainers.epochs import Epochs, Example, collate, encode
from camo_datasets.trainers.rows import labelled_rows, read_split, rows_as_given
from camo_datasets.trainers.scoring import score_trained

logger = logging.getLogger(__name__)


def _as_config(args: TrainingArguments | None) -> CamoConfig:
    if isinstance(args, CamoConfig):
        return args
    if args is None:
        return CamoConfig()
    return CamoConfig(**{item.name: getattr(args, item.name) for item in fields(args) if item.init})


def _metrics(theirs: Callable[[Any], dict[str, float]] | None, result: Any) -> dict[str, float]:
    predictions = result.predictions if result.predictions.ndim == 1 else result.predictions.argmax(-1)
    metrics = {"f1_macro": f1_macro(result.label_ids, predictions)}
    if theirs:
        metrics |= theirs(result)
    return metrics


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


def _model_to_train(model: Any, training: Corpus | None, seed: int) -> Any:
    """Loads the model if it is given by name, and refuses one that CamoTrainer can't train."""
    if model is None:
        raise CamoError("CamoTrainer needs the model itself or its name, so it can't use model_init.")
    if isinstance(model, str | os.PathLike):
        if training is None:
            raise CamoError("A model given by name needs a train_dataset, which says what its classes are.")
        set_seed(seed)  # The new head's weights are random.
        model = load_for_training(os.fspath(model), training.classes.names)
    if model.config.num_labels < 2 or model.config.problem_type not in (None, "single_label_classification"):
        raise CamoError(
            "CamoTrainer trains a head with one output for each class, not a multi-label or regression head. "
            "Pass the model's name to get a new head, or use DynamicCamouflage with the stock Trainer."
        )
    return model


class CamoTrainer(Trainer):
    """Takes datasets with a text and a label column, and tokenizes them itself.

    Args:
        model: A sequence classifier, or the Hub id or folder of a model to give a new head.
        args: A `CamoConfig`. Stock `TrainingArguments` get its defaults.
        train_dataset: A Dataset or a DataFrame. It is camouflaged as the regime says.
        eval_dataset: Likewise, but camouflaged only once. A dataset given later to `evaluate` or `predict` is not.
        restorer: One that you have taught. The default is none, or for `robust` one that learns the training texts.
        kwargs: As for `Trainer`, like the other arguments.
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
        if not (data_collator in (None, default_data_collator) or isinstance(data_collator, DataCollatorWithPadding)):
            raise CamoError("CamoTrainer pads its own batches, so it can't use a custom data_collator.")
        training = None if train_dataset is None else read_split(train_dataset, args)
        model = _model_to_train(model, training, args.seed)
        # The tokenizer is copied, or this trainer's max_length would become the limit of the next one to use it.
        tokenizer = copy(processing_class) if processing_class else load_tokenizer(model.name_or_path)
        self._encoder = Encoder(tokenizer, model, args.max_length)
        tokenizer.model_max_length = self._encoder.max_length
        tokenizer.padding_side = "right"

        self.restorer: Restorer | None = check_option("restorer", restorer, Restorer | None)
        self._lang = args.lang or (restorer.lang if restorer else "en")
        is_robust = args.regime == "robust"
        if is_robust and not restorer:
            self.restorer = Restorer(self._lang)
        pairs = read_spellings(args.spellings) if args.spellings and is_robust else []
        if self.restorer and pairs:
            self.restorer = self.restorer.learn_spellings(pairs)
        self._camouflage = args.make_camouflage(self._lang)
        epochs = None
        if training:
            training = check_languages(training, self._lang, self.restorer, was_given=bool(args.lang or restorer))
            texts, labels = self._read(training, model, quietly=isinstance(train_dataset, Corpus))
            if self.restorer and not restorer:
                self.restorer = self.restorer.learn(texts)
            epochs = Epochs(texts, labels, args, self._camouflage, self._encoder, self.restorer)
        if isinstance(eval_dataset, Mapping):
            eval_dataset = {name: self._validation(data, model) for name, data in eval_dataset.items()}
        elif eval_dataset is not None:
            eval_dataset = self._validation(eval_dataset, model)
        kwargs.setdefault("preprocess_logits_for_metrics", _only_logits)
        super().__init__(
            model,
            args,
            data_collator=partial(collate, self._encoder),
            train_dataset=epochs,
            eval_dataset=eval_dataset,
            processing_class=tokenizer,
            compute_metrics=partial(_metrics, compute_metrics),
            **kwargs,
        )
        self.model_accepts_loss_kwargs = False  # A classifier's loss is a mean over its batch, whatever it is passed.
        self.add_callback(self._camouflage.callback())
        self._fp32_parts = self._try_precision()
        self._adversary = None
        if self.restorer and is_robust:
            own_spellings = [Spellings(pairs, self._lang)] if pairs else []
            budget = Budget(levels=[*args.DISGUISE_LEVELS, *own_spellings])
            self._adversary = Adversary(
                self._log_probabilities, self._camouflage, budget, self._encoder, self.restorer, args
            )

    def _try_precision(self) -> Fp32Parts:
        dtype = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(self.accelerator.mixed_precision)
        if dtype is None or self.is_deepspeed_enabled or self.is_fsdp_enabled:
            return "nothing"
        with self._training_attention():
            return needs_32_bits(self.model, self._encoder, dtype, training=self.train_dataset is not None)

    @property
    def precision(self) -> str:
        """Says what training computes in, such as "fp32" or "bf16, attention in fp32"."""
        if self.accelerator.mixed_precision == "no" or self._fp32_parts == "everything":
            return "fp32"
        if self._fp32_parts == "attention":
            return f"{self.accelerator.mixed_precision}, attention in fp32"
        return self.accelerator.mixed_precision

    def _read(self, corpus: Corpus, model: Any, *, quietly: bool) -> tuple[list[str], list[int]]:
        if not quietly:  # A sweep puts the remarks in its report instead.
            for remark in corpus.remarks:
                logger.warning(remark)
        return labelled_rows(corpus, model)

    def _validation(self, data: Any, model: Any) -> list[Example]:
        texts, labels = self._read(read_split(data, self.args), model, quietly=isinstance(data, Corpus))
        rows = Epochs(texts, labels, self.args, self._camouflage, self._encoder, self.restorer)
        return rows.examples(range(len(texts)), 0)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        if not (eval_dataset is None or isinstance(eval_dataset, str)):
            # With persistent workers, the stock method would answer with the first dataset that it was given.
            return self.get_test_dataloader(eval_dataset)
        return super().get_eval_dataloader(eval_dataset)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        if hasattr(test_dataset, "column_names"):
            texts, labels = rows_as_given(test_dataset, self.args, self.model)
            test_dataset = encode(texts, labels, self._encoder, self.restorer)
        return super().get_test_dataloader(test_dataset)

    @property
    def _uses_cpu_shortcuts(self) -> bool:
        # Gradient checkpointing repeats the forward pass during the backward one, where the shortcuts don't act.
        return self.args.use_cpu and not (self.args.gradient_checkpointing or self.model.is_activation_checkpointing)

    def _training_attention(self) -> AbstractContextManager[None]:
        return plain_attention(self.model) if self._uses_cpu_shortcuts else without_cudnn_attention()

    def train(self, *args: Any, **kwargs: Any) -> Any:
        with self._training_attention():
            return super().train(*args, **kwargs)

    @property
    def _loss_is_a_mean(self) -> bool:
        """A batch's parts add up to its loss only if that is known to be a plain mean over the rows."""
        is_stock_model = type(self.model).forward.__module__.startswith("transformers.")
        return is_stock_model and not self.compute_loss_func and type(self).compute_loss is CamoTrainer.compute_loss

    def get_batch_samples(self, epoch_iterator: Iterator[Any], *args: Any, **kwargs: Any) -> Any:
        batches = map(self._adversary, epoch_iterator) if self._adversary else epoch_iterator
        return super().get_batch_samples(batches, *args, **kwargs)

    def _log_probabilities(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        with torch.no_grad(), evaluating(self.model), in_32_bits(self.model, self._fp32_parts):
            outputs = self.model(**self._prepare_inputs(inputs))
        logits = outputs["logits"] if isinstance(outputs, Mapping) else outputs[0]
        return logits.float().log_softmax(-1).cpu()

    def training_step(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        step = super().training_step
        may_cut = self.args.use_cpu and self._loss_is_a_mean
        *first_parts, last_part = in_parts(inputs) if may_cut else [inputs]
        last_layer = first_token_only(self.model) if may_cut else nullcontext()
        with in_32_bits(self.model, self._fp32_parts), last_layer:
            if not first_parts:
                return step(model, last_part, *args, **kwargs)
            with self.accelerator.no_sync(model):  # Each process has its own number of parts.
                loss = sum(step(model, part, *args, **kwargs) for part in first_parts)
            return loss + step(model, last_part, *args, **kwargs)

    def prediction_step(self, *args: Any, **kwargs: Any) -> Any:
        with in_32_bits(self.model, self._fp32_parts), without_cudnn_attention():
            return super().prediction_step(*args, **kwargs)

    def compute_loss(self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, **kwargs: Any) -> Any:
        share = inputs.pop("share", 1)
        with ExitStack() as shortcuts:
            if self._uses_cpu_shortcuts and model.training:
                shortcuts.enter_context(QuickDropout())
            if self._uses_cpu_shortcuts and not self.args.torch_compile:
                shortcuts.enter_context(quick_products(self.args.device))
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

    @entry_point(AttackOptions, DataOptions, CamouflageConfig)
    def sweep(
        self, test_split: Any, *, levels: Levels = DEFAULT_LEVELS, attack: str | Budget | None = None, **options: Any
    ) -> Report:
        """Scores the model as `audit` does.

        Args:
            test_split: A Dataset, or any other data that `audit` takes.
            levels: The levels to test.
            attack: Also attack the rows that the model catches, as `audit` does: "guided" or "labels-only".
        """
        defaults = {"text_column": self.args.text_column, "label_column": self.args.label_column, "lang": self._lang}
        attack_options, others = take_attack_options(options)
        data_options, config = split_options({**defaults, **others})
        corpus = load_corpus(test_split, data_options, use="test")
        # This refuses a wrong `positive`.
        LabelMatcher(corpus.classes, LabelRules(data_options.positive_labels)).finish()
        plan = plan_attack(attack, attack_options, corpus.classes)
        corpus = check_languages(corpus, config.lang, self.restorer, was_given=True)
        return self.score(draw_suite(corpus, config, levels), plan=plan)

    def score(self, suite: Suite, name: str | None = None, plan: AttackPlan | None = None) -> Report:
        """Does what `sweep` does on tests that are already drawn, so that several models can share them."""
        model = copy(self.model)
        vars(model).pop("forward", None)  # Training has wrapped this method so that it runs in 16 bits.
        classifier = Classifier(model, self.processing_class, self.restorer)
        progress = not self.args.disable_tqdm and self.is_world_process_zero()
        return score_trained(classifier, suite, name or self.args.regime, plan, progress=progress)
