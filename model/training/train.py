"""Train a model on datasets, into a folder that `convert` loads."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import torch
from transformers import PreTrainedTokenizerBase, TrainerState, TrainingArguments

from dataset_builder.errors import TorroneError
from dataset_builder.files import Paths, as_paths
from dataset_builder.store.layout import digest
from dataset_builder.terminal import counted
from model.families.checkpoint import checkpoint_identity, find_checkpoint
from model.families.presets import PRESETS
from model.training.batches import Batches
from model.training.config import Config
from model.training.learners import Learner
from model.training.plan import Plan
from model.training.run import Run, staged
from model.training.sources import Source, training_source, validation_sources
from model.training.start import choose_start, make_learner
from model.training.survey import Survey, survey
from model.training.tokenizer import Encoder, labels_of, load_tokenizer, new_tokenizer
from model.training.trainer import Overseer, PageTrainer, make_arguments
from model.training.validation import choose_pages, validate

Report = Callable[[str], None]
_MOST_NAMED = 5


@dataclass(frozen=True, slots=True)
class Summary:
    steps: int
    best_step: int | None
    """None without validation."""
    history: list[dict[str, float]]
    """What was logged: each entry has `step`, and either `loss` or scores such as `math/edit_distance`."""


def train(
    datasets: Paths,
    output: str | PathLike[str],
    settings: Mapping[str, Any] | None = None,
    *,
    validation: Paths = (),
    report: Report = lambda line: None,
) -> Summary:
    """`settings` has keys of `Config`. Called again, it goes on from the last checkpoint.

    Without `validation`, the datasets' own validation splits are used. `report` gets lines for the user.
    """
    paths = as_paths(datasets)
    sources, held_out = list(map(training_source, paths)), validation_sources(paths, as_paths(validation))
    config, model = choose_start(settings or {})
    if config.weights and len(config.weights) != len(sources):
        raise TorroneError(f"{counted(len(config.weights), 'weight')} for {counted(len(sources), 'dataset')}")
    tokenizer = load_tokenizer(config.tokenizer) if config.tokenizer else None
    run = Run(Path(output))
    arguments = make_arguments(config, run)
    leads = arguments.process_index == 0
    report = report if leads else lambda line: None
    with ExitStack() as stack:
        with arguments.main_process_first(local=False):
            if leads:
                stack.enter_context(run.lock())
                run.begin(_record(config, sources, held_out, tokenizer))
            tokenizer = tokenizer or _learnt_tokenizer(config, sources, run, report)
        learner = make_learner(config, model, tokenizer, run.cache)
        limit = min(learner.room(), config.max_label_tokens or learner.room())
        surveys = run.surveys() or [survey(source, Encoder(learner.tokenizer), limit) for source in sources]
        if leads:
            _report_surveys(sources, surveys, report)
            run.keep_surveys(surveys)
        if any(each.left_out for each in surveys):
            report(f"{run.left_out} lists the pages that are left out")
        plan = Plan([each.lengths for each in surveys], config.weights, arguments.train_batch_size, config.seed)
        arguments.max_steps = config.max_steps or math.ceil(config.epochs * plan.pages / config.batch_size)
        if config.gradient_checkpointing:
            learner.network.activation_checkpointing_enable({"use_reentrant": False})
        trainer = PageTrainer(learner, arguments, Batches(sources, plan, learner, config), config)
        check = _validation(learner, held_out, config, arguments, report)
        state = _go_on(trainer, stack.enter_context(closing(Overseer(trainer, run, config, check, report))))
        if leads:
            run.commit(state.global_step, state.best_global_step)
            run.publish()
        best = f", from step {state.best_global_step:,}, the best in validation" if state.best_global_step else ""
        report(f"{counted(state.global_step, 'step')}. The model is in {run.root}{best}")
    return Summary(state.global_step, state.best_global_step, state.log_history)


def _record(
    config: Config, sources: Sequence[Source], held_out: Sequence[Source], tokenizer: PreTrainedTokenizerBase | None
) -> dict[str, Any]:
    return msgspec.structs.asdict(config) | {
        "model files": config.model and digest(checkpoint_identity(find_checkpoint(config.model))),
        "tokens": tokenizer and digest(tokenizer.backend_tokenizer.to_str()),
        "training pages": [source.fingerprint() for source in sources],
        "validation pages": [source.fingerprint() for source in held_out],
    }


def _learnt_tokenizer(
    config: Config, sources: Sequence[Source], run: Run, report: Report
) -> PreTrainedTokenizerBase | None:
    """For a preset that has a size of vocabulary. The others spell byte by byte, and a model has its own."""
    if not config.preset or not (size := PRESETS[config.preset].vocabulary):
        return None
    if not run.tokenizer.exists():
        report(f"Learning a tokenizer of up to {size:,} tokens")
        with staged(run.tokenizer) as folder:
            new_tokenizer(labels_of(sources), size).save_pretrained(folder)
    return load_tokenizer(run.tokenizer)


def _report_surveys(sources: Sequence[Source], surveys: Sequence[Survey], report: Report) -> None:
    for source, found in zip(sources, surveys, strict=True):
        usable = len(source) - len(found.left_out)
        reasons = Counter(row.reason.replace("_", " ") for row in found.left_out)
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
        report(f"{source.name}: {counted(usable, 'page')} to train on" + (left_out and f"; left out: {left_out}"))
        for row in found.left_out[:_MOST_NAMED]:
            report(f"  {row.message}")
        if not usable:
            raise TorroneError(f"{source.name}: none of its pages can be used")


def _validation(
    learner: Learner, sources: Sequence[Source], config: Config, arguments: TrainingArguments, report: Report
) -> Callable[[], dict[str, float]] | None:
    samples = choose_pages(sources, config.validation_pages, config.seed, report)
    if not samples:
        report("No validation pages, so the last checkpoint counts as the best")
        return None
    # A model that has not yet learnt to stop would write up to its limit on every page.
    longest = max(map(len, map(Encoder(learner.tokenizer), (sample.label for sample in samples))))
    dtype = torch.bfloat16 if arguments.bf16 else torch.float32
    return lambda: validate(learner.snapshot(dtype), samples, 2 * longest)


def _go_on(trainer: PageTrainer, overseer: Overseer) -> TrainerState:
    if last := overseer.run.last():
        state: TrainerState = TrainerState.load_from_json(str(last / "trainer_state.json"))
        if state.global_step >= trainer.args.max_steps:
            return state
        if trainer.args.should_save:
            overseer.run.commit(state.global_step, state.best_global_step)
        overseer.report(f"Going on from step {state.global_step:,}")
    trainer.add_callback(overseer)
    trainer.train(resume_from_checkpoint=str(last) if last else None)
    return trainer.state
