"""Gradients, grad modes and hooks, and the GIL around them."""

import gc
import threading
import weakref

import harness
import taper


def leaf(*values):
    return taper.tensor(values, requires_grad=True)


class Autograd(harness.TestCase):
    def test_gradients(self):
        self.assert_as_pytorch("""
            v.requires_grad = True; (y @ v).tanh().sum().backward(); v.grad, v.grad is v.grad
            r = v.requires_grad_() ** 3; r.backward(y[0], True); r.backward(y[1]); v.grad
            (v.requires_grad_() * y.requires_grad_()).sum().backward(inputs=[v]); v.grad, y.grad
            f = t.autograd.grad; f(f((2 / v.requires_grad_()).sum(), v, create_graph=True), v, v)
            t.autograd.grad(v.requires_grad_().sum(), (v, y.requires_grad_()), allow_unused=True)
            t.autograd.backward([v.requires_grad_() * 2, v.sum()], [y[0], None]); v.grad
            r = v.requires_grad_() * v; r.retain_grad(); r.prod().backward(); r.grad
            r = v.requires_grad_() * v; r.is_leaf, r.grad_fn.name(), v.grad_fn
            v.requires_grad_().sum().backward(); v.grad = None; a = v.grad; v.grad = y[0]; a, v.grad
            v.requires_grad_(); v.data -= 1; v.detach(), v.data, v
        """)

    def test_refusals(self):
        self.assert_refused_as_pytorch("""
            v.sum().backward()
            (v.requires_grad_() * 2).backward()
            v.requires_grad_().add_(1)
            r = v.requires_grad_().exp(); r += 1; r.sum().backward()
            v.grad = y; v
            v.grad = 1; v
            k.requires_grad = True; k
        """)

    def test_grad_modes_nest_and_are_restored(self):
        x = leaf(1.0)
        with self.assertRaises(KeyError), taper.no_grad():
            x -= 1
            self.assertFalse((x * 2).requires_grad)
            with taper.enable_grad():
                self.assertTrue((x * 2).requires_grad)
            raise KeyError
        with taper.set_grad_enabled(False):
            self.assertFalse(taper.is_grad_enabled())
        for decorator in (taper.no_grad, taper.no_grad(), taper.set_grad_enabled(False)):
            self.assertFalse(decorator(taper.is_grad_enabled)())
        self.assertTrue(taper.is_grad_enabled())
        self.assertRaisesRegex(TypeError, "inside it", taper.no_grad, lambda: (yield))

    def test_a_hook_replaces_the_gradient_until_it_is_removed(self):
        x = leaf(1.0, 2.0)
        handle = x.register_hook(lambda grad: grad * 10)
        x.sum().backward()
        handle.remove()
        x.sum().backward()
        self.assertEqual(x.grad.tolist(), [11, 11])

    def test_a_hooks_exception_reaches_the_caller(self):
        x = leaf(1.0)
        x.register_hook(lambda grad: {}["key"])
        self.assertRaises(KeyError, x.sum().backward)
        y = leaf(1.0)
        y.register_hook(lambda grad: 3)
        self.assertRaisesRegex(TypeError, "Tensor or None, not int", y.sum().backward)

    def test_a_hook_dies_with_its_tensor(self):
        x, hook = leaf(1.0), lambda grad: None
        x.register_hook(hook)
        reference = weakref.ref(hook)
        del x, hook
        gc.collect()
        self.assertIsNone(reference())


class Threads(harness.TestCase):
    def test_a_hook_runs_on_the_engines_own_thread(self):
        """A backward that is nested deeply enough moves there, which takes the GIL to be free."""
        threads = set()

        def nest(depth):
            threads.add(threading.get_ident())
            if depth > 0:
                with taper.enable_grad():
                    x = leaf(1.0)
                    x.register_hook(lambda grad: nest(depth - 1))
                    x.sum().backward()

        nest(70)
        self.assertEqual(len(threads), 2)

    def test_threads_share_a_leaf(self):
        x = leaf(1.0, 2.0)
        x.register_hook(lambda grad: grad * 2)

        def work():
            for _ in range(200):
                (x * 3).sum().backward()

        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(x.grad.tolist(), [4800, 4800])

    def test_python_exits_while_daemons_and_hooks_are_alive(self):
        code = """
            import taper, threading
            x = taper.ones(8, requires_grad=True)
            started = threading.Event()
            x.register_hook(lambda grad: started.set())
            def work():
                while True:
                    (x * x).sum().backward()
            for _ in range(3):
                threading.Thread(target=work, daemon=True).start()
            print(started.wait())
        """
        self.assert_prints(code, "True")
