"""The examples' models, with real weights, beside Python's."""

import re
from pathlib import Path

import safetensors.torch
import timm
import torch
import transformers
from harness import Case, run
from huggingface_hub import hf_hub_download, snapshot_download
from torch.testing import assert_close

TEXT = (
    # Prose first, since a batch is taken from it.
    " ".join(Path("LICENSE").read_text().split()[100:200])
    + Path("LICENSE").read_text()[:3000]
    + "I'LL say they've  naïve\t\tcafés, ½ of 3.14 漢字 🙂 \u00a0\u2003x \n\n<|endoftext|> end   "
)


def download(name):
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    return snapshot_download(name, allow_patterns=files)


def gpt2_in(folder):
    return transformers.GPT2LMHeadModel.from_pretrained(folder).eval()


def assert_between(ours, rounded, exact):
    """With AVX2, Python's own floats are up to 2e-3 from its doubles. Ours may be nearer."""
    nearest = ours.clamp(rounded.minimum(exact), rounded.maximum(exact))
    assert_close(ours, nearest, rtol=0, atol=1e-3)


class Models(Case):
    def check_gpt2(self, name, steps):
        folder = download(name)
        ours = self.through("gpt2", {"folder": folder, "text": TEXT, "steps": steps})
        tokens = transformers.AutoTokenizer.from_pretrained(folder)(TEXT).input_ids
        self.assertEqual(ours["tokens"].tolist(), tokens)

        model, batch = gpt2_in(folder), torch.tensor(tokens[:64]).view(2, 32)
        rounded, exact = model(batch).logits, gpt2_in(folder).double()(batch).logits.float()
        assert_between(ours["logits"], rounded, exact)
        assert_between(ours["last_logits"], rounded[:, -1:], exact[:, -1:])

        optimizer = torch.optim.AdamW(model.parameters(), 5e-5)
        self.assertEqual(len(ours["losses"]), steps)
        for our_loss in ours["losses"]:
            optimizer.zero_grad()
            loss = model(batch, labels=batch).loss
            loss.backward()
            optimizer.step()
            self.assertAlmostEqual(our_loss, loss.item(), delta=1e-3)

    def test_distilgpt2_and_ten_steps_of_fine_tuning(self):
        self.check_gpt2("distilbert/distilgpt2", steps=10)

    def test_gpt2(self):
        self.check_gpt2("openai-community/gpt2", steps=0)

    def test_gpt2_example_writes_a_model_that_python_continues_alike(self):
        out, prompt = self.folder / "out", "The licence"
        printed = run(
            "examples/gpt2/gpt2",
            *("--model", download("distilbert/distilgpt2"), "--text", "LICENSE", "--out", out),
            *("--steps", "2", "--batch", "1", "--prompt", prompt, "--top_k", "1", "--tokens", "12"),
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(out)
        start = tokenizer(prompt, return_tensors="pt")
        tokens = gpt2_in(out).generate(**start, max_new_tokens=12, do_sample=False)
        self.assertIn(tokenizer.decode(tokens[0], skip_special_tokens=True), printed)

    def test_resnet18_and_its_example(self):
        file = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
        model, images = timm.create_model("resnet18").eval(), torch.randn(2, 3, 224, 224)
        model.load_state_dict(safetensors.torch.load_file(file))
        ours = self.through("resnet", {"file": file, "images": images})
        assert_close(ours, model(images), rtol=0, atol=1e-3)

        printed = run("examples/resnet18/resnet18", "--model", file, "--out", self.folder)
        self.assertGreater(float(re.findall(r"accuracy ([\d.]+)%", printed)[-1]), 75)
        tuned = safetensors.torch.load_file(self.folder / "fine_tuned.safetensors")
        timm.create_model("resnet18", num_classes=10).load_state_dict(tuned)
