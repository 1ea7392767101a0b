"""Nougat's network in three sizes, with random weights."""

from __future__ import annotations

from dataclasses import dataclass, replace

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


@dataclass(frozen=True, slots=True, kw_only=True)
class Preset:
    height: int = 896
    width: int = 672
    encoder_width: int = 128
    encoder_depths: tuple[int, ...] = (2, 2, 14, 2)
    encoder_heads: tuple[int, ...] = (4, 8, 16, 32)
    decoder_width: int = 1024
    decoder_heads: int = 16
    decoder_layers: int = 10
    positions: int = 4096
    vocabulary: int | None = 50_000
    """None for just the tokenizer's."""


PRESETS = {
    "tiny": Preset(
        height=224,
        width=224,
        encoder_width=32,
        encoder_depths=(2, 2, 2),
        encoder_heads=(2, 4, 8),
        decoder_width=128,
        decoder_heads=4,
        decoder_layers=2,
        positions=1024,
        vocabulary=None,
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
    encoder = DonutSwinConfig(
        image_size=[preset.height, preset.width],
        patch_size=4,
        window_size=7,
        embed_dim=preset.encoder_width,
        depths=list(preset.encoder_depths),
        num_heads=list(preset.encoder_heads),
    )
    decoder = MBartConfig(
        vocab_size=max(preset.vocabulary or 0, len(tokenizer)),
        d_model=preset.decoder_width,
        decoder_layers=preset.decoder_layers,
        decoder_attention_heads=preset.decoder_heads,
        decoder_ffn_dim=4 * preset.decoder_width,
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
    return NougatModel(VisionEncoderDecoderModel(config).train(False), image_processor, tokenizer)
