"""Both families against transformers' own processors and `generate`, and what may be loaded."""

import json
import shutil

import pytest
import torch
import transformers
from models import page_image, random_nougat
from PIL import Image, ImageDraw
from safetensors.torch import load_file, save_file

from dataset_builder.errors import TorroneError
from model.decoding import decode
from model.families.checkpoint import find_checkpoint
from model.families.image_text import DIALECT_KEY
from model.families.loading import choose_dtype, load_model
from model.families.presets import PRESETS, byte_tokenizer, new_nougat
from model.inputs.files import Scan
from model.interface import Dialect, Feed
from model.pages import Page, convert_pages
from model.results import Status
from model.settings import Checks
from model.steps import cache, llama, mbart
from model.steps.int8 import Int8Linear, int8_pays
from model.steps.linear import Linear

IMAGES = [page_image("One page", (300, 400)), page_image("And\nanother\none", (500, 200)), page_image("3", (90, 90))]
OTHER_DECODER = {"model_type": "mistral", "sliding_window": 12}


def tokens_of(model, images, count=24):
    rows = dict(decode(model, map(Scan, images), Checks(max_tokens=count), batch_size=2))
    return [rows[index].tokens for index in range(len(images))]


@pytest.fixture(scope="module")
def nougat_folder(tmp_path_factory):
    random_nougat().save(folder := tmp_path_factory.mktemp("nougat"))
    return folder


@pytest.fixture
def copy(nougat_folder, tmp_path):
    return shutil.copytree(nougat_folder, tmp_path / "copy")


@pytest.fixture(scope="module")
def image_text_folder(tmp_path_factory):
    """The default model's architecture and tokenizer, tiny and with random weights."""
    real, folder = find_checkpoint(), tmp_path_factory.mktemp("image-text")
    config = transformers.AutoConfig.from_pretrained(real)
    small = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config.text_config.update(small | {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8})
    config.text_config.update({"initializer_range": 0.5})
    config.vision_config.update(small | {"image_size": 64, "initializer_range": 0.5})
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config, dtype=torch.float32).save_pretrained(folder)
    sizes = {"size": {"longest_edge": 128}, "max_image_size": {"longest_edge": 64}}
    transformers.AutoProcessor.from_pretrained(real, image_seq_len=1, **sizes).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def other_decoder_folder(image_text_folder, tmp_path_factory):
    """With a decoder whose steps are left to transformers."""
    folder = shutil.copytree(image_text_folder, tmp_path_factory.mktemp("other") / "model")
    edit_config(folder, text_config=json.loads((folder / "config.json").read_text())["text_config"] | OTHER_DECODER)
    return folder


@pytest.fixture(params=["separate", "shared"])
def either_cache(request, monkeypatch):
    """A GPU's kind of cache also runs on a CPU."""
    if request.param == "shared":
        for module in (llama, mbart):
            monkeypatch.setattr(module, "new_cache", cache.SharedCache)


def edit_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


@pytest.mark.parametrize(("preset", "millions"), [("small", 247.4), ("base", 348.7)])
def test_presets_have_the_published_sizes(preset, millions):
    with torch.device("meta"):
        network = new_nougat(PRESETS[preset]).network
    assert round(network.num_parameters() / 1e6, 1) == millions


def test_the_byte_tokenizer_spells_any_script():
    tokenizer, text = byte_tokenizer(), "# 標題\n\n  * देवनागरी \\(x_{1}\\) , ok ."
    assert tokenizer.decode(tokenizer(text).input_ids, skip_special_tokens=True) == text
    assert tokenizer.convert_tokens_to_ids(["<s>", "<pad>", "</s>", "<unk>"]) == [0, 1, 2, 3]


def test_pixels_equal_those_of_the_stock_processor():
    model = random_nougat()
    model.image_processor = stock = transformers.NougatImageProcessorPil()
    # Pillow 13 refuses numpy's integers in a box.
    stock.python_bounding_rect = lambda places, find=stock.python_bounding_rect: map(int, find(places))
    assert torch.equal(model.pixels(IMAGES), stock(IMAGES, return_tensors="pt").pixel_values)


@pytest.mark.parametrize("rule", [(50, 0, 50, 999), (0, 50, 999, 50), (5, 5, 5, 5)])
def test_a_page_with_one_thin_rule_has_pixels(rule):
    ImageDraw.Draw(image := Image.new("RGB", (1000, 1000), "white")).line(rule, "black")
    assert random_nougat().pixels([image]).shape == (1, 3, 224, 224)


