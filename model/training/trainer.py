"""transformers' Trainer, fed by the plan, validating by conversion, and with checkpoints that a kill cannot tear."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch.optim.lr_scheduler import LambdaLR
from torch.utils.data import DataLoader
from torch.utils.tensorboard import SummaryWriter
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from dataset_builder.errors import TorroneError
from dataset_builder.terminal import counted
from evaluation.measures import GROUPS
from model.families.loading import choose_device, choose_dtype
from model.training.batches import Batches, readable
from model.training.config import Config
from model.training.learners import Learner
from model.training.run import MODEL, Run
from model.training.validation import DECIDING_SCORE

_WEIGHTS = "trained.safetensors"
_GPU_WORKERS = 4


class _Arguments(TrainingArguments):
    @property
    def n_gpu(self) -> int:
        # Several GPUs take a process each. The Trainer would otherwise spread one process's batch over them.
        return min(1, int(super().n_gpu))


def make_arguments(config: Config, run: Run) -> TrainingArguments:
    """Under torchrun this also joins the other processes."""
    device = choose_device(config.device)
    dtype = choose_dtype(config.precision, device)
    if dtype == torch.float16 and device.type != "cuda":
        raise TorroneError("precision float16 needs a CUDA device; use bfloat16 or float32")
    arguments = _Arguments(
        output_dir=str(run.checkpoints),
        use_cpu=device.type == "cpu",
        bf16=dtype == torch.bfloat16,
        fp16=dtype == torch.float16,
        seed=config.seed,
        learning_rate=config.learning_rate,
        weight_decay=config.weight_decay,
        adam_beta2=config.adam_beta2,
        max_grad_norm=config.clip_norm,
        dataloader_num_workers=(device.type == "cuda") * _GPU_WORKERS if config.workers is None else config.workers,
        logging_steps=config.log_every,
        logging_first_step=True,
        logging_nan_inf_filter=False,
        save_strategy="no",
        ddp_find_unused_parameters=False,
        ddp_broadcast_buffers=False,
        report_to="none",
        disable_tqdm=True,
    )
    each, remainder = divmod(config.batch_size, arguments.world_size)
    if remainder:
        raise TorroneError(
            f"a `batch_size` of {config.batch_size} cannot be shared by {arguments.world_size} processes"
        )
    size = max(size for size in range(1, min(each, config.micro_batch_size) + 1) if each % size == 0)
    arguments.per_device_train_batch_size, arguments.gradient_accumulation_steps = size, each // size
    return arguments


class PageTrainer(Trainer):
    def __init__(self, learner: Learner, arguments: TrainingArguments, batches: Batches, config: Config) -> None:
        super().__init__(learner, arguments)
        self.remove_callback(PrinterCallback)
        self._learner, self._batches, self._config = learner, batches, config

    def get_train_dataloader(self) -> DataLoader[Any]:
        return self._loader(0)

    def get_resumed_dataloader(self, dataloader: DataLoader[Any], num_batches: int) -> DataLoader[Any]:
        return self._loader(num_batches)

    def _loader(self, skipped: int) -> DataLoader[Any]:
        """To the Trainer, the whole run is one epoch."""
        args = self.args
        total = args.max_steps * args.gradient_accumulation_steps * args.world_size
        return DataLoader(
            self._batches,
            batch_size=None,
            sampler=range(args.process_index, total, args.world_size)[skipped:],
            num_workers=args.dataloader_num_workers,
            pin_memory=args.device.type == "cuda",
        )

    def get_batch_samples(self, epoch_iterator: Iterator[Any], num_batches: int, device: torch.device) -> Any:
        return super().get_batch_samples(map(readable, epoch_iterator), num_batches, device)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> LambdaLR:
        config, optimizer = self._config, optimizer or self.optimizer
        scheduler = LambdaLR(
            optimizer,
            lambda step: config.learning_rate_at(step, num_training_steps) / config.learning_rate,
        )
        self.lr_scheduler = scheduler
        return scheduler

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        folder = Path(str(output_dir))
        folder.mkdir(parents=True, exist_ok=True)
        if self.args.should_save:
            save_file(self._learner.trained_weights(), folder / _WEIGHTS)
            self._learner.save(folder / MODEL)

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        saved = load_file(Path(resume_from_checkpoint, _WEIGHTS))
        with torch.no_grad():
            for name, weight in self._learner.trained_weights().items():
                weight.copy_(saved[name])


@dataclass
class Overseer(TrainerCallback):
    """Logs, validates, and decides when a checkpoint is written and which are kept."""

    trainer: PageTrainer
    run: Run
    config: Config
    validate: Callable[[], dict[str, float]] | None
    report: Callable[[str], None]
    _board: SummaryWriter | None = None

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **parts: Any) -> None:
        state.logging_steps = self.config.log_every
        size = sum(weight.numel() for weight in parts["model"].trained_weights().values())
        steps = f"{counted(state.max_steps, 'step')} of {counted(self.config.batch_size, 'page')}"
        self.report(f"Training {size:,} weights on {args.device.type}, for {steps}")
        if state.is_world_process_zero:
            # Hides what a killed run logged after its last checkpoint.
            self._board = SummaryWriter(str(self.run.logs), purge_step=state.global_step + 1)

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **parts: Any) -> None:
        step = state.global_step
        control.should_save = step % self.config.checkpoint_every == 0 or step == state.max_steps
        control.should_log |= control.should_save
        if control.should_log and not all(
            weight.isfinite().all() for weight in parts["model"].trained_weights().values()
        ):
            raise TorroneError(f"{self.run.root}: the weights overflowed by step {step:,}; lower `learning_rate`")
        if control.should_save and self.validate:
            scores = self.validate()
            if state.best_metric is None or scores[DECIDING_SCORE] <= state.best_metric:
                state.best_metric, state.best_global_step = scores[DECIDING_SCORE], step
            state.log_history.append({"step": step} | scores)
            self._plot(step, scores)
            distances = (
                f"{group} {scores[name]:.3f}" for group in GROUPS if (name := f"{group}/edit_distance") in scores
            )
            self.report(f"Step {step:,}: validation edit distance: {', '.join(distances)}")

    def on_log(self, args: Any, state: TrainerState, control: TrainerControl, **parts: Any) -> None:
        if "loss" in (logs := parts["logs"]):
            self._plot(
                state.global_step, {f"train/{name}": logs[name] for name in ("loss", "grad_norm", "learning_rate")}
            )
            self.report(f"Step {state.global_step:,} of {state.max_steps:,}: loss {logs['loss']:.4f}")

    def on_save(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self.trainer.accelerator.wait_for_everyone()
        if state.is_world_process_zero:
            self.run.commit(state.global_step, state.best_global_step)
        # No process may begin the next checkpoint while the old ones are being deleted.
        self.trainer.accelerator.wait_for_everyone()

    def close(self) -> None:
        if self._board:
            self._board.close()

    def _plot(self, step: int, values: dict[str, float]) -> None:
        if self._board:
            for name, value in values.items():
                self._board.add_scalar(name, value, step)
            self._board.flush()
