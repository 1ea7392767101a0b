"""Nougat's network in three sizes, with random weights."""

from dataclasses import dataclass, replace
from itertools import cycle

import torch
from tokenizers.pre_tokenizers import ByteLevel
from transformers import (
    DonutSwinConfig,
    MBartConfig,
    NougatImageProcessorPil,
    NougatTokenizer,
    PreTrainedTokenizerBase,
    VisionEncoderDecoderConfig,
    VisionEncoderDecoderModel,
)

from model.families.nougat import NougatModel

SPECIAL_TOKENS = ("<s>", "<pad>", "</s>", "<unk>")
_WINDOW = 7
_NEIGHBOURS = ((0, 1), (0, -1), (1, 0), (-1, 0), (0, 2), (0, 3), (1, 1), (-1, 1))
"""Cells up and to the left."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Preset:
    height: int = 896
    width: int = 672
    patch: int | tuple[int, int] = 4
    encoder_width: int = 128
    encoder_depths: tuple[int, ...] = (2, 2, 14, 2)
    encoder_heads: tuple[int, ...] = (4, 8, 16, 32)
    decoder_width: int = 1024
    decoder_heads: int = 16
    decoder_layers: int = 10
    positions: int = 4096
    vocabulary: int | None = 50_000
    """None for just the tokenizer's."""
    widening: int = 4
    """Of the feed-forward layers."""
    dropout: float = 0.1
    head_start: bool = False
    """Begin by telling ink, neighbours and positions apart, which a short run has no time to learn."""


PRESETS = {
    "tiny": Preset(
        height=224,
        width=224,
        # The encoder ends with 7 rows of 14 cells, each shaped like a letter.
        patch=(16, 8),
        encoder_width=64,
        encoder_depths=(2, 2),
        encoder_heads=(4, 8),
        decoder_width=128,
        decoder_heads=4,
        decoder_layers=2,
        positions=1024,
        vocabulary=None,
        widening=2,
        dropout=0.0,
        head_start=True,
    ),
    "small": replace(Preset(), decoder_layers=4, positions=3584),
    "base": Preset(),
}


def byte_tokenizer() -> NougatTokenizer:
    """Nougat's tokenizer without any merges, which spells every script byte by byte."""
    tokens = (*SPECIAL_TOKENS, *sorted(ByteLevel.alphabet()))
    return NougatTokenizer(vocab={token: number for number, token in enumerate(tokens)})


def new_nougat(preset: Preset, tokenizer: PreTrainedTokenizerBase | None = None) -> NougatModel:
    tokenizer = tokenizer or byte_tokenizer()
    deviation = 0.06 if preset.head_start else 0.02
    encoder = DonutSwinConfig(
        image_size=[preset.height, preset.width],
        patch_size=preset.patch,
        window_size=_WINDOW,
        embed_dim=preset.encoder_width,
        depths=list(preset.encoder_depths),
        num_heads=list(preset.encoder_heads),
        mlp_ratio=float(preset.widening),
        drop_path_rate=preset.dropout,
        initializer_range=deviation,
    )
    decoder = MBartConfig(
        vocab_size=max(preset.vocabulary or 0, len(tokenizer)),
        d_model=preset.decoder_width,
        decoder_layers=preset.decoder_layers,
        decoder_attention_heads=preset.decoder_heads,
        decoder_ffn_dim=preset.widening * preset.decoder_width,
        dropout=preset.dropout,
        init_std=deviation,
        max_position_embeddings=preset.positions,
        scale_embedding=True,
        tie_word_embeddings=False,
        is_encoder_decoder=False,
        forced_eos_token_id=None,
    )
    config = VisionEncoderDecoderConfig.from_encoder_decoder_configs(
        encoder,
        decoder,
        decoder_start_token_id=tokenizer.bos_token_id,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    image_processor = NougatImageProcessorPil(size={"height": preset.height, "width": preset.width})
    network = VisionEncoderDecoderModel(config).train(False)
    if preset.head_start:
        _give_head_start(network)
        # White becomes zero, so that the first layer sees the ink and not the paper.
        image_processor.image_mean = [1.0, 1.0, 1.0]
    return NougatModel(network, image_processor, tokenizer)


@torch.no_grad()
def _give_head_start(network: VisionEncoderDecoderModel) -> None:
    """Each of the encoder's heads looks at one neighbour, like a convolution, and the decoder's positions are waves."""
    for name, weight in network.named_parameters():
        if name.endswith("relative_position_bias_table"):
            biases = weight.view(2 * _WINDOW - 1, 2 * _WINDOW - 1, -1)
            for head, (up, left) in zip(range(biases.shape[-1]), cycle(_NEIGHBOURS)):
                biases[_WINDOW - 1 + up, _WINDOW - 1 + left, head] = 6
        elif name.endswith("embed_positions.weight"):
            positions, width = weight.shape
            angles = torch.outer(torch.arange(positions), 1.5 * 300 ** -torch.linspace(0, 1, width // 2))
            weight.copy_(0.7 * torch.cat([angles.sin(), angles.cos()], dim=1))
