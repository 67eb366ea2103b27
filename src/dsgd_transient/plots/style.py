"""What a user may set about the figures: the config's key `figures`."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from dsgd_transient.errors import InputError
from dsgd_transient.settings import Settings

Text = Annotated[str, Field(coerce_numbers_to_str=True, max_length=200)]


class FigureStyle(Settings):
    width: float = Field(7.0, ge=2.5, le=30)
    """In inches. Panels are stacked to fit."""
    font: str | None = None
    font_size: float = Field(8.0, ge=4, le=24)
    labels: dict[Text, Text] = Field(default_factory=dict)
    """Other words for an experiment, an algorithm, a topology or an axis, by its name."""
    math: bool = False
    """Whether $…$ in `labels` is mathematics."""

    @field_validator("font")
    @classmethod
    def installed(cls, font: str | None) -> str | None:
        if font:
            from dsgd_transient.plots.labels import require_font

            require_font(font)
        return font

    @model_validator(mode="after")
    def drawable(self) -> Self:
        if self.width < 0.3 * self.font_size:
            raise InputError(f"a font size of {self.font_size:g} needs a width of {0.3 * self.font_size:.3g} or more")
        if self.math:
            from matplotlib.mathtext import MathTextParser

            for name, label in self.labels.items():
                try:
                    MathTextParser("path").parse(label)
                except ValueError:
                    raise InputError(
                        f"Matplotlib cannot draw the label of {name}, {label}. Correct it, or set math: false"
                    ) from None
        return self

    def parameters(self) -> dict[str, Any]:
        """Matplotlib's settings for the workflow's files. `matplotlib.rc_context` takes them."""
        size, small = self.font_size, 0.9 * self.font_size
        text = {"font.size": size, "axes.labelsize": size, "axes.titlesize": size, "figure.titlesize": size}
        legends = {"legend.fontsize": small, "legend.title_fontsize": small}
        tick = {"labelsize": small, "major.size": 3, "minor.size": 1.5, "major.width": 0.7, "major.pad": 2}
        ticks = {f"{axis}tick.{key}": value for axis in "xy" for key, value in tick.items()}
        lines = {"lines.linewidth": 1.1, "lines.markersize": 3.8, "lines.markeredgewidth": 0.8, "axes.linewidth": 0.7}
        frame = {"axes.spines.top": False, "axes.spines.right": False, "pdf.fonttype": 42}
        return text | legends | ticks | lines | frame | self.font_parameters()

    def font_parameters(self) -> dict[str, Any]:
        if not self.font:
            return {}
        # In a font's pattern, a hyphen would start its size.
        family = self.font.replace("-", r"\-")
        shapes = {"rm": family, "it": f"{family}:italic", "bf": f"{family}:bold", "sf": family, "cal": family}
        mathematics = {f"mathtext.{shape}": pattern for shape, pattern in shapes.items()}
        return {"font.family": [self.font], "mathtext.fontset": "custom", **mathematics}
