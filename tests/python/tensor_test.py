"""Tensors as Python objects: indexing, lists, text, and their dtypes, devices and layouts."""

import copy
import pickle
import random
import weakref

import harness
import taper
import torch


class Indexing(harness.TestCase):
    def test_reads(self):
        self.assert_as_pytorch("""
            x[1], x[-1, 2], x[1, 2, 3], x[:, 1:], x[..., ::2], x[None, ..., None, 0], x[()], s[...]
            x[-9:9], x[5:], x[: 2**80], x[k[1] : k[0]], x[np.int32(1)], x[True], x[False], s[None]
            x[[1, 0, 1]], x[:, [0, 2], [1, 3]], x[:, k], x[b], x[x > 0], x[[True, False]], x[[]]
            x[0, (1, 2)], x[range(2)], x[:, [[0], [2]], k], x[np.array([1, 0])]
            x[k[1]], x[:, k.int()]
            x[[[0, 1], [1, 2]]], x[[slice(None), 1]], x[:, np.array([True, False, True])]
        """)

    def test_writes(self):
        self.assert_as_pytorch("""
            x[0] = 1; x[1, :, 2] = v[:3]; x[..., -1] = s; x[None, 0, 0] = v[None, None]; x
            x[b] = v; x[x < 0] = 0; x[:, [0, 2]] = y[:2]; x[[1], [2], [3]] = 5; x[False] = 9; x
            i[0] = 2.7; i[1] = v[:3]; b[0] = 0; z[0] = 1j; i, b, z
            x[0] += 1; x[:, k] *= 2; w = x[1, 1:]; w[...] = 3; x
            a = v.requires_grad_(); y[1] = a; y[1:, ::2].sum().backward(); a.grad
        """)

    def test_refusals(self):
        self.assert_refused_as_pytorch("""
            x[2]
            x[0, 0, 0, 0]
            x[1.0]
            x[v]
            x[[2]]
            x[b.T]
            x[::-1]
            x[::0]
            x[1.5:]
            s[0]
            x[0] = "a"; x
            x[0] = [1, 2, 3, 4]; x
            x[0] = m; x
        """)

    def test_random_subscripts(self):
        draw = random.Random(0)
        items = "0 -1 1: ::2 : None ... True [1,0] [[0],[1]] k[1:] k[1] [True,False]".split()
        compared = 0
        for _ in range(400):
            subscript = ",".join(draw.choices(items, k=draw.randint(1, 4))) + ","
            code = f"r = x[{subscript}] * 1; x[{subscript}] = 7; r, x"
            if subscript.count("...") < 2 and isinstance(harness.outcome(code, torch), tuple):
                self.assert_as_pytorch(code)
                compared += 1
        self.assertGreater(compared, 200)


class Lists(harness.TestCase):
    def test_dtypes_and_shapes_are_inferred(self):
        self.assert_as_pytorch("""
            t.tensor(1), t.tensor([True]), t.tensor([1, 2.5]), t.tensor([[True], (2,)])
            t.tensor(1j), t.tensor([1, 2j])
            t.tensor([]), t.tensor([[], []]), t.tensor(range(3)), t.tensor([2**63 - 1, -(2**63)])
            t.tensor([s, 1]), t.tensor([np.float64(1), 2]), t.tensor([np.arange(2), np.arange(2)])
            t.tensor([1.9, -1.9], dtype=t.int8), t.tensor([1e40, 0.1]), t.tensor([2], dtype=t.bool)
            t.tensor([0.1], dtype=t.float64).tolist(), t.tensor([1.5], dtype=t.bfloat16)
            t.tensor([2**64 - 1], dtype=t.uint64).tolist(), t.tensor(1.0, requires_grad=True)
            x.mT.tolist(), b.tolist(), z.conj().tolist(), z.conj().imag.tolist()
            s.tolist(), s.item()
            c = t.tensor(v); v[0] = 9; c
        """)

    def test_refusals(self):
        self.assert_refused_as_pytorch("""
            t.tensor([[1, 2], [3]])
            t.tensor([300], dtype=t.uint8)
            t.tensor([1], requires_grad=True)
            t.tensor([1j], dtype=t.float32)
            t.tensor("ab")
            a = []; a.append(a); t.tensor(a)
            x.item()
        """)
        for ragged in ([1, [2]], [[1], 2], [[], 1], [1, []]):
            self.assertRaises(ValueError, taper.tensor, ragged)


