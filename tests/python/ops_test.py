"""The functions, methods and operators that come from the op tables."""

import itertools
import pathlib
import re
import tomllib
import warnings

import harness
import taper

TABLES = pathlib.Path(__file__).parents[2] / "aten/ops"


class Ops(harness.TestCase):
    def test_every_public_op_in_the_tables_is_there(self):
        only_in_cpp = {"toBackend"}
        tables = (tomllib.loads(path.read_text()) for path in TABLES.glob("*/*.toml"))
        entries = [e for table in tables for e in table.values() if "variants" in e]
        self.assertGreater(len(entries), 700)
        for entry in entries:
            name = entry["signature"].split("(")[0]
            submodule, _, rest = name.partition("_")
            places = {
                "function": (taper, name),
                "method": (taper.Tensor, name),
                "inplace": (taper.Tensor, name + "_"),
                "inplace_function": (taper, name + "_"),
            }
            if submodule in ("fft", "linalg", "special"):
                places = {"function": (getattr(taper, submodule), rest)}
            for variant in places.keys() & entry["variants"]:
                self.assertTrue(name in only_in_cpp or hasattr(*places[variant]), places[variant])

    def test_every_function_reads_its_defaults_and_refuses_a_stranger(self):
        scopes = (taper, taper.fft, taper.linalg, taper.special, taper.Tensor)
        kinds = (type(taper.add), type(taper.Tensor.add))
        functions = [f for scope in scopes for f in vars(scope).values() if isinstance(f, kinds)]
        self.assertGreater(len(functions), 1000)
        for function in functions:
            self.assertRaisesRegex(TypeError, function.__name__, function, object(), stranger=1)

    def test_overloads_keywords_and_defaults(self):
        self.assert_as_pytorch("""
            x.sum(), x.sum(1), x.sum((0, 2), True), x.sum(dim=[1], keepdim=True), x.sum(None)
            t.sum(input=x, axis=-1, keepdims=True), i.sum(dtype=t.float64), x.mean(dim=None)
            x.max(), x.max(1), x.max(y), x.max(dim=1).values, t.min(x, 0, True).indices
            x.var(), x.var(1), x.var(False), x.var(1, False), x.std(1, correction=0, keepdim=True)
            x.norm(), x.norm(1), x.norm(dim=1), x.norm(p=3, dim=(0, 1), keepdim=True)
            x.clamp(0), x.clamp(max=0.5), x.clamp(-1, 1), x.clamp(min=y), x.clamp(None, s)
            x.add(y, alpha=2), t.add(2, x, alpha=3), t.sub(2, x), t.mul(2.5, i), t.div(1, v)
            i.div(2, rounding_mode="floor"), i.div(2, rounding_mode=None), t.pow(2, v)
            t.subtract(1, v), t.true_divide(1, v), t.floor_divide(7, i), v.copy_(2)
            t.where(b, i, 0), t.where(b, 1.0, 2.0), t.where(b), i.where(b, -i)
            x.sort(), x.sort(0, True), x.sort(dim=1, stable=True), x.argsort(descending=True)
            x.topk(2), x.split(3, 2), x.split([1, 2], dim=1), x.chunk(2), x.unbind(1)
            t.cat([y, y]), t.cat((x, x), dim=-1), t.stack([v, v], 1), x.round(decimals=1)
            v.polygamma(1), t.polygamma(1, v), t.special.gammaln(v), t.fft.rfft(v, norm="ortho")
            t.linalg.solve(m, m.T), t.linalg.slogdet(m).logabsdet, t.linalg.norm(m, "fro")
            t.linalg.pinv(m, atol=0.9), t.linalg.pinv(m, 0.5), t.linalg.matrix_rank(m, rtol=0.5)
            t.conv1d(x, x[:, :, :2], stride=2), t.conv1d(x, x[:, :, :3], padding="same")
            t.max_pool2d(x, 2), t.layer_norm(x, [4], v), t.softmax(x, -1, dtype=t.float64)
            t.stft(x.flatten(), 8, window=t.hann_window(8), normalized=True, return_complex=True)
            t.equal(x, x), t.allclose(x, x + 1), x.numel(), x.size(), x.size(-1), x.stride()
            i.abs().unique(), t.unique(b, return_counts=True), t.unique(b, True, True, dim=1)
            t.unique_consecutive(k // 2), t.tensordot(x, y), t.tensordot(y, y, ([0], [0]))
            x.to(t.float64), x.to("cpu"), x.to("cpu", t.int32), x.to(m), x.to(dtype=t.half)
            x.double(), x.long(), i.float(), i.bool(), v.view(t.int32), z.real, z.imag, z.mH, z.H
            x.sum(np.int64(1)), x.add(np.float32(2)), x.sum(k[0])
        """)

    def test_shapes_and_tensors_may_be_given_one_by_one(self):
        self.assert_as_pytorch("""
            x.view(6, 4), x.view((-1,)), x.view(-1), x.reshape(y.shape + (2,)), s.view(())
            x.permute(2, 0, 1), x.flip(0, 1), v.expand(2, 4), v.repeat(2, 3), x.new_ones(2, 1)
            t.zeros(2, 3), t.zeros([2]), t.ones(size=(1, 2)), x.view(k[0], -1)
            t.einsum("ij,kj->ik", y, y), t.einsum("ij->j", [y]), t.meshgrid(v, v, indexing="xy")
            t.broadcast_tensors(x, v), t.atleast_2d(v), t.atleast_2d(v, s), t.block_diag(m, m)
        """)

    def test_factories(self):
        self.assert_as_pytorch("""
            t.arange(4), t.arange(1, 2, 0.25), t.arange(3, dtype=t.float64), t.linspace(0, 1, 3)
            t.full((2,), 3), t.full((2,), True), t.eye(2, 3, dtype=t.int8), t.tril_indices(2, 2)
            t.ones(2, requires_grad=True), t.zeros_like(i), t.ones_like(i, dtype=t.half)
            t.zeros(2, device="cpu", layout=t.strided, dtype=None), i.new_full((2,), 7)
            t.zeros(1, dtype=float), t.zeros(1, dtype=int), t.ones(1, dtype=bool), i.to(complex)
            _ = t.manual_seed(3); t.rand(2, 2), t.randint(5, (3,)), t.randperm(4, dtype=None)
            g = t.Generator().manual_seed(5); t.rand(3, generator=g), g.initial_seed()
        """)

    def test_in_place_and_out_forms_return_their_tensors(self):
        self.assert_as_pytorch("""
            x.add_(y) is x, x, t.relu_(y) is y, y, x.contiguous() is x, x.to(t.float32) is x
            o = t.empty(0); t.mul(y, v, out=o) is o, o, t.mul(y, 2, out=None)
            o = t.empty(0), k.new_empty(0); r = t.max(x, 1, out=o); r.values is o[0], o
            o = k.new_empty(3); t.ones(3, out=o), x.unsqueeze_(0) is x, x
        """)

    def test_operators(self):
        operands = ["y", "v", "k", "b", "s", "2", "-1.5", "True", "np.float32(3)", "z", "2j"]
        symbols = "+ - * / // % ** & | ^ << >> == != < <= > >=".split()
        compared = 0
        for left, symbol, right in itertools.product(operands, symbols, operands):
            code = f"({left}) {symbol} ({right})"
            expected = harness.outcome(code, harness.torch)
            # Taper has no power of a bool to a bool.
            if isinstance(expected, harness.torch.Tensor) and code != "(b) ** (True)":
                compared += 1
                with self.subTest(code):
                    self.assert_same(harness.outcome(code, taper), expected)
        self.assertGreater(compared, 700)

    def test_other_operators(self):
        self.assert_as_pytorch("""
            -x, +x, abs(z), ~b, ~i, y @ v, x @ y.T, v @ v, 7 // i, -7 % i, sum([v, v])
            a = y; y += 1; y -= v; y *= 2; y /= v; y **= 2; y %= 3; a is y, a
            a = i; i //= 2; i <<= 3; i >>= 1; i |= 9; i &= 61; i ^= k; a is i, a
            x == None, x != "x", bool(s), bool(s - s), float(s), int(k[0]), complex(z[0, 0])
            len(x), list(y), 5 in i, 6 in i, [7, 8, 9][k[0]], f"{s:.2f}", {x: 1}[x]
        """)

    def test_errors_have_pytorchs_types(self):
        self.assert_refused_as_pytorch("""
            x + "a"
            [1] * x
            y @ y
            x.sum(5)
            x.sum(0, 1)
            x.sum(0, dim=1)
            x.view(5, 5)
            x.view(2.0, 12)
            t.randint(2, 5)
            t.cat([x, 1])
            t.cat(x)
            t.zeros(2, dtype=str)
            t.zeros(2, device="abacus")
            t.max(x, 1, out=(x,))
            i.add_(0.5)
            x + 2**70
            bool(x)
            len(s)
            list(s)
            [1, 2][s]
        """)

    def test_an_operator_refuses_another_librarys_array(self):
        for code in ("v == np.ones(4)", "v * np.ones(4)", "np.ones(4) - v"):
            self.assertIn("from_dlpack", str(harness.outcome(code, taper)))

    def test_a_singular_matrix_has_its_own_error(self):
        with self.assertRaises(taper.linalg.LinAlgError):
            taper.linalg.inv(taper.zeros(2, 2))

    def test_a_mismatch_names_the_argument(self):
        x = taper.ones(2)
        cases = {
            "mm() is missing the argument 'mat2'": lambda: x.mm(),
            "mm() argument 'mat2' must be Tensor, not int": lambda: taper.mm(x, 1),
            "relu() takes 1 positional argument but got 2": lambda: taper.relu(x, x),
            "t() got an unexpected keyword argument 'out'": lambda: x.t(out=x),
            "must be list[Tensor], but has an item of type str": lambda: taper.cat([x, "x"]),
            "add() got (taper.Tensor, str), which fits none of:": lambda: taper.add(x, "x"),
        }
        for message, call in cases.items():
            self.assertRaisesRegex(TypeError, re.escape(message), call)

    def test_a_tensor_that_requires_grad_does_not_pass_for_a_number(self):
        with self.assertRaises(TypeError):
            taper.ones(2).add(taper.ones(2), alpha=taper.tensor(2.0, requires_grad=True))

    def test_help_lists_the_overloads(self):
        self.assertIn("mm(input: Tensor, mat2: Tensor, *, out: Tensor)\n    Mult", taper.mm.__doc__)

    def test_warnings_are_pythons(self):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            self.assertRaisesRegex(UserWarning, "degrees of freedom", taper.ones(1).var)
