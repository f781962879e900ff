"""Files go from Python to Taper and back."""

import argparse
import collections
import copy
import os
import pathlib
import random
import shutil
import unittest
import warnings
import zipfile

import numpy as np
import safetensors.torch
import torch
from harness import Case, TaperError
from torch import nn
from torch.testing import assert_close

SAFE_DTYPES = """uint8 int8 int16 int32 int64 uint16 uint32 uint64 float16 bfloat16 float32 float64
    complex64 float8_e5m2 float8_e4m3fn""".split()


def every_dtype(names):
    noise = torch.randint(256, (3, 32), dtype=torch.uint8)
    return {name: noise.clone().view(getattr(torch, name)) for name in names} | {"bool": noise > 99}


def bits(tensors):
    return {
        name: (tensor.dtype, tensor.shape, tensor.flatten().view(torch.uint8).tolist())
        for name, tensor in tensors.items()
    }


def make_net():
    layers = nn.Linear(3, 4, bias=False), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 1)
    return nn.Sequential(*layers).double()


class Labelled(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = make_net()
        self.labels = ["cat", "dog"]
        self.plain = torch.ones(1)

    def forward(self, x):
        return self.net(x) + self.plain


class Files(Case):
    def setUp(self):
        super().setUp()
        warnings.simplefilter(
            "ignore"
        )  # Of sparse, quantized and scripted things being as they are.

    def test_every_dtype_keeps_its_bits(self):
        tensors = every_dtype([*SAFE_DTYPES, "complex32", "complex128", "float8_e4m3fnuz"])
        self.assertEqual(bits(self.through("copy", tensors)), bits(tensors))

    def test_safetensors_go_both_ways(self):
        tensors = every_dtype(SAFE_DTYPES) | {"empty": torch.ones(0, 2), 'é "\n': torch.tensor(1.0)}
        safetensors.torch.save_file(tensors, self.folder / "weights.bin", {"note": "[[["})
        written = self.drive("copy", self.folder / "weights.bin", "output.safetensors")
        self.assertEqual(bits(safetensors.torch.load_file(written)), bits(tensors))

    def test_safetensors_of_nested_values_have_paths_for_names(self):
        x = torch.randn(2, 3)
        written = self.drive("copy", self.saved({"a": [x.t(), x], "n": 1}), "output.safetensors")
        assert_close(safetensors.torch.load_file(written), {"a.0": x.t(), "a.1": x})

    def test_safetensors_that_were_converted_with_their_metadata(self):
        written = self.drive("copy", self.saved([torch.ones(2).half()]), "ours.safetensors")
        converted = {"0": torch.ones(2).bfloat16()}
        metadata = safetensors.safe_open(written, "pt").metadata()
        safetensors.torch.save_file(converted, self.folder / "converted", metadata)
        assert_close(torch.load(self.drive("copy", self.folder / "converted")), converted)

    def test_files_without_checksums(self):
        torch.serialization.set_crc32_options(False)
        self.addCleanup(torch.serialization.set_crc32_options, True)
        self.assertEqual(self.through("copy", torch.arange(3)).tolist(), [0, 1, 2])

    def test_views_and_tied_weights_share_memory_again(self):
        x = torch.randn(4, 6, dtype=torch.complex64)
        views = [x, x, x[1:, ::2].t(), x[0].expand(3, 6), x.conj(), nn.Parameter(x.real.clone())]
        loaded = self.through("copy", views)
        assert_close(loaded, views, rtol=0, atol=0)
        self.assertEqual(len({view.untyped_storage().data_ptr() for view in loaded[:4]}), 1)
        self.assertEqual(loaded[2].stride(), (2, 6))
        self.assertTrue(loaded[5].requires_grad)

    def test_sparse_and_quantized_tensors(self):
        x = torch.randn(3, 4).relu()
        tensors = [
            torch.sparse_coo_tensor([[1, 1]], x[:2], (5, 4)),
            x.to_sparse(),
            x.to_sparse_csr(),
            torch.quantize_per_tensor(x, 0.1, 3, torch.quint8),
            torch.quantize_per_channel(x, torch.rand(3) + 0.1, torch.arange(3), 0, torch.qint8),
        ]
        assert_close(self.through("copy", tensors), tensors, rtol=0, atol=0)

    def test_plain_data_in_every_protocol(self):
        data = {1: [None, True, -(2**63), 1e300, 1j], (2, "x"): {"naïve": b"\xff\0"}, "": ()}
        for protocol in 2, 3, 4, 5:
            self.assertEqual(self.through("copy", data, pickle_protocol=protocol), data)

    def test_what_training_scripts_put_in_checkpoints_becomes_plain(self):
        cases = [
            (argparse.Namespace(lr=0.5, out=pathlib.Path("a/b")), {"lr": 0.5, "out": "a/b"}),
            (collections.Counter([3, 3]), {3: 2}),
            (collections.defaultdict(list, a=[1]), {"a": [1]}),
            (collections.deque([1, 2], 5), [1, 2]),
            ({7}, [7]),
            (np.float64(0.25), 0.25),
            (torch.Size([2]), (2,)),
            (torch.__version__, str(torch.__version__)),
            (torch.device("cuda", 1), torch.device("cuda", 1)),
            (random.getstate(), random.getstate()),
        ]
        for value, plain in cases:
            self.assertEqual(self.through("copy", value), plain)
        array = np.asfortranarray(np.arange(6, dtype=np.int16).reshape(2, 3))
        assert_close(self.through("copy", array), torch.from_numpy(array))

    def test_files_from_a_gpu_load_without_one(self):
        x = torch.randn(5)
        with (
            zipfile.ZipFile(self.saved(x)) as old,
            zipfile.ZipFile(self.folder / "gpu", "w") as new,
        ):
            for name in old.namelist():
                record = old.read(name).replace(b"X\3\0\0\0cpu", b"X\6\0\0\0cuda:7")
                new.writestr(name, record, zipfile.ZIP_DEFLATED)
        self.assertRaisesRegex(RuntimeError, "CUDA", torch.load, self.folder / "gpu")
        assert_close(torch.load(self.drive("copy", self.folder / "gpu")), x)

    def test_python_can_map_our_files(self):
        tensors = [torch.randn(size) for size in range(1, 20)]
        mapped = torch.load(self.drive("copy", self.saved(tensors)), mmap=True)
        assert_close(mapped, tensors)
        self.assertEqual({tensor.data_ptr() % 64 for tensor in mapped}, {0})

    def test_files_over_4_gib(self):
        size = 2**32 + 1000
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if min(shutil.disk_usage(self.folder).free, memory) < 3 * size:
            raise unittest.SkipTest("it needs 13 GB of disk and of memory")
        large = torch.empty(size, dtype=torch.uint8)
        large[:: 2**20] = marks = torch.randint(256, (4097,), dtype=torch.uint8)
        file = self.saved({"large": large, "after": marks})
        del large
        for name, load in (
            ("output.safetensors", safetensors.torch.load_file),
            ("output.pt", lambda path: torch.load(path, mmap=True)),
        ):
            file, previous = self.drive("copy", file, name), file
            previous.unlink()
            loaded = load(file)
            self.assertEqual((len(loaded["large"]), loaded["after"].data_ptr() % 8), (size, 0))
            assert_close([loaded["large"][:: 2**20], loaded["after"]], [marks, marks])

    def test_files_that_cannot_be_read_say_why(self):
        cases = [
            (make_net(), {}, "whole pickled model.*state_dict"),
            (torch.ones(1), {"_use_new_zipfile_serialization": False}, "before 1.6"),
            (torch.ones(1, device="meta"), {}, "meta device"),
            (torch.eye(2).to_sparse_csc(), {}, "to_sparse_csr"),
            (random.Random(), {}, "'random.Random', and Taper runs nothing"),
        ]
        for value, options, message in cases:
            self.assertRaisesRegex(TaperError, message, self.through, "copy", value, **options)

    def test_script_archive_gives_its_data(self):
        model = Labelled()
        torch.jit.script(model).save(self.folder / "script.pt")
        found = torch.load(self.drive("script", self.folder / "script.pt"))
        assert_close(found["parameters"], dict(model.named_parameters()))
        assert_close(found["buffers"], dict(model.named_buffers()))
        self.assertEqual(found["labels"], model.labels)


class Run:
    """The run of driver.cc's `resume`."""

    def __init__(self, name, options):
        net = make_net()
        optimizer = getattr(torch.optim, name)(net.parameters(), **options)
        scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 20)
        self.parts = {"model": net, "optimizer": optimizer, "scheduler": scheduler}

    def train(self):
        net, optimizer, scheduler = self.parts.values()
        for _ in range(3):
            x = torch.randn(5, 3, dtype=torch.double)

            def closure(x=x):
                optimizer.zero_grad()
                loss = nn.functional.mse_loss(net(x), x.prod(1, True))
                loss.backward()
                return loss

            optimizer.step(closure)
            scheduler.step()
        state = {name: part.state_dict() for name, part in self.parts.items()}
        return copy.deepcopy(state) | {"generator": torch.get_rng_state()}

    def load(self, state):
        for name, part in self.parts.items():
            part.load_state_dict(state[name])
        torch.set_rng_state(state["generator"])


class Training(Case):
    def test_run_moves_to_taper_and_back(self):
        optimizers = {
            "SGD": {"lr": 0.1, "momentum": 0.9, "nesterov": True},
            "Adam": {"lr": 0.1, "amsgrad": True, "weight_decay": 0.1},
            "AdamW": {"lr": 0.1, "betas": (0.8, 0.9)},
            "RMSprop": {"momentum": 0.5, "centered": True},
            "Adagrad": {"lr": 0.1, "lr_decay": 0.1},
            "LBFGS": {"lr": 0.1, "max_iter": 2},
        }
        for name, options in optimizers.items():
            with self.subTest(name):
                whole = Run(name, options)
                first, _, last = whole.train(), whole.train(), whole.train()
                resumed = Run(name, {"lr": 1})
                resumed.load(self.through(name, first))
                assert_close(resumed.train()["model"], last["model"])

    def test_option_that_taper_lacks_is_refused(self):
        state = Run("Adam", {"maximize": True}).train()
        self.assertRaisesRegex(TaperError, "maximize' is true", self.through, "Adam", state)