class Text(harness.TestCase):
    def test_it_is_pytorchs(self):
        self.assert_as_pytorch("""
            repr(x), repr(i), repr(b), repr(s), repr(z), repr(t.ones(2)), repr(t.arange(40.0))
            repr(t.tensor([1e-6, 1])), repr(t.tensor([float("nan"), -float("inf"), 0.5]))
            repr(t.arange(2000)), repr(t.arange(2000).view(20, 100)), repr(t.empty(0, 3))
            repr(m).replace("taper", "torch"), repr(k[:0]).replace("taper", "torch")
            repr(v.requires_grad_()), repr(v * v)
        """)

    def test_other_layouts_show_their_parts(self):
        x = taper.tensor([[0.0, 2.0]])
        self.assertIn(
            "values=tensor([2.]), size=(1, 2), layout=taper.sparse_coo", repr(x.to_sparse())
        )
        self.assertIn("crow_indices=tensor([0, 1])", repr(x.to_sparse_csr()))
        self.assertEqual(repr(x.to_mkldnn()), "tensor([[0., 2.]], layout=taper._mkldnn)")


class Identity(harness.TestCase):
    def test_each_backend_has_its_layout(self):
        x = taper.ones(2, 2)
        self.assertIs(x.layout, taper.strided)
        self.assertIs(x.to_sparse().layout, taper.sparse_coo)
        self.assertIs(x.to_sparse_csr().layout, taper.sparse_csr)
        self.assertIs(x.to_mkldnn().layout, taper._mkldnn)
        self.assertIs(x.to_mkldnn().to_dense().layout, taper.strided)
        self.assertIs(taper.zeros(2, layout=taper.sparse_coo).layout, taper.sparse_coo)
        quantized = taper.quantize_per_tensor(x, 0.5, 0, taper.qint8)
        self.assertIs(quantized.layout, taper.strided)
        self.assertIs(quantized.qscheme(), taper.per_tensor_affine)

    def test_a_value_has_one_object(self):
        self.assertIs(taper.ones(1).dtype, taper.float32)
        self.assertIs(taper.float, taper.float32)
        self.assertIs(taper.ones(1).device, taper.device("cpu"))
        self.assertIs(taper.device("cuda", 1), taper.device("cuda:1"))
        for value in (taper.int64, taper._mkldnn, taper.channels_last, taper.device("cuda:1")):
            self.assertIs(copy.deepcopy(value), value)
            self.assertIs(pickle.loads(pickle.dumps(value)), value)

    def test_values_describe_themselves_as_pytorchs_do(self):
        for dtype in taper.dtype:
            theirs = getattr(torch, dtype.name)
            self.assertEqual(repr(dtype), repr(theirs).replace("torch", "taper"))
            self.assertEqual(dtype.itemsize, theirs.itemsize)
            self.assertEqual(dtype.is_floating_point, theirs.is_floating_point)
            self.assertEqual(dtype.is_complex, theirs.is_complex)
        self.assert_as_pytorch("""
            d = t.device("cuda:1"); repr(d), str(d), d.type, d.index, repr(x.device), x.device.index
        """)
        self.assert_refused_as_pytorch("""
            t.device("cuda:1", 0)
            t.device("cuda", -1)
        """)

    def test_a_tensor_lives_while_it_is_used(self):
        x = taper.ones(2)
        reference, view = weakref.ref(x), x[1:]
        del x
        self.assertIsNone(reference())
        self.assertEqual(view.tolist(), [1])

    def test_no_object_is_without_its_value(self):
        self.assertRaisesRegex(TypeError, "taper.tensor", taper.Tensor, 2, 3)
        for cls in (taper.Tensor, taper.device, taper.Generator, type(taper.add)):
            self.assertRaises(TypeError, object.__new__, cls)
        self.assertRaises(TypeError, taper.Tensor.sum, torch.ones(1))

    def test_a_deep_copy_has_its_own_memory(self):
        self.assert_as_pytorch("""
            import copy; c = copy.deepcopy([v, v]); v[0] = 9; c, c[0] is c[1]
        """)
