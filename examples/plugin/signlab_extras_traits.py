"""What the encoder declares. The web process reads this module, so it must not import PyTorch."""

from dataclasses import replace

from signlab.models.recipes import PRESETS, EncoderTraits, Preset

RECURRENT = EncoderTraits(
    presets={
        name: Preset(
            replace(preset.training, optimiser="adamw", rate=3e-3, weight_decay=0.01),
            replace(preset.finetune, optimiser="adamw", rate=1e-3, weight_decay=0.01),
        )
        for name, preset in PRESETS.items()
    },
    clip_bytes=lambda recipe: 400 * recipe.width * recipe.frames,  # about 25 floats a unit and frame
)