def test_nougat_tokens_equal_generate(nougat_folder, either_cache):
    model = load_model(nougat_folder, "cpu")
    expected = model.network.generate(model.pixels(IMAGES), max_new_tokens=24, do_sample=False, bad_words_ids=[[3]])
    assert tokens_of(model, IMAGES) == expected[:, 1:].tolist()
    assert len(set(map(tuple, expected.tolist()))) > 1


@pytest.mark.parametrize("folder", ["image_text_folder", "other_decoder_folder"])
def test_image_text_tokens_equal_generate_though_prompts_differ_in_length(folder, either_cache, request):
    model = load_model(request.getfixturevalue(folder), "cpu", "float32")
    assert model.traits.drafts == (folder == "image_text_folder")
    alone = [model.inputs([image]) for image in IMAGES]
    assert len({inputs["input_ids"].shape for inputs in alone}) > 1
    expected = [model.network.generate(**inputs, max_new_tokens=24, do_sample=False)[0, -24:] for inputs in alone]
    assert tokens_of(model, IMAGES) == [tokens.tolist() for tokens in expected]


@pytest.mark.parametrize("folder", ["nougat_folder", "image_text_folder", "other_decoder_folder"])
@torch.inference_mode()
def test_a_page_goes_on_alike_in_company_after_a_rewind_and_when_fed_at_once(folder, either_cache, request):
    model = load_model(request.getfixturevalue(folder), "cpu")
    together, alone = model.batch(4), model.batch(1)
    together.open(3, IMAGES[2])
    together.feed([Feed(3, 0, [4, 5, 6, 7, 8, 9])])
    other, opening = together.open(1, IMAGES[0]), together.open(3, IMAGES[1])
    assert opening == alone.open(0, IMAGES[1])
    together.feed([Feed(1, 0, [other.token]), Feed(3, 0, [opening.token, 8, 50, 51, 52])])
    logits = together.feed([Feed(3, 2, [10, 11]), Feed(1, 1, [7, 8, 9])])
    expected = alone.feed([Feed(0, 0, [opening.token, 8, 10, 11])])
    torch.testing.assert_close(logits[:2], expected[2:], atol=1e-3, rtol=1e-3)


def test_a_long_prompt_is_read_in_chunks(image_text_folder, monkeypatch):
    whole = tokens_of(model := load_model(image_text_folder, "cpu"), IMAGES)
    monkeypatch.setattr(llama, "_PROMPT_CHUNK", 5)
    assert tokens_of(model, IMAGES) == whole


@pytest.mark.parametrize("stored", [torch.float32, torch.bfloat16])
def test_a_fast_layer_loses_nothing(stored):
    torch.manual_seed(0)
    layers = [torch.nn.Linear(96, width).to(stored).float() for width in (40, 24)]
    inputs = torch.randn(5, 96)
    with torch.inference_mode():
        expected = torch.cat([layer(inputs) for layer in layers], 1)
        torch.testing.assert_close(Linear(*layers)(inputs), expected, atol=2e-6, rtol=0)


@pytest.mark.skipif(not int8_pays(torch.device("cpu")), reason="this processor keeps to float32")
@pytest.mark.parametrize("gelu", [False, True])
@torch.inference_mode()
def test_an_int8_layer_is_close_despite_huge_inputs_and_sums(gelu):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(128, 48), torch.randn(2, 9, 128)
    inputs[..., 5] *= 30
    # All at the top of their range once rotated, which would overflow 16-bit sums.
    layer.weight[0], inputs[0, 0], inputs[0, 1] = (torch.arange(128) % 32 == 0) / 9, 0, 0
    inputs[0, 0, ::32] = 60
    expected = torch.nn.functional.gelu(layer(inputs), approximate="tanh") if gelu else layer(inputs)
    errors = Int8Linear(layer, gelu)(inputs) - expected
    assert errors.norm() < 0.02 * expected.norm()


def test_a_plain_tile_is_encoded_once(image_text_folder):
    model, calls = load_model(image_text_folder, "cpu"), []
    model.network.model.connector.register_forward_hook(lambda *_: calls.append(1))
    ImageDraw.Draw(image := Image.new("RGB", (128, 128), "white")).text((5, 5), "Top", "black")
    tokens_of(model, [image, image], 1)
    # Twice the top left tile and the whole page, and once the three others.
    assert len(calls) == 5


