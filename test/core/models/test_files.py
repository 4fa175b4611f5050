"""Our model files, torch checkpoints and downloads."""

import os
import threading
from collections import Counter
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from indoor3d_core.errors import InputError
from indoor3d_core.models.catalogue import CATALOGUE
from indoor3d_core.models.downloads import model_path
from indoor3d_core.models.model_file import ModelCard, ModelFile, load_weights, read_model, write_model
from indoor3d_core.models.torch_checkpoint import read_state_dict

WEIGHTS = {"weight": torch.arange(12.0).view(4, 3).T, "bias": torch.arange(9.0)[2:5]}
CARD = ModelCard(architecture="tr3d", config={"classes": {"b": 0, "a": 1}}, thresholds={"b": 0.3, "a": 0.4})


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_model_file_reads_back_and_is_never_overwritten(tmp_path):
    write_model(ModelFile(CARD, WEIGHTS), path := tmp_path / "m.safetensors")
    with pytest.raises(InputError, match="exists"):
        write_model(ModelFile(CARD, {}), path)
    file = read_model(path)
    assert file.card == CARD and list(file.card.config["classes"]) == ["b", "a"]
    torch.testing.assert_close(file.weights, WEIGHTS)


def test_foreign_and_newer_files_are_named_as_such(tmp_path):
    save_file({"a": torch.ones(1)}, tmp_path / "foreign")
    write_model(ModelFile(CARD.model_copy(update={"format_version": 2}), WEIGHTS), tmp_path / "newer")
    for name, cause in (("foreign", "not an indoor3d model"), ("newer", "format 2")):
        with pytest.raises(InputError, match=cause):
            read_model(tmp_path / name)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_cut_files_are_named_as_such(tmp_path, share):
    write_model(ModelFile(CARD, WEIGHTS), tmp_path / "ours")
    torch.save(WEIGHTS, tmp_path / "theirs")
    for path, read in ((tmp_path / "ours", read_model), (tmp_path / "theirs", read_state_dict)):
        os.truncate(path, int(share * path.stat().st_size))
        with pytest.raises(InputError, match="cut short"):
            read(path)


def test_weights_must_fill_the_module_with_numbers():
    module = torch.nn.Linear(4, 3)
    for weights, cause in (
        ({"weight": WEIGHTS["weight"]}, "first bias"),
        (WEIGHTS | {"extra": torch.ones(1)}, "first extra"),
        (WEIGHTS | {"bias": torch.ones(4)}, "first bias"),
        (WEIGHTS | {"bias": torch.full((3,), torch.nan)}, "NaN"),
    ):
        with pytest.raises(InputError, match=cause):
            load_weights(module, weights, "the file")


def test_a_checkpoints_tensors_are_read_and_its_code_is_not_run(tmp_path):
    extras = {
        "trap": MakesAFolder(tmp_path / "ran"),
        "log": np.arange(3),
        "steps": Counter("aab"),
        "mask": torch.ones(2) > 0,
    }
    torch.save(
        {"state_dict": {f"module.{key}": value for key, value in WEIGHTS.items()}, **extras}, tmp_path / "full.pth"
    )
    torch.save(WEIGHTS, tmp_path / "bare.pth")
    for name in ("full.pth", "bare.pth"):
        torch.testing.assert_close(read_state_dict(tmp_path / name), WEIGHTS)
    assert not (tmp_path / "ran").exists()


def test_both_frameworks_checkpoints(reference):
    expected = torch.load(reference / "toy_mmcv.pth", weights_only=True)["state_dict"]
    torch.testing.assert_close(read_state_dict(reference / "toy_mmcv.pth"), dict(expected))
    found = read_state_dict(reference / "toy_mmengine.pth")
    assert {key: value.shape for key, value in found.items()} == {f"net.{k}": v.shape for k, v in expected.items()}


@pytest.fixture
def publisher(tmp_path, monkeypatch, own_cache):
    """The path of the file that a server on loopback offers as tr3d-sunrgbd."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        url = f"http://127.0.0.1:{server.server_port}/model.pth"
        monkeypatch.setitem(CATALOGUE, "tr3d-sunrgbd", replace(CATALOGUE["tr3d-sunrgbd"], url=url))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield tmp_path / "model.pth"
        server.shutdown()


def test_an_official_model_is_downloaded_once_with_its_terms(publisher, caplog):
    torch.save(WEIGHTS, publisher)
    path = model_path("tr3d-sunrgbd")
    assert path.read_bytes() == publisher.read_bytes() and "research use only" in caplog.text
    publisher.unlink()
    assert model_path("tr3d-sunrgbd") == path


@pytest.mark.parametrize("offered", [None, "<html>Please log in</html>"])
def test_a_failed_download_leaves_nothing_and_names_the_light_model(publisher, own_cache, offered):
    if offered:
        publisher.write_text(offered)
    with pytest.raises(InputError, match="tr3d-lite needs no download"):
        model_path("tr3d-sunrgbd")
    assert not list(own_cache.rglob("*.*"))
