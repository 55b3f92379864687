"""An augmentation and an encoder of your own. Clips are (clips, frames, 49, channels), NaN where not tracked."""

import torch


def drop_frames(x, random):
    lost = torch.rand(*x.shape[:2], 1, 1, generator=random, device=x.device) < 0.1
    return x.masked_fill(lost, torch.nan)


class Recurrent(torch.nn.Module):
    def __init__(self, channels, width, blocks):
        super().__init__()
        self.size = 4 * width  # of the embedding
        self.gru = torch.nn.GRU(49 * channels, self.size, batch_first=True)

    def forward(self, x):
        return self.gru(x.nan_to_num().flatten(2))[0].mean(dim=1)
