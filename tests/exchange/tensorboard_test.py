"""TensorBoard reads what SummaryWriter writes."""

import io

import numpy as np
import torch
from harness import Case
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


class TensorBoard(Case):
    def test_reads_scalars_histograms_and_images(self):
        values = {
            "weights": torch.tensor([0, 0.5, 1, 3.5, 4, 4, torch.nan]),
            "grey": torch.tensor([[-1, 0.2, 2]]),
            "colour": torch.randint(256, (3, 4, 5), dtype=torch.uint8),
        }
        log = EventAccumulator(str(self.drive("log", self.saved(values), "log"))).Reload()

        scalars = [(event.step, event.value) for event in log.Scalars("loss/træn")]
        self.assertEqual(scalars, [(0, 0), (1, 0.25), (2, 0.5), (3, -1)])

        histogram = log.Histograms("weights")[0].histogram_value
        self.assertEqual(
            (histogram.min, histogram.max, histogram.num, histogram.sum), (0, 4, 6, 13)
        )
        self.assertEqual(histogram.bucket_limit, [0, 1, 2, 3, 4])
        self.assertEqual(histogram.bucket, [0, 2, 1, 0, 3])

        def pixels(tag):
            return np.array(
                Image.open(io.BytesIO(log.Images(tag)[0].encoded_image_string))
            ).tolist()

        self.assertEqual(pixels("grey"), [[0, 51, 255]])
        self.assertEqual(pixels("colour"), values["colour"].permute(1, 2, 0).tolist())
