"""Load a model of either family, on a device and at a precision that suit it."""

from os import PathLike
from pathlib import Path
from typing import Any, get_args

import torch
import transformers
from transformers import PreTrainedConfig, PreTrainedModel

from dataset_builder.errors import TorroneError, check_choice
from model.families.checkpoint import find_checkpoint
from model.families.image_text import ImageTextModel
from model.families.nougat import NougatModel
from model.interface import PageModel
from model.settings import DEFAULT_MODEL, Precision
from model.steps.int8 import int8_pays

_DATA_ONLY: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}


def load_model(
    name: str | PathLike[str] = DEFAULT_MODEL, device: str = "auto", precision: Precision = "auto"
) -> PageModel:
    """`name` is a folder in the standard transformers layout, or a name on the Hugging Face hub."""
    place = choose_device(device)
    dtype, folder = choose_dtype(precision, place), find_checkpoint(name)
    try:
        return _load(folder, place, dtype, precision == "auto" and int8_pays(place))
    # transformers, tokenizers and safetensors raise errors of every kind for files that they cannot use.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise TorroneError(f"{name}: the model cannot be loaded: {cause}") from error


def choose_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise TorroneError(f"device '{name}': PyTorch cannot use it here; try cpu, cuda, cuda:N or mps") from error
    return torch.device(name)


def choose_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """Never float16 unasked: these models were trained in bfloat16, whose range it lacks."""
    check_choice("precision", precision, get_args(Precision))
    if precision == "auto":
        native = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
        return torch.bfloat16 if native else torch.float32
    return {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}[precision]


def _load(folder: Path, device: torch.device, dtype: torch.dtype, int8: bool) -> PageModel:
    config = _read_config(folder)
    if config.model_type == "vision-encoder-decoder":
        if config.encoder.model_type != "donut-swin":
            raise ValueError(f"its encoder is {config.encoder.model_type}, and Nougat's is donut-swin")
        return NougatModel(
            _network(transformers.VisionEncoderDecoderModel, folder, config, device, dtype),
            transformers.NougatImageProcessorPil.from_pretrained(folder, local_files_only=True),
            transformers.AutoTokenizer.from_pretrained(folder, **_DATA_ONLY),
        )
    if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING or config.is_encoder_decoder:
        raise ValueError(f"{config.model_type} is neither Nougat's network nor an image-text-to-text decoder")
    if "mrope_section" in (getattr(config.get_text_config(), "rope_parameters", None) or {}):
        raise ValueError(f"{config.model_type} numbers its positions in several dimensions, which is not supported")
    return ImageTextModel(
        _network(transformers.AutoModelForImageTextToText, folder, config, device, dtype),
        transformers.AutoProcessor.from_pretrained(folder, **_DATA_ONLY),  # type: ignore[no-untyped-call]
        int8,
    )


def _read_config(folder: Path) -> PreTrainedConfig:
    config: PreTrainedConfig = transformers.AutoConfig.from_pretrained(folder, **_DATA_ONLY)
    if getattr(config, "quantization_config", None):
        raise ValueError("quantised weights are not supported")
    # Through these a config can name a pickle, or kernels to fetch from the hub.
    config.transformers_weights = None
    config._attn_implementation = config._experts_implementation = None
    return config


def _network(
    kind: Any, folder: Path, config: PreTrainedConfig, device: torch.device, dtype: torch.dtype
) -> PreTrainedModel:
    network, report = kind.from_pretrained(
        folder, config=config, dtype=dtype, use_safetensors=True, output_loading_info=True, **_DATA_ONLY
    )
    # transformers would fill the gaps with random numbers.
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
    ready: PreTrainedModel = network.to(device).eval()
    return ready
