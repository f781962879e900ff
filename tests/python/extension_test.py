"""The extensions that `check` has built, and all of them in one process with PyTorch."""

import pathlib
import re
import subprocess
import weakref

import casters
import harness
import my_ops
import numpy as np
import taper
import torch


class Extensions(harness.TestCase):
    def test_an_op_takes_part_in_autograd(self):
        x = taper.tensor([-1.0, 2.0], requires_grad=True)
        y = my_ops.ramp(x, slope=3)
        (y * 2).sum().backward()
        self.assertEqual((y.tolist(), x.grad.tolist()), ([0, 6], [0, 6]))

    def test_a_model_trains_on_numpys_memory(self):
        x = np.random.default_rng(0).normal(size=(64, 2)).astype(np.float32)
        y = x @ np.float32([[2], [-3]])
        weight, loss = my_ops.fit(taper.from_numpy(x), taper.from_numpy(y), steps=200)
        np.testing.assert_allclose(weight, [[2, -3]], rtol=1e-4)
        self.assertLess(loss, 1e-8)

    def test_values_keep_their_identity(self):
        x = taper.ones(1)
        self.assertIs(casters.tensor(x), x)
        self.assertIs(casters.optional(x), x)
        self.assertIs(casters.tensors([x, x])[1], x)
        self.assertIsNone(casters.optional(None))
        self.assertIsNone(casters.undefined())
        self.assertEqual(casters.sizes([2, 3]), (2, 3))
        self.assertEqual([repr(casters.number(n)) for n in (True, 2, 2.0)], ["True", "2", "2.0"])
        self.assertIs(casters.dtype(taper.bfloat16), taper.bfloat16)
        self.assertIs(casters.device("cuda:1"), taper.device("cuda", 1))
        self.assertIs(casters.layout(taper._mkldnn), taper._mkldnn)
        self.assertIs(casters.memory_format(taper.channels_last), taper.channels_last)
        drawn = casters.draw(taper.Generator().manual_seed(1))
        self.assert_same(drawn, torch.rand(2, generator=torch.Generator().manual_seed(1)))

    def test_pytorchs_objects_are_not_taken_for_ours(self):
        self.assertRaises(TypeError, casters.tensor, torch.ones(1))
        self.assertRaises(TypeError, casters.dtype, torch.float32)
        self.assertRaises(TypeError, torch.relu, taper.ones(1))

    def test_errors_become_exceptions(self):
        for kind, exception in {
            "index": IndexError,
            "value": ValueError,
            "type": TypeError,
            "missing": NotImplementedError,
            "linalg": taper.linalg.LinAlgError,
        }.items():
            self.assertRaises(exception, casters.fail, kind)
        self.assertRaisesRegex(RuntimeError, "^number 1.5 and a byte \ufffd$", casters.fail, "")

    def test_a_hook_runs_under_an_extension_that_holds_the_gil(self):
        x = taper.tensor(1.0, requires_grad=True)
        x.register_hook(lambda grad: grad * 5)
        casters.backward_with_gil(x * 2)
        self.assertEqual(x.grad.item(), 10)

    def test_a_cpp_thread_can_drop_an_array(self):
        array = np.ones(2)
        reference, drop = weakref.ref(array), casters.drop_on_thread(taper.from_numpy(array))
        del array
        self.assertIsNotNone(reference())
        drop()
        self.assertIsNone(reference())


class Processes(harness.TestCase):
    def test_the_manuals_python_runs(self):
        page = (pathlib.Path(__file__).parents[2] / "docs/python.md").read_text()
        process = harness.run_python("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
        self.assertEqual((process.returncode, process.stdout[:3]), (0, "[0."), process.stderr)

    def test_importing_a_backend_registers_it(self):
        code = """
            import taper
            try:
                taper.ones(1, device="toy")
            except RuntimeError:
                print("unknown", end=" ")
            import toy
            x = taper.full((1, 1), 3.0, device="toy:1", requires_grad=True)
            x.mm(x).backward()
            assert x.device is taper.device("toy", 1) and x.layout is taper.strided
            assert taper.from_dlpack(x.grad).device is x.device and toy.bytes_in_use() > 0
            assert x.grad[[0]].cpu().numpy() == 6
            print(taper.device_count("toy"), x.grad)
        """
        self.assert_prints(code, "unknown 2 tensor([[6.]], device='toy:1')")

    def test_an_extension_may_be_imported_first(self):
        code = """
            import casters
            try:
                casters.fail("index")
            except IndexError as error:
                print(error)
        """
        self.assert_prints(code, "an index")

    def test_either_library_may_be_imported_first(self):
        code = """
            import {}
            for t in (taper, torch, taper):
                t.manual_seed(0)
                x = t.rand(4, 16, 32, 32, requires_grad=True)
                t.conv2d(x, t.ones(16, 16, 5, 5)).sum().backward()
                assert x.grad[0, 0, 9, 9].item() == 400
                with t.no_grad():
                    assert taper.is_grad_enabled() != torch.is_grad_enabled()
                try:
                    x.sum(7)
                except IndexError:
                    print(t.__name__, end=" ")
            # PyTorch throws this through pybind11, and its translator knows c10::Error by name.
            find = torch._C._dispatch_find_schema_or_throw
            for fail in (lambda: find("a::b", ""), lambda: casters.fail("")):
                try:
                    fail()
                except RuntimeError as error:
                    print("number 1.5" in str(error), end=" ")
            print(torch.from_dlpack(taper.from_dlpack(torch.arange(3)) * 2).tolist())
        """
        for order in ("taper, casters, torch", "torch, casters, taper"):
            with self.subTest(order):
                self.assert_prints(code.format(order), "taper torch taper False True [0, 2, 4]")

    def test_a_pytorch_with_global_symbols_must_come_second(self):
        code = """
            import os
            os.environ["TORCH_USE_RTLD_GLOBAL"] = "1"
            import {}
            print(taper.ones(2).sum().item(), torch.ones(2).sum().item())
        """
        self.assert_prints(code.format("taper, torch"), "2.0 2.0")
        self.assertIn("RTLD_GLOBAL", harness.run_python(code.format("torch, taper")).stderr)

    def test_the_library_leaves_room_in_the_loaders_reserve(self):
        """`dlopen` puts its thread-local data among 1.6 KiB that every library draws on."""
        library = pathlib.Path(taper.__file__).parent / "lib/libtaper.so"
        segments = subprocess.check_output(["readelf", "--segments", "--wide", library], text=True)
        size = re.search(r"^ +TLS(?: +\S+){4} +(\S+)", segments, re.MULTILINE)[1]
        self.assertLess(int(size, 16), 768)

    def test_libraries_that_are_already_loaded_do_not_matter(self):
        """The system's libstdc++ may be older than Taper's, and NumPy from PyPI loads it."""
        code = """
            import ctypes, subprocess
            path = subprocess.check_output(["g++", "-print-file-name=libstdc++.so.6"], text=True)
            ctypes.CDLL(path.strip(), ctypes.{})
            import taper, casters
            try:
                casters.fail("")
            except RuntimeError as error:
                print(str(error)[:10], taper.eye(2).sum())
        """
        for scope in ("RTLD_LOCAL", "RTLD_GLOBAL"):
            self.assert_prints(code.format(scope), "number 1.5 tensor(2.)")
