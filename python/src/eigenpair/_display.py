"""HTML for notebooks. It has no scripts and needs no network."""

import html
import re

import numpy as np
import numpy.typing as npt

from ._messages import respell

_SIDE = 240  # of a plot, in pixels
_MARGIN = 36
_MOST_POINTS = 3000
_COLOUR = "#2b7bba"


def respell_page(page: str) -> str:
    """Spells the marked flags of a report as arguments."""
    return re.sub(r"`-[^`<>]+`", lambda flag: html.escape(respell(html.unescape(flag[0]))), page)


def as_frame(page: str) -> str:
    """Shows a whole page, whose styles then stay apart from the notebook's."""
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="width:100%;height:720px;border:0"></iframe>'


def as_text(text: str) -> str:
    """Shows aligned text."""
    return f"<pre>{html.escape(text)}</pre>"


def spectrum_plot(eigenvalues: npt.NDArray[np.float64]) -> str:
    """Draws eigenvalues against their number, in SVG."""
    low, high = eigenvalues.min(), eigenvalues.max()
    x = np.linspace(0, 1, len(eigenvalues))
    y = (eigenvalues - low) / ((high - low) or 1)
    ticks = [(-6, 4, "end", f"{high:.4g}"), (-6, _SIDE + 4, "end", f"{low:.4g}")]
    ticks += [(0, _SIDE + 18, "middle", "1"), (_SIDE, _SIDE + 18, "middle", str(len(x)))]
    axes = f'<path d="M0 0V{_SIDE}H{_SIDE}" fill="none" stroke="currentColor" opacity="0.4"/>'
    texts = "".join(f'<text x="{a}" y="{b}" text-anchor="{end}">{text}</text>' for a, b, end, text in ticks)
    return _plot("Eigenvalue of each column", axes + texts + _dots(x, y, 5, 1))


def map_plot(places: npt.NDArray[np.float64]) -> str:
    """Draws points of the unit square, or a sample of them, in SVG."""
    places = places[np.isfinite(places).all(axis=1)]
    places = np.random.default_rng(0).permutation(places)[:_MOST_POINTS]
    size = 3 if len(places) > 300 else 6
    return _plot("Map, with neighbours together", _dots(places[:, 0], places[:, 1], size, 0.6))


def _dots(x: npt.NDArray[np.float64], y: npt.NDArray[np.float64], size: int, opacity: float) -> str:
    steps = "".join(f"M{_SIDE * a:.1f} {_SIDE * (1 - b):.1f}h0" for a, b in zip(x, y, strict=True))
    return f'<path d="{steps}" stroke="{_COLOUR}" stroke-width="{size}" stroke-linecap="round" opacity="{opacity}"/>'


def _plot(title: str, content: str) -> str:
    width, height = _SIDE + 3 * _MARGIN, _SIDE + 2 * _MARGIN
    return (
        f'<svg width="{width}" height="{height}" viewBox="{-2 * _MARGIN} {-_MARGIN} {width} {height}" role="img" '
        f'aria-label="{title}" font-family="sans-serif" font-size="12" fill="currentColor">'
        f'<text x="{_SIDE // 2}" y="-16" text-anchor="middle">{title}</text>{content}</svg>'
    )