def test_a_gpu_takes_as_many_pages_as_fit_in_half_of_its_free_memory(monkeypatch):
    shape = cache.Shape(10, 16, 1, 64, 4096, torch.bfloat16, torch.device("cuda"))
    for free, pages in ((0.1e9, 1), (8e9, 23), (80e9, 64)):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _, free=free: (int(free), 0))
        assert shape.batch_size(1800) == pages


def test_nougat_stops_at_its_last_position():
    model = random_nougat()
    model.traits = type(model.traits)(Dialect.MARKUP, 96, 1, frozenset())
    [(_, row)] = decode(model, [Scan(IMAGES[0])], Checks(loops=False))
    assert (row.status, len(row.tokens)) == (Status.TRUNCATED, PRESETS["tiny"].positions)


def test_a_fine_tuned_model_names_its_dialect(image_text_folder, tmp_path):
    assert load_model(image_text_folder).traits.dialect is Dialect.DOCTAGS
    edit_config(tuned := shutil.copytree(image_text_folder, tmp_path / "tuned"), **{DIALECT_KEY: "markup"})
    assert load_model(tuned).traits.dialect is Dialect.MARKUP


def test_the_default_model_reads_a_small_image():
    model = load_model()
    image = page_image("The flux of light falls with depth in every lake.", (1024, 256), 32)
    [(_, prediction)] = convert_pages(model, [Page("lake", 1, Scan(image))], Checks(max_tokens=80))
    assert prediction.status is Status.OK
    assert "The flux of light falls with depth in every lake." in prediction.markdown


def test_pickles_are_refused(copy):
    torch.save(load_file(copy / "model.safetensors"), copy / "pytorch_model.bin")
    (copy / "model.safetensors").rename(copy / "other.safetensors")
    index = {"metadata": {}, "weight_map": {"decoder.lm_head.weight": "pytorch_model.bin"}}
    (copy / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(TorroneError, match="Pickles"):
        load_model(copy)
    for name in ("other.safetensors", "model.safetensors.index.json"):
        (copy / name).unlink()
    with pytest.raises(TorroneError, match="Pickles"):
        load_model(copy)


def test_a_config_cannot_name_a_pickle_or_a_kernel(copy):
    (copy / "adapter_model.bin").write_bytes(b"not read")
    edit_config(copy, transformers_weights="adapter_model.bin", attn_implementation="no-such-attention")
    assert load_model(copy).network.config._attn_implementation in ("sdpa", "eager")


def test_code_beside_the_weights_is_not_run(copy):
    (copy / "custom.py").write_text(f"open({str(copy / 'ran')!r}, 'w')")
    edit_config(copy, model_type="custom", auto_map={"AutoConfig": "custom.Config"})
    with pytest.raises(TorroneError, match="custom code"):
        load_model(copy)
    assert not (copy / "ran").exists()


def test_missing_and_damaged_weights_are_named(copy):
    weights = {name: each.clone() for name, each in load_file(copy / "model.safetensors").items()}
    del weights["decoder.lm_head.weight"]
    save_file(weights, copy / "model.safetensors", {"format": "pt"})
    with pytest.raises(TorroneError, match=r"copy: .* lack 1 of its weights"):
        load_model(copy)
    (copy / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(TorroneError, match="copy: the model cannot be loaded"):
        load_model(copy)


def test_other_kinds_of_model_are_refused(copy):
    (copy / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(TorroneError, match="gpt2 is neither"):
        load_model(copy)


@pytest.mark.parametrize("device", ["cuda:99", "abacus", "meta"])
def test_an_unusable_device_is_named(device, nougat_folder):
    with pytest.raises(TorroneError, match=f"device '{device}'"):
        load_model(nougat_folder, device)


def test_half_precision_is_chosen_only_where_it_is_native(monkeypatch, nougat_folder):
    assert choose_dtype("auto", torch.device("cpu")) is torch.float32
    for capability, dtype in (((7, 5), torch.float32), ((8, 0), torch.bfloat16)):
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _, capability=capability: capability)
        assert choose_dtype("auto", torch.device("cuda")) is dtype
    assert len(tokens_of(load_model(nougat_folder, precision="bfloat16"), IMAGES[:1], 3)[0]) == 3
