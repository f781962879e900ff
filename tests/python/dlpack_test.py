"""Sharing memory with NumPy and PyTorch."""

import weakref

import harness
import numpy as np
import taper
import torch

NUMPY_DTYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 "
    "complex128"
).split()
VIEWS = (
    lambda a: a,
    lambda a: a.T,
    lambda a: a[1:, ::2],
    lambda a: a[1, 2, ...],
    lambda a: a[None, :, 1],
)


class Legacy:
    """An array from before DLPack 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Sharing(harness.TestCase):
    def test_numpy_both_ways_in_every_dtype_and_view(self):
        for name in NUMPY_DTYPES:
            for view in VIEWS:
                array = view(np.arange(12).reshape(3, 4).astype(name))
                tensor = taper.from_dlpack(array)
                self.assertIs(tensor.dtype, getattr(taper, name))
                self.assertEqual(tensor.tolist(), array.tolist())
                self.assertEqual(tensor.data_ptr(), array.ctypes.data)
                back = np.from_dlpack(tensor)
                self.assertEqual(back.ctypes.data, array.ctypes.data)
                np.testing.assert_array_equal(back, array, strict=True)

    def test_pytorch_both_ways_in_every_dtype_and_view(self):
        for name in [*NUMPY_DTYPES, "bfloat16"]:
            for view in (*VIEWS, lambda a: a[0].expand(5, 4)):
                theirs = view(torch.arange(12).view(3, 4).to(getattr(torch, name)))
                ours = taper.from_dlpack(theirs)
                self.assert_same(ours, theirs)
                back = torch.from_dlpack(ours)
                self.assertEqual({ours.data_ptr(), back.data_ptr()}, {theirs.data_ptr()})
                self.assertEqual((back.dtype, back.tolist()), (theirs.dtype, theirs.tolist()))

    def test_writes_reach_all_three(self):
        ours = taper.zeros(3)
        array, theirs = ours.numpy(), torch.from_dlpack(ours)
        ours[0], array[1], theirs[2] = 1, 2, 3
        for each in (ours, array, theirs, np.asarray(ours), taper.from_numpy(array)):
            self.assertEqual(each.tolist(), [1, 2, 3])
        np.array(ours)[0] = 9
        self.assertEqual(ours[0].item(), 1)

    def test_empty_arrays(self):
        self.assertEqual(taper.from_dlpack(np.empty((0, 3))[::-1]).shape, (0, 3))
        self.assertEqual(np.from_dlpack(taper.empty(2, 0)).shape, (2, 0))
        self.assertEqual(torch.from_dlpack(taper.empty(2, 0)).shape, (2, 0))

    def test_producers_and_consumers_from_before_versions(self):
        ours = taper.from_dlpack(Legacy(np.arange(3)))
        self.assertEqual(torch.from_dlpack(Legacy(ours)).data_ptr(), ours.data_ptr())

    def test_a_capsule_is_consumed_once(self):
        capsule = torch.utils.dlpack.to_dlpack(torch.ones(2))
        self.assertEqual(taper.from_dlpack(capsule).tolist(), [1, 1])
        self.assertRaisesRegex(ValueError, "consumed", taper.from_dlpack, capsule)
        self.assertRaisesRegex(TypeError, "not list", taper.from_dlpack, [1])


class Lifetimes(harness.TestCase):
    def test_an_array_lives_until_the_last_of_a_chain_is_gone(self):
        array = np.arange(4.0)
        reference = weakref.ref(array)
        last = torch.from_dlpack(taper.from_dlpack(array)[2:])
        del array
        self.assertIsNotNone(reference())
        self.assertEqual(last.tolist(), [2, 3])
        del last
        self.assertIsNone(reference())

    def test_a_capsule_that_nobody_takes_lets_go(self):
        for version in (None, (1, 0)):
            array = np.arange(4.0)
            reference = weakref.ref(array)
            capsule = taper.from_dlpack(array).__dlpack__(max_version=version)
            del array
            self.assertIsNotNone(reference())
            del capsule
            self.assertIsNone(reference())

    def test_backward_can_drop_the_last_reference(self):
        array, weight = np.arange(3.0), taper.ones(3, dtype=taper.float64, requires_grad=True)
        reference = weakref.ref(array)
        loss = (taper.from_dlpack(array) * weight).sum()
        del array
        self.assertIsNotNone(reference())
        loss.backward()
        self.assertIsNone(reference())
        self.assertEqual(weight.grad.tolist(), [0, 1, 2])

    def test_a_copy_or_a_refusal_keeps_nothing(self):
        array = np.arange(4.0)
        reference = weakref.ref(array)
        copy = taper.from_dlpack(array, copy=True)
        self.assertRaises(BufferError, taper.from_dlpack, array[::-1], copy=False)
        del array
        self.assertIsNone(reference())
        self.assertEqual(copy.tolist(), [0, 1, 2, 3])

    def test_shared_memory_cannot_move(self):
        ours = taper.ones(2)
        array = ours.numpy()
        self.assertRaisesRegex(RuntimeError, "not resizable", ours.resize_, 1000)
        self.assertEqual(array.tolist(), [1, 1])


class Copies(harness.TestCase):
    def test_what_cannot_be_shared_is_copied_unless_that_is_forbidden(self):
        numbers = np.arange(6.0).reshape(2, 3)
        arrays = {
            "read-only": np.frombuffer(numbers.tobytes()),
            "negative strides": numbers[::-1, ::-2],
            "not aligned": np.frombuffer(bytearray(b"x" + numbers.tobytes()), offset=1),
        }
        for reason, array in arrays.items():
            before = array.tolist()
            tensor = taper.from_dlpack(array)
            self.assertEqual(tensor.tolist(), before)
            tensor += 1
            self.assertEqual(array.tolist(), before)
            self.assertRaisesRegex(BufferError, reason, taper.from_dlpack, array, copy=False)
            self.assertRaisesRegex(BufferError, reason, taper.from_numpy, array)

    def test_our_lazy_bits_are_refused_or_resolved(self):
        z = taper.tensor([1 + 2j])
        for lazy, way_out, value in ((z.conj(), "conj", 1 - 2j), (z.conj().imag, "neg", -2)):
            for library in (np, torch):
                self.assertRaisesRegex(BufferError, f"resolve_{way_out}", library.from_dlpack, lazy)
            self.assertEqual(np.from_dlpack(lazy, copy=True).tolist(), [value])
            self.assertEqual(lazy.numpy(force=True).tolist(), [value])

    def test_pytorchs_lazy_bits_are_never_lost(self):
        z = torch.tensor([1 + 2j])
        self.assertRaises(BufferError, taper.from_dlpack, z.conj())
        self.assertRaises(BufferError, taper.from_dlpack, z.conj().imag, copy=False)
        self.assertEqual(taper.from_dlpack(z.conj().imag).tolist(), [-2])
        self.assertEqual(taper.tensor(z.conj()).tolist(), [1 - 2j])

    def test_tensor_copies_any_array(self):
        self.assertEqual(taper.tensor(np.arange(2, dtype=">i4")).tolist(), [0, 1])
        self.assertEqual(taper.tensor(torch.ones(1, requires_grad=True)).tolist(), [1])

    def test_what_dlpack_cannot_say_is_refused(self):
        x = taper.ones(2)
        for tensor, way_out in (
            (taper.ones(2, requires_grad=True), "detach"),
            (x.to_sparse(), "to_dense"),
            (x.to_mkldnn(), "to_dense"),
            (taper.quantize_per_tensor(x, 1.0, 0, taper.qint8), "dequantize"),
        ):
            self.assertRaisesRegex(BufferError, way_out, np.from_dlpack, tensor)
        self.assertRaisesRegex(BufferError, "no streams", x.__dlpack__, stream=1)
        self.assertRaisesRegex(BufferError, "device type 7", x.__dlpack__, dl_device=(7, 0))
        self.assertRaisesRegex(TypeError, "bfloat16", x.bfloat16().numpy)
        float8 = torch.ones(1).to(torch.float8_e5m2)
        self.assertRaisesRegex(BufferError, "no dtype", taper.from_dlpack, float8)
